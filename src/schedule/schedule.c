#include "schedule/schedule.h"

#include <string.h>

#include "base/compiling.h"
#include "base/error.h"
#include "ops/gather.h"
#include "ops/layout.h"
#include "ops/reduce.h"
#include "ops/rule.h"
#include "schedule/chain.h"
#include "schedule/lowering.h"
#include "schedule/scalar_code.h"

/* What the lowerings share */

const View *view_of_call(const LoweredCall *c) {
    if (c->call.op == &gather_op)
        return c->call.attributes;
    if (c->call.op == &permute_op)
        return permuted_view(&c->call);
    if (c->call.op != &broadcast_op)
        return NULL;
    View *view = view_whole(c->result->shape);
    walk_broadcast(view->axis, c->result->shape.rank, IN_ARRAY, c->call.in[0]->shape);
    return view;
}

bool runs_of_reduction(const LoweredCall *c, Runs *runs) {
    Axes axes = ((const Reduction *)c->call.attributes)->axes;
    return axes && c->call.in[0]->count > 0 && neighbouring_runs(c->call.in[0]->shape, axes, runs);
}

/* Lowering */

/* The run that was recorded wrote in place, and a replay must leave its inputs as they are. */
static void refuse_costly_copy(const Lowering *l, const LoweredCall *c) {
    enum { COPIED_FOR_EACH_NODE = 64 };
    if (c->call.op->update && flow_node(l->flow, c->in[WRITE_TARGET])->kind == FLOW_INPUT &&
        c->result->count > COPIED_FOR_EACH_NODE * l->flow->nodes.count)
        fail("it writes to a large tensor, and then reads that");
}

static void lower_in_general(Lowering *l, const LoweredCall *c) {
    SlotCall *saved =
        arena_alloc(&l->schedule->arena, sizeof *saved + c->call.count * sizeof(uint32_t));
    saved->call = c->call;
    saved->call.in = NULL;
    saved->call.attributes = lasting_copy(l, c->call.attributes, c->call.attribute_bytes);
    for (size_t i = 0; i < c->call.count; i++)
        saved->operands[i] = slot_of(l, c->in[i]);
    if (c->call.op->update) {
        FlowId target = c->in[WRITE_TARGET];
        saved->moves_target = flow_node(l->flow, target)->uses == 1 &&
                              l->storages.items[l->homes[target].array].holders ==
                                  1U + (l->homes[target].memory == l->homes[target].array) &&
                              saved->operands[WRITE_TARGET] >= l->schedule->first_transient;
    }
    size_t count = op_result_count(&c->call);
    uint32_t first = give_slot(l, c->id);
    for (FlowId i = 1; i < count; i++)
        give_slot(l, c->id + i);
    add_action(l, (Action){.run = act_call, .out.slot = first, .call = saved});
    for (FlowId i = 1; i < count; i++)
        leave_if_unused(l, c->id + i);
}

static void use_up_operands(Lowering *l, const FlowNode *node) {
    for (uint32_t i = 0; i < node->count; i++)
        use_up(l, flow_operands(l->flow, node)[i]);
}

void lower_call(Lowering *l, FlowId id) {
    Mark mark = temporaries_mark();
    const FlowNode *node = flow_node(l->flow, id);
    Array *few[NAMED_OPERANDS], **in = operand_room(&(OpCall){.count = node->count}, few);
    LoweredCall c = {.id = id,
                     .result = node->array,
                     .in = flow_operands(l->flow, node),
                     .call = flow_call(l->flow, node, in)};
    refuse_costly_copy(l, &c);
    if (node->op->several || !(lower_to_scalars(l, &c) || lower_directly(l, &c)))
        lower_in_general(l, &c);
    use_up_operands(l, node);
    temporaries_cut(mark);
}

static void lower_guard(Lowering *l, const FlowId *in) {
    const Array *expected = form_of_node(l, in[1]);
    if (l->homes[in[0]].first_scalar) {
        for (size_t i = 0; i < expected->count; i++)
            scalar_guard(&l->schedule->program, scalar_of(l, in[0], i), array_get(expected, i));
        return;
    }
    Action guard = {.run = act_guard, .columns = (uint32_t)array_bytes(expected)};
    for (int i = 0; i < 2; i++)
        guard.in[i] = address_of_node(l, in[i]);
    add_action(l, guard);
}

static void lower_node(Lowering *l, FlowId id) {
    const FlowNode *node = flow_node(l->flow, id);
    if (node->kind == FLOW_CALL) {
        l->schedule->operation_count++;
        l->homes[id].is_deferred = node->op == &broadcast_op;
        if (!l->homes[id].is_deferred)
            lower_call(l, id);
        leave_if_unused(l, id);
    } else if (node->kind == FLOW_GUARD) {
        lower_guard(l, flow_operands(l->flow, node));
        use_up_operands(l, node);
    } else if (node->kind == FLOW_RESULT) {
        use_up_operands(l, node);
    }
}

/* Otherwise the reading of a bias would come between a product and its epilogue. */
static void read_small_inputs(Lowering *l) {
    for (size_t i = 0; i < l->flow->inputs.count; i++) {
        FlowId id = l->flow->inputs.items[i];
        if (flow_node(l->flow, id)->is_live && form_of_node(l, id)->count <= SMALL_ELEMENTS)
            address_of_node(l, id);
    }
}

