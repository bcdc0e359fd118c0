#include "transforms/pullback.h"

#include <string.h>

#include "base/compiling.h"
#include "base/error.h"
#include "ops/rule.h"
#include "schedule/schedule.h"
#include "transforms/graph.h"
#include "transforms/record.h"
#include "transforms/reverse.h"

enum {
    MOST_PATTERNS = 8,
    MOST_ELEMENTS = 1024, /* of any array: the backward pass computes it again, and copies totals */
    NODES_FOR_AN_OPERAND = 3,
};

/* Which cotangents and totals are present, and which operands are one. It has no padding. */
typedef struct {
    uint32_t has_cotangent, has_total;
    uint8_t first_like[MOST_FOLLOWED];
} Pattern;

/* Its inputs are the node's, and then the cotangents and the totals that are present. */
typedef struct {
    Pattern pattern;
    unsigned runs;
    Schedule *schedule;   /* owned, or NULL */
    uint32_t gives_total; /* the operands for which it has an output */
} Backward;

/* An output that is followed: a result of the node, or one of its operands. */
typedef struct {
    uint32_t output, index;
    bool is_operand;
} FollowedOutput;

typedef GROWING(uint32_t) Numbers;

struct Pullback {
    Object object;
    Dataflow *flow;            /* owned */
    GROWING(bool) is_followed; /* for each of the flow's operands, as far as it goes */
    Numbers inputs;            /* the node's operands, as the flow's inputs: the followed first */
    size_t followed_count, followed_calls;
    Numbers results; /* the node's, as the flow's outputs */
    GROWING(FollowedOutput) outputs;
    Backward backwards[MOST_PATTERNS];
    size_t backward_count;
};

static void destroy_pullback(Object *object) {
    Pullback *pullback = (Pullback *)object;
    release(pullback->flow);
    growing_free(pullback->is_followed);
    growing_free(pullback->inputs);
    growing_free(pullback->results);
    growing_free(pullback->outputs);
    for (size_t i = 0; i < pullback->backward_count; i++)
        release_if_any(pullback->backwards[i].schedule);
    memory_free(pullback, sizeof *pullback);
}

/* Two like operations give their shares separately, so the flow must keep both. */
Pullback *pullback_new(void) {
    static const Class pullback_class = {.destroy = destroy_pullback};
    Pullback *pullback = object_new(&pullback_class, sizeof *pullback);
    *pullback = (Pullback){.object = pullback->object, .flow = retain(recorder()->flow)};
    pullback->flow->keeps_repeats = true;
    return temporary(pullback);
}

/* The stand-in */

typedef struct {
    Level level;
    Pullback *pullback; /* borrowed */
} StandInLevel;

static void note_followed(Level *level, Array *result, Traced *const *wrappers) {
    Pullback *pullback = ((StandInLevel *)level)->pullback;
    const FlowNode *node = flow_node(pullback->flow, record_node(result));
    pullback->followed_calls++;
    while (pullback->is_followed.count < node->first_operand)
        growing_push(pullback->is_followed, false);
    assert(pullback->is_followed.count == node->first_operand);
    for (size_t i = 0; i < node->count; i++)
        growing_push(pullback->is_followed, wrappers[i] != NULL);
}

static void stand_in_apply(Level *level, OpCall *call, Traced *const *wrappers, Array **results) {
    op_apply_several(call, results);
    note_followed(level, results[0], wrappers);
    for (size_t i = 0, count = op_result_count(call); i < count; i++)
        results[i] = trace_wrap(level, results[i], NULL);
}

static void stand_in_write(Level *level, Array **slot, OpCall *call, Traced *const *wrappers) {
    Traced *target = trace_unshare(level, slot);
    trace_write_primal(target, call);
    note_followed(level, target->array.owner, wrappers);
}

Level *pullback_stand_in(Pullback *pullback, const Level *reverse) {
    static const Transform standing_in = {.apply = stand_in_apply,
                                          .write = stand_in_write,
                                          .level_bytes = sizeof(StandInLevel),
                                          .tracing = TRACING_DERIVATIVE};
    StandInLevel *stand_in = (StandInLevel *)level_begin(&standing_in);
    stand_in->level.depth = reverse->depth;
    stand_in->pullback = pullback;
    return &stand_in->level;
}

