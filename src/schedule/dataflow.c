#include "schedule/dataflow.h"

#include <string.h>

#include "base/error.h"
#include "base/text/number_text.h"
#include "ops/layout.h"
#include "ops/registry/call.h"
#include "ops/rule.h"

static void destroy_dataflow(Object *object) {
    Dataflow *flow = (Dataflow *)object;
    for (size_t i = 0; i < flow->arrays.count; i++)
        release(flow->arrays.items[i]);
    growing_free(flow->nodes);
    growing_free(flow->operands);
    growing_free(flow->words);
    growing_free(flow->inputs);
    growing_free(flow->outputs);
    growing_free(flow->arrays);
    word_map_free(&flow->constants_by_hash);
    memory_free(flow->recent, RECENT_NODES * sizeof(FlowId));
    word_map_free(&flow->forms_by_hash);
    memory_free(flow, sizeof *flow);
}

/* No pool is ever NULL, so that an empty run of one has an address. */
Dataflow *dataflow_new(void) {
    static const Class dataflow_class = {.destroy = destroy_dataflow};
    Dataflow *flow = object_new(&dataflow_class, sizeof *flow);
    *flow = (Dataflow){.object = flow->object};
    temporary(flow);
    growing_reserve(flow->operands, 1);
    growing_reserve(flow->words, 1);
    flow->recent = memory_alloc(RECENT_NODES * sizeof(FlowId));
    memset(flow->recent, 0xFF, RECENT_NODES * sizeof(FlowId));
    return flow;
}

/* Nodes are found again by a hash, and then compared. Of two with one hash, the later is found. */

static uint64_t form_hash(const Array *x) {
    uint64_t hash = hash_with(x->dtype, (uint64_t)x->shape.rank << 8);
    for (int i = 0; i < x->shape.rank; i++)
        hash = hash_with(hash, (uint64_t)x->shape.dim[i]);
    return hash;
}

static bool has_form_of(const Array *a, const Array *b) {
    return a->dtype == b->dtype && shape_equal(a->shape, b->shape);
}

static Array *kept(Dataflow *flow, Array *x) {
    growing_push(flow->arrays, retain(x));
    return x;
}

static Array *hollow_like(Dataflow *flow, const Array *x) {
    uint32_t *known = word_map_place(&flow->forms_by_hash, form_hash(x));
    if (*known != NOT_IN_MAP && has_form_of(flow->arrays.items[*known], x))
        return flow->arrays.items[*known];
    Array *hollow = kept(flow, array_hollow(x->dtype, x->shape));
    *known = (uint32_t)flow->arrays.count - 1;
    return hollow;
}

static FlowId add_node(Dataflow *flow, FlowNode node, const FlowId *operands) {
    if (flow->nodes.count == MAX_FLOW_NODES)
        fail("it has more than %d operations", MAX_FLOW_NODES);
    node.first_operand = (uint32_t)flow->operands.count;
    for (uint32_t i = 0; i < node.count; i++)
        growing_push(flow->operands, operands[i]);
    growing_push(flow->nodes, node);
    return (FlowId)flow->nodes.count - 1;
}

FlowId dataflow_input(Dataflow *flow, const Array *x) {
    FlowId id = add_node(flow, (FlowNode){.kind = FLOW_INPUT, .array = hollow_like(flow, x)}, NULL);
    growing_push(flow->inputs, id);
    return id;
}

/* Constants */

static bool is_same_constant(const Array *a, const Array *b) {
    return a == b || (has_form_of(a, b) && array_bytes(a) <= INLINE_BYTES &&
                      memcmp(array_read(a), array_read(b), array_bytes(a)) == 0);
}

/* A small array is known by its elements, and a large one by its address. */
static uint64_t constant_hash(const Array *x) {
    if (array_bytes(x) > INLINE_BYTES)
        return (uintptr_t)x;
    uint64_t hash = form_hash(x);
    for (size_t at = 0; at < array_bytes(x); at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, (const char *)array_read(x) + at, min_size(sizeof word, array_bytes(x) - at));
        hash = hash_with(hash, word);
    }
    return hash;
}