static void destroy_schedule(Object *object) {
    Schedule *schedule = (Schedule *)object;
    for (size_t i = 0; i < schedule->slots.count; i++)
        release_if_any(schedule->slots.items[i].array);
    for (size_t i = 0; i < schedule->loops.count; i++)
        release(schedule->loops.items[i]);
    growing_free(schedule->loops);
    scalar_program_free(&schedule->program);
    growing_free(schedule->actions);
    growing_free(schedule->slots);
    growing_free(schedule->inputs);
    growing_free(schedule->outputs);
    arena_free(&schedule->arena);
    release_if_any(schedule->code);
    memory_free(schedule, sizeof *schedule);
}

Schedule *schedule_new(Dataflow *flow) {
    static const Class schedule_class = {.destroy = destroy_schedule};
    Schedule *schedule = object_new(&schedule_class, sizeof *schedule);
    *schedule = (Schedule){.object = schedule->object};
    temporary(schedule);
    Mark mark = temporaries_mark();
    Lowering *l = lowering_new(flow, schedule);
    read_small_inputs(l);
    for (FlowId id = 0; id < flow->nodes.count; id++)
        if (flow_node(flow, id)->is_live)
            lower_node(l, id);
    for (size_t i = 0; i < flow->outputs.count; i++) {
        uint32_t slot = slot_of(l, flow->outputs.items[i]);
        growing_push(schedule->outputs, slot);
    }
    scalar_program_finish(&schedule->program);
    temporaries_cut(mark);
    return schedule;
}

/* Running */

static void compile_scalars(Schedule *schedule) {
    Mark mark = temporaries_mark();
    schedule->code = retain_if_any(
        scalar_code_compile(&schedule->program, schedule->actions.items, &schedule->spill_count));
    temporaries_cut(mark);
}

/* The machine code calls the actions, so it is made again. */
static void compile_chains(Schedule *schedule) {
    bool had_code = schedule->code != NULL;
    release_if_any(schedule->code);
    schedule->code = NULL;
    schedule->is_chained = true;
    chain_maps(schedule);
    if (had_code)
        compile_scalars(schedule);
}

/* Machine code waits for a later run, which spreads the cost of compiling over several pauses.
 * Vector loops wait until the actions have taken about as long as compiling them may. */
static void compile_when_due(Schedule *schedule) {
    enum { FEW_INSTRUCTIONS = 4, RUNS_BEFORE_CODE = 2, ACTIONS_BEFORE_CHAINS = 50000 };
    bool is_forced = compile_mode() == COMPILE_ALWAYS;
    size_t runs = schedule->runs++, actions = schedule->actions.count;
    bool has_scalars = schedule->program.code.count >= actions + FEW_INSTRUCTIONS;
    bool is_busy = runs > RUNS_BEFORE_CODE && runs * actions >= ACTIONS_BEFORE_CHAINS;
    if (!schedule->is_chained && (is_forced || is_busy))
        compile_chains(schedule);
    if (is_forced ? runs == 0 : runs == RUNS_BEFORE_CODE && has_scalars)
        compile_scalars(schedule);
}

static void run_program(Schedule *schedule) {
    Mark mark = temporaries_mark();
    RunSlot *slots = schedule->slots.items;
    size_t bytes = schedule->workspace_bytes + schedule->spill_count * sizeof(double);
    char *workspace = slots[WORKSPACE_SLOT].elements = scratch(bytes, 1);
    if (schedule->code)
        ((ScalarCodeFn *)schedule->code->entry)(slots,
                                                (double *)(workspace + schedule->workspace_bytes));
    else
        scalar_program_run(&schedule->program, schedule->actions.items, slots);
    temporaries_cut(mark);
}

/* An output keeps its use to the end, and so does whatever shares its storage. */
void schedule_run(Schedule *schedule, Array *const *inputs, Array **outputs) {
    compile_when_due(schedule);
    RunSlot *slots = schedule->slots.items;
    for (size_t i = 0; i < schedule->inputs.count; i++)
        if (schedule->inputs.items[i] != UNUSED_INPUT)
            slots[schedule->inputs.items[i]].array = retain(inputs[i]);
    run_program(schedule);
    for (size_t i = 0; i < schedule->outputs.count; i++)
        outputs[i] = temporary(retain(slots[schedule->outputs.items[i]].array));
    schedule_abandon(schedule);
}

void schedule_abandon(Schedule *schedule) {
    for (size_t i = schedule->first_transient; i < schedule->slots.count; i++) {
        release_if_any(schedule->slots.items[i].array);
        schedule->slots.items[i].array = NULL;
    }
}

size_t schedule_bytes(const Schedule *schedule) {
    enum { CODE_BYTES = 8, ATTRIBUTE_BYTES = 64 }; /* for each instruction, and each action */
    size_t bytes = schedule->program.code.capacity * (sizeof(ScalarInstruction) + CODE_BYTES) +
                   schedule->actions.capacity * (sizeof(Action) + ATTRIBUTE_BYTES);
    for (size_t i = WORKSPACE_SLOT + 1; i < schedule->first_transient; i++)
        bytes += sizeof(Array) + array_bytes(schedule->slots.items[i].array);
    return sizeof *schedule + bytes;
}

void schedule_dump(const Schedule *schedule, FILE *file) {
    size_t calls = 0, folded = 0;
    for (size_t i = 0; i < schedule->actions.count; i++) {
        const Action *action = &schedule->actions.items[i];
        calls += action->run == act_call;
        folded += action->run == act_product ? action->product->epilogue_count : 0;
    }
    fprintf(file,
            "  scheduled as %zu scalar instructions, %zu planned steps and %zu general calls, with "
            "a workspace of %zu bytes\n",
            schedule->program.code.count - schedule->actions.count, schedule->actions.count - calls,
            calls, schedule->workspace_bytes);
    if (folded > 0)
        fprintf(file, "  %zu elementwise steps are folded into products\n", folded);
}