static void require_few(size_t count) {
    if (count == MOST_FOLLOWED)
        fail("a derivative follows more than %d of its tensors", MOST_FOLLOWED);
}

Array *pullback_input(Level *stand_in, Array *primal) {
    Pullback *pullback = ((StandInLevel *)stand_in)->pullback;
    require_few(pullback->inputs.count);
    growing_push(pullback->inputs, (uint32_t)pullback->flow->inputs.count);
    return trace_wrap(stand_in, record_input(primal), NULL);
}

/* The place in a list of the number that leads through `ids` to a node; or the list's length. */
static uint32_t place_of(const Numbers *numbers, const FlowId *ids, FlowId node) {
    uint32_t place = 0;
    while (place < numbers->count && ids[numbers->items[place]] != node)
        place++;
    return place;
}

uint32_t pullback_output(Level *stand_in, Traced *x) {
    Pullback *pullback = ((StandInLevel *)stand_in)->pullback;
    Dataflow *flow = pullback->flow;
    FlowId node = record_node(x->array.owner);
    FollowedOutput followed = {.output = dataflow_output(flow, node),
                               .is_operand = flow_node(flow, node)->kind == FLOW_INPUT};
    followed.index =
        followed.is_operand
            ? pullback->inputs.items[place_of(&pullback->inputs, flow->inputs.items, node)]
            : place_of(&pullback->results, flow->outputs.items, node);
    if (!followed.is_operand && followed.index == pullback->results.count) {
        require_few(pullback->results.count);
        growing_push(pullback->results, followed.output);
    }
    growing_push(pullback->outputs, followed);
    return followed.output;
}

static bool is_live_input(const Dataflow *flow, size_t input) {
    return flow_node(flow, flow->inputs.items[input])->is_live;
}

/* The followed inputs are in ascending order. */
static void list_live_inputs(Pullback *pullback) {
    Numbers *inputs = &pullback->inputs;
    for (size_t i = 0; i < inputs->count; i++)
        if (is_live_input(pullback->flow, inputs->items[i]))
            inputs->items[pullback->followed_count++] = inputs->items[i];
    inputs->count = pullback->followed_count;
    for (uint32_t input = 0, next = 0; input < pullback->flow->inputs.count; input++) {
        if (next < pullback->followed_count && inputs->items[next] == input)
            next++;
        else if (is_live_input(pullback->flow, input))
            growing_push(*inputs, input);
    }
}

void pullback_finish(Pullback *pullback) {
    const Dataflow *flow = pullback->flow;
    list_live_inputs(pullback);
    size_t calls = 0;
    for (FlowId id = 0; id < flow->nodes.count; id++) {
        const FlowNode *node = flow_node(flow, id);
        if (node->is_live && node->array->count > MOST_ELEMENTS && pullback->results.count > 0)
            fail("it has a large tensor, under a derivative");
        calls += node->is_live && node->kind == FLOW_CALL;
    }
    size_t operands = pullback->inputs.count + pullback->results.count;
    if (pullback->results.count > 0 && calls < NODES_FOR_AN_OPERAND * operands &&
        compile_mode() != COMPILE_ALWAYS)
        fail("it is too short to gain, under a derivative");
}

/* The node. Its operands are the inputs, the results, and an array that borrows the Pullback. */

static Pullback *pullback_of(const OpCall *call) {
    return (Pullback *)array_read(call->in[call->count - 1]);
}

static size_t node_count(const OpCall *call) {
    return pullback_of(call)->results.count;
}

static Array *const *given_results(const OpCall *call) {
    return call->in + pullback_of(call)->inputs.count;
}

static void node_shape(const OpCall *call, Form *forms) {
    for (size_t i = 0; i < node_count(call); i++)
        forms[i] = array_form(given_results(call)[i]);
}

static void node_eval(const OpCall *call, UNUSED const Form *forms, Array **results) {
    memcpy(results, given_results(call), node_count(call) * sizeof(Array *));
}

/* It is in no registry, and needs no rules: only one reverse level ever sees it. */
const Op pullback_op = {
    .name = "recorded_call",
    .several = &(const SeveralResults){.count = node_count, .shape = node_shape, .eval = node_eval},
    .reads_all = true,
    .fuses = true,
    .takes_swapped = true};