static FlowId stored_constant(Dataflow *flow, Array *x) {
    uint32_t *known = word_map_place(&flow->constants_by_hash, constant_hash(x));
    const FlowNode *old = *known == NOT_IN_MAP ? NULL : flow_node(flow, *known);
    if (old && is_same_constant(old->array, x))
        return *known;
    flow->constant_bytes += array_bytes(x);
    if (flow->constant_bytes > MAX_CONSTANT_BYTES)
        fail("it makes large constants");
    return *known = add_node(flow, (FlowNode){.kind = FLOW_CONSTANT, .array = kept(flow, x)}, NULL);
}

/* Comparing the elements with themselves, one place on, shows whether all are the same. */
static bool is_uniform(const Array *x) {
    const char *elements = array_read(x);
    size_t size = dtype_size(x->dtype);
    return x->count > 1 && memcmp(elements, elements + size, array_bytes(x) - size) == 0;
}

FlowId dataflow_constant(Dataflow *flow, Array *x) {
    assert(!x->traced);
    if (!is_uniform(x))
        return stored_constant(flow, x);
    Array *element = array_new(x->dtype, SCALAR_SHAPE);
    memcpy(array_write(element), array_read(x), array_bytes(element));
    FlowId operand = stored_constant(flow, element);
    OpCall call = {.op = &broadcast_op, .in = &element, .count = 1, WITH_SHAPE(x->shape)};
    return dataflow_call(flow, &call, &operand, &x);
}

/* Calls */

static uint64_t call_hash(const OpCall *call, const FlowId *operands) {
    uint64_t hash = (uintptr_t)call->op;
    for (size_t i = 0; i < call->count; i++)
        hash = hash_with(hash, operands[i]);
    for (size_t at = 0; at < call->attribute_bytes; at += sizeof hash) {
        uint64_t word;
        memcpy(&word, (const char *)call->attributes + at, sizeof word);
        hash = hash_with(hash, word);
    }
    return hash;
}

static bool is_same_call(const Dataflow *flow, const FlowNode *node, const OpCall *call,
                         const FlowId *operands) {
    size_t bytes = call->attribute_bytes;
    return node->kind == FLOW_CALL && node->op == call->op && node->count == call->count &&
           node->word_count * sizeof(uint64_t) == bytes &&
           memcmp(flow_operands(flow, node), operands, call->count * sizeof *operands) == 0 &&
           (bytes == 0 ||
            memcmp(&flow->words.items[node->first_word], call->attributes, bytes) == 0);
}

FlowId dataflow_call(Dataflow *flow, const OpCall *call, const FlowId *operands,
                     Array *const *results) {
    FlowId *known = &flow->recent[call_hash(call, operands) % RECENT_NODES];
    if (!flow->keeps_repeats && *known != NOT_IN_MAP &&
        is_same_call(flow, flow_node(flow, *known), call, operands))
        return *known;
    FlowNode node = {.kind = FLOW_CALL,
                     .op = call->op,
                     .array = hollow_like(flow, results[0]),
                     .count = (uint32_t)call->count,
                     .first_word = (uint32_t)flow->words.count,
                     .word_count = (uint32_t)(call->attribute_bytes / sizeof(uint64_t))};
    growing_reserve(flow->words, node.word_count);
    if (node.word_count)
        memcpy(&flow->words.items[node.first_word], call->attributes, call->attribute_bytes);
    flow->words.count += node.word_count;
    FlowId id = add_node(flow, node, operands);
    for (size_t i = 1; i < op_result_count(call); i++) {
        FlowNode later = {.kind = FLOW_RESULT, .array = hollow_like(flow, results[i]), .count = 1};
        add_node(flow, later, &id);
    }
    return *known = id;
}

