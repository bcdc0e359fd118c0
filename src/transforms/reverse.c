/* Recording reverse mode's graph. A node keeps the operands and results that its Op's vjp reads,
 * and hollow arrays in place of the rest. Two small caches let nodes share those hollow arrays, and
 * their constant numbers. sweep.c goes back through the graph. */
#include "transforms/reverse.h"

#include <string.h>

#include "ops/lazy/pending.h"
#include "transforms/checkpoint.h"
#include "transforms/tape.h"
#include "transforms/trap.h"

static size_t node_bytes(size_t count, size_t attribute_bytes) {
    size_t edges = count * (sizeof(Array *) + sizeof(GraphNode *));
    return sizeof(GraphNode) + edges + attribute_bytes +
           (is_profiling() ? sizeof(ProfileSite *) : 0) +
           (nan_trap_state()->is_set ? sizeof(Culprit) : 0);
}

void node_drop_edges(GraphNode *node) {
    if (!node->made)
        return;
    for (size_t i = 0; i < node->count; i++) {
        release_if_any(node->in[i]);
        release_if_any(node_parents(node)[i]);
    }
    release(node->made);
    node->made = NULL;
}

static void destroy_node(Object *object) {
    GraphNode *node = (GraphNode *)object;
    node_drop_edges(node);
    release_if_any(node->cotangent);
    memory_free(node, node_bytes(node->count, node->attribute_bytes));
}

static const Class node_class = {.destroy = destroy_node};

/* The edges are left for the caller to fill. */
ALWAYS_INLINE GraphNode *new_node(ReverseLevel *level, const OpCall *call) {
    GraphNode *node = object_new(&node_class, node_bytes(call->count, call->attribute_bytes));
    node->op = call->op;
    node->age = level->node_count++;
    node->cotangent = node->out = NULL;
    node->count = (uint32_t)call->count;
    node->attribute_bytes = (uint32_t)call->attribute_bytes;
    if (call->attribute_bytes)
        memcpy(node_attributes(node), call->attributes, call->attribute_bytes);
    if (is_profiling())
        *node_site(node) = profile_site();
    if (nan_trap_state()->is_set)
        *node_culprit(node) = nan_trap_state()->running;
    return temporary(node);
}

Array *graph_variable(Level *level, Array *x) {
    assert(level->transform == &reverse_mode);
    ReverseLevel **outermost = &runtime()->transforms.outermost_reverse;
    if (!*outermost)
        *outermost = (ReverseLevel *)level;
    return trace_wrap(level, trace_live(x), new_node((ReverseLevel *)level, &(OpCall){0}));
}

/* Neighbouring nodes mostly have the same few forms, and share the hollow arrays for them. */
static Array **place_of_form(ReverseLevel *level, const Array *x) {
    return &level->hollows[(x->count + (size_t)x->shape.rank) % COUNT_OF(level->hollows)];
}

Array *node_known_form(ReverseLevel *level, const Array *x) {
    Array *known = *place_of_form(level, x);
    return known && known->dtype == x->dtype && shape_equal(known->shape, x->shape) ? known : NULL;
}

static Array *shared_hollow(ReverseLevel *level, const Array *x) {
    Array **known = place_of_form(level, x);
    if (!node_known_form(level, x)) {
        Array *hollow = retain(array_hollow(x->dtype, x->shape));
        release_if_any(*known);
        *known = hollow;
    }
    return *known;
}

Array *node_keep(ReverseLevel *level, Array *x, bool is_read) {
    if (!is_read)
        return retain(shared_hollow(level, x));
    array_expect_read(x, DEMAND_CERTAIN);
    return retain(x);
}

/* A loop meets the same few constants on every turn, so its nodes share them, by Fibonacci hashing.
 */
static Array *shared_constant(ReverseLevel *level, Array *x) {
    if (!array_is_number(x) || x->traced || array_is_hollow(x))
        return x;
    uint64_t bits;
    memcpy(&bits, array_read(x), sizeof bits);
    Array **known = &level->constants[bits * 0x9e3779b97f4a7c15 >> (64 - CONSTANT_BITS)];
    if (!*known || memcmp(array_read(*known), &bits, sizeof bits) != 0) {
        release_if_any(*known);
        *known = retain(x);
    }
    return *known;
}

/* Fills in the node's operands and parents, and gives the set of arrays that the vjp will read.
 * Making a hollow array can fail, so the node is first made safe to destroy, with `made` in it. */
