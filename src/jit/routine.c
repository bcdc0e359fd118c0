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

static const PassedBranch *passed_on_both(const PassedBranch *a, const PassedBranch *b) {
    while (a && b && a != b) {
        if (a->count > b->count)
            a = a->before;
        else
            b = b->before;
    }
    return b ? a : NULL;
}

static void arrive_at(Routine *routine, Label label) {
    RoutineLabel *goal = &routine->labels[label];
    goal->passed = goal->uses++ ? passed_on_both(goal->passed, routine->passed) : routine->passed;
}

static void append(Routine *routine, RoutineSteps *steps, RoutineStep step) {
    steps->items =
        routine_grown(routine->arena, steps->items, steps->count, &steps->capacity, sizeof step);
    steps->items[steps->count++] = step;
    if (step.opcode >= DO_JUMP)
        arrive_at(routine, step.label);
}

static void perform(Routine *routine, RoutineStep step) {
    if (routine->is_reachable)
        append(routine, &routine->body, step);
}

Virtual routine_variable(Routine *routine, bool is_float) {
    return add_virtual(routine, (VirtualFacts){.is_float = is_float, .is_variable = true});
}

static Virtual compute_here(Routine *routine, bool is_float, RoutineStep step) {
    step.to = add_virtual(routine, (VirtualFacts){.is_float = is_float});
    perform(routine, step);
    return step.to;
}

static bool is_same_work(const RoutineStep *a, const RoutineStep *b) {
    return a->opcode == b->opcode && a->variant == b->variant && a->constant == b->constant &&
           a->shift == b->shift && a->outcome == b->outcome &&
           memcmp(a->in, b->in, sizeof a->in) == 0;
}

static const RoutineStep *find_hoisted(const Routine *routine, const RoutineStep *step) {
    for (size_t i = 0; i < routine->prologue.count; i++)
        if (is_same_work(&routine->prologue.items[i], step))
            return &routine->prologue.items[i];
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
    const VirtualFacts *second = &routine->virtuals[step.in[1]];
    if ((op == INTEGER_ADD || op == INTEGER_OR) && second->is_constant && second->constant == 0)
        return routine_copy(routine, step.in[0]);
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

Virtual routine_call_pure(Routine *routine, uintptr_t function, Virtual a, Virtual b, Virtual c) {
    RoutineStep step = {.opcode = DO_CALL, .in = {a, b, c}, .constant = (int64_t)function};
    return (routine->is_reachable ? compute : compute_here)(routine, true, step);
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

/* If-conversion, of the steps: branch to A; x = a; jump to the label; A; x = b. */
static void select_before(Routine *routine, Label label) {
    enum { BRANCH, FIRST, JUMP, OTHERWISE, SECOND, LENGTH };
    static const RoutineOpcode shape[] = {DO_BRANCH, DO_MOVE, DO_JUMP, DO_LABEL, DO_MOVE};
    RoutineStep last[LENGTH];
    if (routine->body.count < LENGTH)
        return;
    memcpy(last, routine->body.items + routine->body.count - LENGTH, sizeof last);
    for (size_t i = 0; i < LENGTH; i++)
        if (last[i].opcode != shape[i])
            return;
    const RoutineStep *test = &last[BRANCH];
    if (last[JUMP].label != label || test->label != last[OTHERWISE].label ||
        routine->labels[test->label].uses > 1 || last[FIRST].to != last[SECOND].to ||
        !routine->virtuals[test->in[0]].is_float || !routine->virtuals[last[FIRST].to].is_float)
        return;
    routine->body.count -= LENGTH;
    Virtual mask = routine_mask(routine, (Comparison)test->variant, test->in[0], test->in[1]);
    Virtual if_true = last[test->outcome ? SECOND : FIRST].in[0];
    Virtual if_false = last[test->outcome ? FIRST : SECOND].in[0];
    routine_move(routine, last[FIRST].to, routine_select(routine, mask, if_true, if_false));
}

void routine_bind(Routine *routine, Label label) {
    RoutineLabel *bound = &routine->labels[label];
    if (bound->uses > 0) {
        routine->passed =
            routine->is_reachable ? passed_on_both(bound->passed, routine->passed) : bound->passed;
        routine->is_reachable = true;
        tidy_jump_before(&routine->body, label);
        select_before(routine, label);
    }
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

static bool has_passed(const Routine *routine, const RoutineStep *step) {
    enum { MOST_REMEMBERED = 32 };
    const PassedBranch *passed = routine->passed;
    for (size_t i = 0; passed && i < MOST_REMEMBERED; i++, passed = passed->before)
        if (is_same_work(&passed->step, step))
            return true;
    return false;
}

void routine_branch(Routine *routine, Comparison comparison, bool outcome, Virtual a, Virtual b,
                    Label label) {
    RoutineStep step = branch(comparison, outcome, a, b, label);
    if (!routine->is_reachable || has_passed(routine, &step))
        return;
    perform(routine, step);
    if (routine->virtuals[a].is_variable || routine->virtuals[b].is_variable ||
        !routine->labels[label].snapshot)
        return;
    PassedBranch *passed = arena_alloc(routine->arena, sizeof *passed);
    *passed = (PassedBranch){.step = step,
                             .before = routine->passed,
                             .count = routine->passed ? routine->passed->count + 1 : 1};
    routine->passed = passed;
}

void routine_guard(Routine *routine, Comparison comparison, Virtual a, Virtual b, Label exit) {
    assert(routine_is_invariant(routine, a) && routine_is_invariant(routine, b));
    RoutineStep step = branch(comparison, false, a, b, exit);
    if (!find_hoisted(routine, &step))
        append(routine, &routine->prologue, step);
}