void dataflow_guard(Dataflow *flow, FlowId node, Array *expected) {
    FlowId *known = &flow->recent[node % RECENT_NODES];
    const FlowNode *old = *known == NOT_IN_MAP ? NULL : flow_node(flow, *known);
    if (old && old->kind == FLOW_GUARD && flow_operands(flow, old)[0] == node)
        return;
    FlowId operands[] = {node, stored_constant(flow, expected)};
    FlowNode guard = {.kind = FLOW_GUARD, .array = hollow_like(flow, expected), .count = 2};
    *known = add_node(flow, guard, operands);
}

uint32_t dataflow_output(Dataflow *flow, FlowId node) {
    growing_push(flow->outputs, node);
    return (uint32_t)flow->outputs.count - 1;
}

OpCall flow_call(const Dataflow *flow, const FlowNode *node, Array **in) {
    for (uint32_t i = 0; i < node->count; i++)
        in[i] = flow_node(flow, flow_operands(flow, node)[i])->array;
    return (OpCall){.op = node->op,
                    .in = in,
                    .count = node->count,
                    .attributes = &flow->words.items[node->first_word],
                    .attribute_bytes = node->word_count * sizeof(uint64_t)};
}

/* Dead code */

/* Whatever meets an i64 may overflow, or hold an element that no float can. */
static bool can_fail(const Dataflow *flow, const FlowNode *node) {
    if (node->kind != FLOW_CALL)
        return node->kind == FLOW_GUARD;
    bool has_i64 = node->array->dtype == I64;
    for (uint32_t i = 0; i < node->count; i++)
        has_i64 |= flow_node(flow, flow_operands(flow, node)[i])->array->dtype == I64;
    return has_i64 || !node->op->is_total;
}

void dataflow_count_uses(Dataflow *flow) {
    for (size_t i = 0; i < flow->outputs.count; i++)
        flow_node(flow, flow->outputs.items[i])->uses++;
    for (size_t id = flow->nodes.count; id-- > 0;) {
        FlowNode *node = &flow->nodes.items[id];
        node->is_live = node->uses > 0 || can_fail(flow, node);
        for (uint32_t i = 0; node->is_live && i < node->count; i++) {
            FlowNode *operand = flow_node(flow, flow_operands(flow, node)[i]);
            operand->uses++;
            operand->is_written |= i == WRITE_TARGET && node->op && node->op->update;
        }
    }
}

/* Showing */

static const char *node_text(const Dataflow *flow, const FlowNode *node) {
    const Array *x = node->array;
    const char *form = scratch_text("%s%s", dtype_name(x->dtype), shape_text(x->shape));
    switch (node->kind) {
    case FLOW_INPUT:
        return scratch_text("input %s", form);
    case FLOW_CONSTANT:
        return scratch_text("constant %s %s", form,
                            x->count == 1 ? number_string(array_get(x, 0)) : "...");
    case FLOW_RESULT:
        return scratch_text("later result %s of", form);
    case FLOW_GUARD:
        return "guard that these are equal:";
    case FLOW_CALL:
        break;
    }
    OpCall call = flow_call(flow, node, scratch(node->count, sizeof(Array *)));
    return scratch_text("%s of", op_call_text(&call));
}

void dataflow_dump(const Dataflow *flow, FILE *file) {
    for (FlowId id = 0; id < flow->nodes.count; id++) {
        const FlowNode *node = flow_node(flow, id);
        if (!node->is_live)
            continue;
        Mark mark = temporaries_mark();
        fprintf(file, "  %%%u = %s", id, node_text(flow, node));
        for (uint32_t i = 0; i < node->count; i++)
            fprintf(file, " %%%u", flow_operands(flow, node)[i]);
        fputc('\n', file);
        temporaries_cut(mark);
    }
    for (size_t i = 0; i < flow->outputs.count; i++)
        fprintf(file, "  output %%%u\n", flow->outputs.items[i]);
}