void pullback_attach(Pullback *pullback, Array *const *inputs, Array **outputs) {
    size_t count = 0;
    Array *results[MOST_FOLLOWED];
    Array **in = scratch(pullback->inputs.count + pullback->results.count + 1, sizeof(Array *));
    for (size_t i = 0; i < pullback->inputs.count; i++)
        in[count++] = inputs[pullback->inputs.items[i]];
    for (size_t i = 0; i < pullback->results.count; i++)
        in[count++] = outputs[pullback->results.items[i]];
    in[count++] = array_borrowed(I8, SHAPE(sizeof *pullback), pullback, &pullback->object);
    if (pullback->results.count > 0)
        op_apply_several(&(OpCall){.op = &pullback_op, .in = in, .count = count}, results);
    for (size_t i = 0; i < pullback->outputs.count; i++) {
        FollowedOutput followed = pullback->outputs.items[i];
        outputs[followed.output] = (followed.is_operand ? inputs : results)[followed.index];
    }
}

/* The backward pass, operation by operation */

static void apply_node(const Pullback *pullback, Level *level, FlowId id, Array **values) {
    const FlowNode *node = flow_node(pullback->flow, id);
    Array *few[NAMED_OPERANDS], **in = operand_room(&(OpCall){.count = node->count}, few);
    OpCall call = flow_call(pullback->flow, node, in);
    for (size_t i = 0, at = node->first_operand; i < node->count; i++, at++) {
        Array *x = values[pullback->flow->operands.items[at]];
        bool is_followed = at < pullback->is_followed.count && pullback->is_followed.items[at];
        in[i] = is_followed ? x : trace_primal(level, x);
    }
    op_apply_several(&call, values + id);
}

/* The array of every live node. */
static Array **apply_flow(const Pullback *pullback, Level *level, Array *const *inputs) {
    const Dataflow *flow = pullback->flow;
    Array **values = scratch(flow->nodes.count, sizeof(Array *));
    for (size_t i = 0; i < pullback->inputs.count; i++)
        values[flow->inputs.items[pullback->inputs.items[i]]] = inputs[i];
    for (FlowId id = 0; id < flow->nodes.count; id++) {
        const FlowNode *node = flow_node(flow, id);
        if (node->kind == FLOW_CONSTANT)
            values[id] = node->array;
        else if (node->kind == FLOW_CALL && node->is_live)
            apply_node(pullback, level, id, values);
    }
    return values;
}

static void sweep_flow(const Pullback *pullback, Array *const *inputs, Array *const *g,
                       PullbackOperands *operands) {
    Level *level = level_begin(&reverse_mode);
    Array **variables = scratch(pullback->inputs.count, sizeof(Array *));
    for (size_t i = 0; i < pullback->inputs.count; i++)
        variables[i] = i >= operands->count          ? inputs[i]
                       : operands->first_like[i] < i ? variables[operands->first_like[i]]
                                                     : graph_variable(level, inputs[i]);
    Array **values = apply_flow(pullback, level, variables);

    Array *seeded[2 * MOST_FOLLOWED], *seeds[2 * MOST_FOLLOWED];
    size_t count = 0;
    for (size_t i = 0; i < pullback->results.count; i++) {
        seeded[count] = values[pullback->flow->outputs.items[pullback->results.items[i]]];
        count += (seeds[count] = g[i]) != NULL;
    }
    for (size_t i = 0; i < operands->count; i++) {
        seeded[count] = variables[i];
        count += (seeds[count] = operands->totals[i]) != NULL;
    }
    graph_sweep(level, seeded, seeds, count, FREE_GRAPH);
    for (size_t i = 0; i < operands->count; i++)
        if (((GraphNode *)((Traced *)variables[i])->state)->cotangent)
            operands->totals[i] = graph_gradient(variables[i]);
}

/* The same, recorded */

typedef struct {
    const OpCall *call;
    Array *const *g;
    PullbackOperands *operands;
    Backward *backward;
} BackwardRun;

static Array *input_if_any(Array *x) {
    return x ? record_input(trace_live(x)) : NULL;
}

