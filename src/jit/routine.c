/* routine.c: building a routine, with loop-invariant code motion and value numbering of the
 * prologue. */
#include "jit/routine.h"

#include <string.h>

void *routine_grown(Arena *arena, void *items, size_t count, size_t *capacity, size_t item_size) {
    if (count < *capacity)
        return items;
    *capacity = 2 * count + 32;
    void *larger = arena_alloc(arena, memory_bytes(*capacity, item_size));
    return count ? memcpy(larger, items, count * item_size) : larger;
}

static Virtual add_virtual(Routine *routine, VirtualFacts facts) {
    routine->virtuals = routine_grown(routine->arena, routine->virtuals, routine->virtual_count,
                                      &routine->virtual_capacity, sizeof facts);
    routine->virtuals[routine->virtual_count] = facts;
    return (Virtual)routine->virtual_count++;
}

static void append(Routine *routine, RoutineSteps *steps, RoutineStep step) {
    steps->items =
        routine_grown(routine->arena, steps->items, steps->count, &steps->capacity, sizeof step);
    steps->items[steps->count++] = step;
    if (step.opcode >= DO_JUMP)
        routine->labels[step.label].is_used = true;
}

static void perform(Routine *routine, RoutineStep step) {
    if (routine->is_reachable)
        append(routine, &routine->body, step);
}

Virtual routine_variable(Routine *routine, bool is_float) {
    return add_virtual(routine, (VirtualFacts){.is_float = is_float});
}

static Virtual compute_here(Routine *routine, bool is_float, RoutineStep step) {
    step.to = routine_variable(routine, is_float);
    perform(routine, step);
    return step.to;
}

static const RoutineStep *find_hoisted(const Routine *routine, const RoutineStep *step) {
    for (size_t i = 0; i < routine->prologue.count; i++) {
        const RoutineStep *old = &routine->prologue.items[i];
        if (old->opcode == step->opcode && old->variant == step->variant &&
            old->constant == step->constant && old->shift == step->shift &&
            memcmp(old->in, step->in, sizeof old->in) == 0)
            return old;
    }
    return NULL;
}

static Virtual hoist(Routine *routine, bool is_float, RoutineStep step) {
    const RoutineStep *old = find_hoisted(routine, &step);
    if (old)
        return old->to;
    step.to = add_virtual(routine, (VirtualFacts){.is_float = is_float, .is_invariant = true});
    append(routine, &routine->prologue, step);
    return step.to;
}

static Virtual compute(Routine *routine, bool is_float, RoutineStep step) {
    for (size_t i = 0; i < COUNT_OF(step.in); i++)
        if (!routine_is_invariant(routine, step.in[i]))
            return compute_here(routine, is_float, step);
    return hoist(routine, is_float, step);
}

Routine *routine_new(Arena *arena) {
    Routine *routine = arena_alloc(arena, sizeof *routine);
    *routine = (Routine){.arena = arena, .is_reachable = true};
    add_virtual(routine, (VirtualFacts){.is_invariant = true}); /* none */
    routine->argument = hoist(routine, false, (RoutineStep){.opcode = DO_ARGUMENT});
    return routine;
}

/* The empty step is there to be found, so that equal constants are one register. */
Virtual routine_constant(Routine *routine, int64_t value) {
    Virtual constant = hoist(routine, false, (RoutineStep){.constant = value});
    routine->virtuals[constant].is_constant = true;
    routine->virtuals[constant].constant = value;
    return constant;
}

Virtual routine_float_constant(Routine *routine, double value) {
    RoutineStep step = {.opcode = DO_CONSTANT};
    memcpy(&step.constant, &value, sizeof value);
    return hoist(routine, true, step);
}

Virtual routine_copy(Routine *routine, Virtual from) {
    if (routine_is_invariant(routine, from))
        return from;
    RoutineStep step = {.opcode = DO_MOVE, .in = {from}};
    return compute_here(routine, routine->virtuals[from].is_float, step);
}

/* A division may trap, so it stays behind its checks. */
Virtual routine_integer(Routine *routine, IntegerOp op, Virtual a, Virtual b) {
    bool commutes = op <= INTEGER_XOR && op != INTEGER_SUB;
    bool is_swapped = commutes && routine->virtuals[a].is_constant;
    RoutineStep step = {
        .opcode = DO_INTEGER, .variant = op, .in = {is_swapped ? b : a, is_swapped ? a : b}};
    return (op >= INTEGER_QUOTIENT ? compute_here : compute)(routine, false, step);
}

Virtual routine_checked(Routine *routine, IntegerOp op, Virtual a, Virtual b, Label overflow) {
    RoutineStep step = {.opcode = DO_CHECKED, .variant = op, .in = {a, b}, .label = overflow};
    return compute_here(routine, false, step);
}

Virtual routine_float(Routine *routine, FloatOp op, Virtual a, Virtual b) {
    return compute(routine, true, (RoutineStep){.opcode = DO_FLOAT, .variant = op, .in = {a, b}});
}