ALWAYS_INLINE unsigned add_edges(ReverseLevel *level, GraphNode *node, const OpCall *call,
                                 Traced *const *wrappers, void *made) {
    GraphNode **parents = node_parents(node);
    for (size_t i = 0; i < call->count; i++) {
        node->in[i] = NULL;
        parents[i] = NULL;
    }
    node->made = retain(made);
    for (size_t i = 0; i < call->count; i++)
        parents[i] = wrappers[i] ? parent_node(wrappers[i]) : NULL;
    unsigned reads = node_reads(node);
    for (size_t i = 0; i < call->count; i++) {
        bool is_read = (i < NAMED_OPERANDS && (reads >> i & 1)) || call->op->reads_all;
        Array *x = call->in[i];
        node->in[i] =
            node_keep(level, is_read && !parents[i] ? shared_constant(level, x) : x, is_read);
    }
    return reads;
}

/* The node of a call whose one result is call->out. */
ALWAYS_INLINE GraphNode *record(ReverseLevel *level, const OpCall *call, Traced *const *wrappers) {
    GraphNode *node = new_node(level, call);
    unsigned reads = add_edges(level, node, call, wrappers, call->out);
    node->out = node_keep(level, call->out, reads & OUT);
    release(call->out);
    if (UNLIKELY(level->is_in_checkpoint))
        checkpoint_add(level, node, call);
    return node;
}

/* Several results */

static size_t results_bytes(size_t count) {
    return sizeof(NodeResults) + 2 * count * sizeof(Array *);
}

static void destroy_results(Object *object) {
    NodeResults *results = (NodeResults *)object;
    for (size_t i = 0; i < 2 * results->count; i++)
        release_if_any(results->out[i]);
    memory_free(results, results_bytes(results->count));
}

static NodeResults *new_results(const GraphNode *call_node, size_t count) {
    static const Class results_class = {.destroy = destroy_results};
    NodeResults *results = object_new(&results_class, results_bytes(count));
    results->call_node = call_node;
    results->count = count;
    results->cotangents = results->out + count;
    for (size_t i = 0; i < 2 * count; i++)
        results->out[i] = NULL;
    return temporary(results);
}

static GraphNode *new_projection(ReverseLevel *level, GraphNode *call_node, uint64_t index) {
    GraphNode *node =
        new_node(level, &(OpCall){.op = call_node->op, .count = 1, WITH_ATTRIBUTES(index)});
    node->in[0] = NULL;
    node_parents(node)[0] = retain(call_node);
    node->results = retain(call_node->results);
    return node;
}

static NO_INLINE void apply_several(ReverseLevel *level, const OpCall *call,
                                    Traced *const *wrappers, Array **results) {
    size_t count = op_result_count(call);
    op_apply_several(call, results);
    GraphNode *node = new_node(level, call);
    unsigned reads = add_edges(level, node, call, wrappers, new_results(node, count));
    for (size_t i = 0; i < count; i++) {
        node->results->out[i] = node_keep(level, results[i], (reads & OUT) || call->op->reads_all);
        results[i] = trace_wrap(&level->level, results[i], new_projection(level, node, i));
    }
}

/* The table */

static void reverse_apply(Level *level, OpCall *call, Traced *const *wrappers, Array **results) {
    if (call->op->several) {
        apply_several((ReverseLevel *)level, call, wrappers, results);
        return;
    }
    call->out = op_apply(call);
    *results = trace_wrap(level, call->out, record((ReverseLevel *)level, call, wrappers));
}

/* The target stands for the result, since the node keeps only the form of either. */
static void reverse_write(Level *level, Array **slot, OpCall *call, Traced *const *wrappers) {
    call->out = call->in[WRITE_TARGET];
    GraphNode *node = record((ReverseLevel *)level, call, wrappers);
    Traced *target = trace_unshare(level, slot);
    release_if_any(target->state);
    target->state = retain(node);
    trace_write_primal(target, call);
}

static void reverse_end(Level *ended) {
    ReverseLevel *level = (ReverseLevel *)ended;
    if (runtime()->transforms.outermost_reverse == level)
        runtime()->transforms.outermost_reverse = NULL;
    release_if_any(level->regions);
    release_if_any(level->tape);
    for (size_t i = 0; i < COUNT_OF(level->constants); i++)
        release_if_any(level->constants[i]);
    for (size_t i = 0; i < COUNT_OF(level->hollows); i++)
        release_if_any(level->hollows[i]);
}

const Transform reverse_mode = {.apply = reverse_apply,
                                .write = reverse_write,
                                .end = reverse_end,
                                .level_bytes = sizeof(ReverseLevel),
                                .tracing = TRACING_DERIVATIVE};