static void record_backward(void *data) {
    const BackwardRun *run = data;
    const Pullback *pullback = pullback_of(run->call);
    Dataflow *flow = record_begin(false)->flow;
    Array **inputs = scratch(pullback->inputs.count, sizeof(Array *)), *g[MOST_FOLLOWED];
    PullbackOperands operands = *run->operands;
    for (size_t i = 0; i < pullback->inputs.count; i++)
        inputs[i] = input_if_any(run->call->in[i]);
    for (size_t i = 0; i < pullback->results.count; i++)
        g[i] = input_if_any(run->g[i]);
    for (size_t i = 0; i < operands.count; i++)
        operands.totals[i] = input_if_any(operands.totals[i]);
    sweep_flow(pullback, inputs, g, &operands);
    for (size_t i = 0; i < operands.count; i++)
        if (operands.totals[i]) {
            dataflow_output(flow, record_node(operands.totals[i]));
            run->backward->gives_total |= 1U << i;
        }
    dataflow_count_uses(flow);
    run->backward->schedule = retain(schedule_new(flow));
}

static void replay_backward(void *data) {
    const BackwardRun *run = data;
    const Pullback *pullback = pullback_of(run->call);
    Array **inputs = scratch(run->backward->schedule->inputs.count, sizeof(Array *)),
          **next = inputs;
    for (size_t i = 0; i < pullback->inputs.count; i++)
        *next++ = run->call->in[i];
    for (size_t i = 0; i < pullback->results.count; i++)
        if (run->g[i])
            *next++ = trace_live(run->g[i]);
    for (size_t i = 0; i < run->operands->count; i++)
        if (run->operands->totals[i])
            *next++ = trace_live(run->operands->totals[i]);
    Array *outputs[MOST_FOLLOWED];
    schedule_run(run->backward->schedule, inputs, outputs);
    for (size_t i = 0, output = 0; i < run->operands->count; i++)
        if (run->backward->gives_total >> i & 1)
            run->operands->totals[i] = outputs[output++];
    runtime()->transforms.operations += pullback->followed_calls; /* as the sweep counts rules */
}

/* False if another transform follows any of them. */
static bool find_present(Array *const *arrays, size_t count, uint32_t *present) {
    for (size_t i = 0; i < count; i++) {
        if (arrays[i] && array_is_followed(arrays[i]))
            return false;
        *present |= (uint32_t)(arrays[i] != NULL) << i;
    }
    return true;
}

/* NULL if this run cannot be recorded. */
static Backward *backward_for(Pullback *pullback, Array *const *g,
                              const PullbackOperands *operands) {
    Pattern pattern = {0};
    memcpy(pattern.first_like, operands->first_like, operands->count);
    if (!find_present(g, pullback->results.count, &pattern.has_cotangent) ||
        !find_present(operands->totals, operands->count, &pattern.has_total))
        return NULL;
    for (size_t i = 0; i < pullback->backward_count; i++)
        if (memcmp(&pullback->backwards[i].pattern, &pattern, sizeof pattern) == 0)
            return &pullback->backwards[i];
    if (pullback->backward_count == MOST_PATTERNS)
        return NULL;
    pullback->backwards[pullback->backward_count] = (Backward){.pattern = pattern};
    return &pullback->backwards[pullback->backward_count++];
}

static bool is_replayed(BackwardRun *run) {
    enum { RUNS_BEFORE_RECORDING = 3 };
    Backward *backward = run->backward;
    if (!backward->schedule &&
        backward->runs++ == (compile_mode() == COMPILE_ALWAYS ? 0 : RUNS_BEFORE_RECORDING)) {
        Mark mark = temporaries_mark();
        protect(record_backward, ignore_failure, run);
        temporaries_cut(mark);
    }
    if (!backward->schedule)
        return false;
    if (protect(replay_backward, ignore_failure, run))
        return true;
    schedule_abandon(backward->schedule);
    return false;
}

void pullback_run(const OpCall *call, Array *const *g, PullbackOperands *operands) {
    Pullback *pullback = pullback_of(call);
    assert(operands->count == pullback->followed_count);
    const struct Span *at = context.at;
    BackwardRun run = {.call = call,
                       .g = g,
                       .operands = operands,
                       .backward = backward_for(pullback, g, operands)};
    bool is_done = run.backward && is_replayed(&run);
    context.at = at;
    if (!is_done)
        sweep_flow(pullback, call->in, g, operands);
}