Virtual routine_unary(Routine *routine, FloatUnaryOp op, Virtual a) {
    return compute(routine, true, (RoutineStep){.opcode = DO_UNARY, .variant = op, .in = {a}});
}

Virtual routine_fma(Routine *routine, Virtual a, Virtual b, Virtual c) {
    return compute(routine, true, (RoutineStep){.opcode = DO_FMA, .in = {a, b, c}});
}

Virtual routine_mask(Routine *routine, Comparison comparison, Virtual a, Virtual b) {
    RoutineStep step = {.opcode = DO_MASK, .variant = comparison, .in = {a, b}};
    return compute(routine, true, step);
}

Virtual routine_select(Routine *routine, Virtual mask, Virtual a, Virtual b) {
    return compute(routine, true, (RoutineStep){.opcode = DO_SELECT, .in = {mask, a, b}});
}

Virtual routine_transfer(Routine *routine, RegisterTransfer transfer, Virtual from) {
    RoutineStep step = {.opcode = DO_TRANSFER, .variant = transfer, .in = {from}};
    return compute(routine, !routine->virtuals[from].is_float, step);
}

static RoutineStep access(RoutineOpcode opcode, CellType type, RoutineCell cell, Virtual value) {
    return (RoutineStep){.opcode = opcode,
                         .variant = type,
                         .shift = cell.shift,
                         .in = {cell.base, cell.index, value},
                         .constant = cell.offset};
}

Virtual routine_load(Routine *routine, CellType type, RoutineCell cell) {
    return compute_here(routine, type >= CELL_F32, access(DO_LOAD, type, cell, 0));
}

Virtual routine_load_fixed(Routine *routine, CellType type, RoutineCell cell) {
    return compute(routine, type >= CELL_F32, access(DO_LOAD, type, cell, 0));
}

void routine_store(Routine *routine, CellType type, RoutineCell cell, Virtual value) {
    perform(routine, access(DO_STORE, type, cell, value));
}

Virtual routine_call(Routine *routine, uintptr_t function, bool gives_float, Virtual a, Virtual b,
                     Virtual c) {
    RoutineStep step = {.opcode = DO_CALL, .in = {a, b, c}, .constant = (int64_t)function};
    return compute_here(routine, gives_float, step);
}

void routine_move(Routine *routine, Virtual to, Virtual from) {
    assert(routine->virtuals[to].is_float == routine->virtuals[from].is_float);
    perform(routine, (RoutineStep){.opcode = DO_MOVE, .to = to, .in = {from}});
}

void routine_initialise(Routine *routine, Virtual to, Virtual from) {
    assert(routine_is_invariant(routine, from));
    append(routine, &routine->prologue, (RoutineStep){.opcode = DO_MOVE, .to = to, .in = {from}});
}

Label routine_exit(Routine *routine, RoutineSnapshot *snapshot, uint32_t number) {
    routine->labels = routine_grown(routine->arena, routine->labels, routine->label_count,
                                    &routine->label_capacity, sizeof *routine->labels);
    routine->labels[routine->label_count] = (RoutineLabel){.snapshot = snapshot, .exit = number};
    return (Label)routine->label_count++;
}

Label routine_label(Routine *routine) {
    return routine_exit(routine, NULL, 0);
}

/* A jump to the next step is dropped, and a branch over a jump is reversed. */
static void tidy_jump_before(RoutineSteps *body, Label label) {
    RoutineStep *last = body->count >= 2 ? &body->items[body->count - 1] : NULL;
    if (!last || last->opcode != DO_JUMP)
        return;
    if (last->label == label) {
        body->count--;
    } else if (last[-1].opcode == DO_BRANCH && last[-1].label == label) {
        last[-1].outcome = !last[-1].outcome;
        last[-1].label = last->label;
        body->count--;
    }
}

void routine_bind(Routine *routine, Label label) {
    if (routine->labels[label].is_used)
        tidy_jump_before(&routine->body, label);
    routine->is_reachable |= routine->labels[label].is_used;
    perform(routine, (RoutineStep){.opcode = DO_LABEL, .label = label});
}

void routine_jump(Routine *routine, Label label) {
    perform(routine, (RoutineStep){.opcode = DO_JUMP, .label = label});
    routine->is_reachable = false;
}

static RoutineStep branch(Comparison comparison, bool outcome, Virtual a, Virtual b, Label label) {
    return (RoutineStep){.opcode = DO_BRANCH,
                         .variant = comparison,
                         .outcome = outcome,
                         .in = {a, b},
                         .label = label};
}

void routine_branch(Routine *routine, Comparison comparison, bool outcome, Virtual a, Virtual b,
                    Label label) {
    perform(routine, branch(comparison, outcome, a, b, label));
}

void routine_guard(Routine *routine, Comparison comparison, Virtual a, Virtual b, Label exit) {
    assert(routine_is_invariant(routine, a) && routine_is_invariant(routine, b));
    RoutineStep step = branch(comparison, false, a, b, exit);
    if (!find_hoisted(routine, &step))
        append(routine, &routine->prologue, step);
}
