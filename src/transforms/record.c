#include "transforms/record.h"

#include "base/error.h"
#include "ops/gather.h"
#include "ops/layout.h"
#include "ops/rule.h"

static Array *wrapped(Array *x, FlowId node) {
    Array *wrapper = trace_wrap(&recorder()->level, x, NULL);
    ((Traced *)wrapper)->number = node;
    return wrapper;
}

Array *record_input(Array *x) {
    return wrapped(x, dataflow_input(recorder()->flow, x));
}

Array *record_constant(Array *x) {
    return wrapped(x, dataflow_constant(recorder()->flow, x));
}

FlowId record_node(Array *x) {
    const Traced *wrapper = traced_at(&recorder()->level, x);
    if (!wrapper && trace_live(x)->traced)
        fail("a tensor outlives the transformed function that made it");
    return wrapper ? wrapper->number : dataflow_constant(recorder()->flow, trace_live(x));
}

static const FlowId *operand_nodes(const OpCall *call, Traced *const *wrappers, FlowId *few) {
    FlowId *nodes = call->count <= NAMED_OPERANDS ? few : scratch(call->count, sizeof *nodes);
    for (size_t i = 0; i < call->count; i++)
        nodes[i] = wrappers[i] ? wrappers[i]->number : record_node(call->in[i]);
    return nodes;
}

static bool is_constant(FlowId id) {
    const Dataflow *flow = recorder()->flow;
    const FlowNode *node = flow_node(flow, id);
    return node->op == &broadcast_op ? is_constant(flow_operands(flow, node)[0])
                                     : node->kind == FLOW_CONSTANT;
}

/* An element of a constant stays plain, since it is often a size or an index. */
static void record_apply(UNUSED Level *level, OpCall *call, Traced *const *wrappers,
                         Array **results) {
    if (call->op == &stop_gradient_op) {
        *results = &wrappers[0]->array;
        return;
    }
    FlowId few[NAMED_OPERANDS];
    const FlowId *operands = operand_nodes(call, wrappers, few);
    op_apply_several(call, results);
    if (call->op == &gather_op && call->count == 1 && results[0]->shape.rank == 0 &&
        is_constant(operands[0]))
        return;
    FlowId first = dataflow_call(recorder()->flow, call, operands, results);
    for (size_t i = 0, count = op_result_count(call); i < count; i++)
        results[i] = wrapped(results[i], first + (FlowId)i);
}

static void record_write(Level *level, Array **slot, OpCall *call, Traced *const *wrappers) {
    FlowId few[NAMED_OPERANDS];
    FlowId node = dataflow_call(recorder()->flow, call, operand_nodes(call, wrappers, few),
                                &call->in[WRITE_TARGET]);
    Traced *target = trace_unshare(level, slot);
    target->number = node;
    trace_write_primal(target, call);
}

static const void *record_read(Traced *traced) {
    Array *x = traced->array.owner;
    if (!is_constant(traced->number)) {
        if (x->count > MAX_GUARDED)
            fail("its course depends on all the elements of a large tensor");
        Mark mark = temporaries_mark();
        dataflow_guard(recorder()->flow, traced->number, array_copy(x));
        temporaries_cut(mark);
    }
    return traced->array.stored = (void *)array_read(x);
}

static void record_end(Level *level) {
    runtime()->transforms.recorder = NULL;
    release(((RecordLevel *)level)->flow);
}

RecordLevel *record_begin(bool follows_indices) {
    static const Transform recording = {.apply = record_apply,
                                        .write = record_write,
                                        .read = record_read,
                                        .end = record_end,
                                        .level_bytes = sizeof(RecordLevel),
                                        .tracing = TRACING_RECORD};
    Dataflow *flow = dataflow_new();
    RecordLevel *level = (RecordLevel *)level_begin(&recording);
    level->level.depth = 0;
    level->flow = retain(flow);
    level->follows_indices = follows_indices;
    level->is_under_vmap = runtime()->transforms.innermost_batch;
    return runtime()->transforms.recorder = level;
}

void record_effect(const char *verb, const char *object) {
    runtime()->transforms.last_effect = (Effect){
        .count = runtime()->transforms.last_effect.count + 1, .verb = verb, .object = object};
    if (recorder())
        fail("it %s %s", verb, object);
}
