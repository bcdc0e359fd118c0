/* translate.c: the passes over a loop, and its exits. */
#include "base/compiling.h"
#include "vm/loops/translator.h"

/* Bounds the time that compiling takes. A pass costs its steps. */
enum { MOST_PASSES = 32, MOST_STEPS_IN_ALL = 24000 };

/* In a larger loop, a turn may well skip most of the nodes. */
enum { MOST_TURN_NODES = 40 };

/* Snapshots */

void restart_here(Translator *t, bool is_at_head) {
    t->restart = (Restart){.statement = t->depth ? t->path[t->depth - 1].node : NULL,
                           .depth = t->depth,
                           .variable_count = t->variable_count,
                           .level_count = t->level_count,
                           .is_at_head = is_at_head};
    if (t->all->has_undo_log)
        routine_move(t->routine, t->undo_bytes, constant(t, 0));
    size_t input_count = t->program->input_count;
    for (size_t i = 0; i < input_count + t->variable_count; i++) {
        LoopVariable *variable = i < input_count ? &t->inputs[i] : &t->variables[i - input_count];
        if (variable->usage->is_assigned_early)
            variable->saved = term_copy(t, variable->term);
    }
}

static void *program_alloc(Translator *t, size_t count, size_t size) {
    return arena_alloc(&t->program->arena, memory_bytes(count, size));
}

static void add_word(Translator *t, Virtual value) {
    RoutineSnapshot *snapshot = t->restart.snapshot;
    snapshot->values[snapshot->count++] = value;
    t->snapshot_words++;
}

static void add_output(Translator *t, const LoopVariable *variable, bool is_input, size_t index) {
    Term term = variable->usage->is_assigned_early ? variable->saved : variable->term;
    ExitPoint *point = t->restart.exit_point;
    point->outputs[point->output_count++] = (LoopOutput){.is_input = is_input,
                                                         .index = (uint32_t)index,
                                                         .tag = term.type.tag,
                                                         .kind = kind_of_type(term.type)};
    if (term.type.tag != TERM_UNIT)
        add_word(t, term.value);
    if (has_kind(term.type.tag))
        add_word(t, term.kind);
}

/* program.h gives the order. */
static void take_snapshot(Translator *t) {
    Restart *restart = &t->restart;
    size_t variables = t->program->input_count + restart->variable_count;
    ExitPoint *point = restart->exit_point = program_alloc(t, 1, sizeof *point);
    *point = (ExitPoint){.path = program_alloc(t, restart->depth, sizeof(Waypoint)),
                         .depth = restart->depth,
                         .is_at_head = restart->is_at_head,
                         .outputs = program_alloc(t, variables, sizeof(LoopOutput))};
    memcpy(point->path, t->path, restart->depth * sizeof(Waypoint));
    restart->snapshot = arena_alloc(t->routine->arena, sizeof *restart->snapshot);
    restart->snapshot->values = arena_alloc(
        t->routine->arena,
        (FIRST_OUTPUT_WORD + 2 * variables + 4 * restart->level_count) * sizeof(Virtual));

    add_word(t, t->fuel);
    add_word(t, t->all->has_undo_log ? t->undo_bytes : constant(t, 0));
    add_word(t, t->all->has_tape ? t->next_mark : constant(t, 0));
    for (size_t i = 0; i < t->program->input_count; i++)
        if (t->program->inputs[i].is_assigned)
            add_output(t, &t->inputs[i], true, i);
    for (size_t i = 0; i < restart->variable_count; i++)
        add_output(t, &t->variables[i], false, t->variables[i].slot);
    for (const LoopLevel *level = t->levels; level < t->levels + restart->level_count; level++)
        for (size_t i = 0; level->cursor[0] && i < COUNT_OF(level->cursor); i++)
            add_word(t, level->cursor[i]);
}

/* Exits */

static Label add_exit(Translator *t, LoopExit exit, RoutineSnapshot *snapshot) {
    LoopProgram *program = t->program;
    program->exits = routine_grown(&program->arena, program->exits, program->exit_count,
                                   &program->exit_capacity, sizeof exit);
    program->exits[program->exit_count] = exit;
    return routine_exit(t->routine, snapshot, (uint32_t)program->exit_count++);
}

static Span span_of(const Translator *t, const Node *node) {
    return (Span){.source = &t->activation->module->source, .range = node->at};
}

Label exit_label(Translator *t, const Node *node, const void *site, const char *reason) {
    if (!t->routine->is_reachable)
        return t->not_entered;
    if (!t->restart.snapshot)
        take_snapshot(t);
    LoopExit exit = {.point = t->restart.exit_point,
                     .site = is_doubted(t, site) ? NULL : site,
                     .reason = reason,
                     .at = span_of(t, node)};
    return add_exit(t, exit, t->restart.snapshot);
}

static Term leave(Translator *t, const Node *node, const void *site, const char *reason) {
    if (t->routine->is_reachable)
        t->refusal = (LoopExit){.reason = reason, .at = span_of(t, node)};
    routine_jump(t->routine, exit_label(t, node, site, reason));
    return NEVER;
}

Term hand_over(Translator *t, const Node *node, const char *reason) {
    return leave(t, node, NULL, reason);
}

Term hand_over_for_now(Translator *t, const Node *node, const char *reason) {
    return leave(t, node, site_in(node, 1), reason);
}

void require(Translator *t, const Node *node, Comparison comparison, Virtual a, Virtual b) {
    Label exit = exit_label(t, node, NULL, "a value that it has no code for");
    routine_branch(t->routine, comparison, false, a, b, exit);
}

void speculate(Translator *t, const Node *node, Comparison comparison, Virtual a, Virtual b) {
    Label exit = exit_label(t, node, node, "a value whose type changes");
    routine_branch(t->routine, comparison, false, a, b, exit);
}

void require_early(Translator *t, const Node *node, Comparison comparison, Virtual a, int64_t b) {
    if (routine_is_invariant(t->routine, a))
        routine_guard(t->routine, comparison, a, constant(t, b), t->not_entered);
    else
        require(t, node, comparison, a, constant(t, b));
}

/* Passes */

static void run_pass(Translator *t, Translation *all, const InlinedCall *own, const Node *loop) {
    static RoutineSnapshot nothing;
    *t = (Translator){.all = all, .activation = own, .program = program_new()};
    t->program->inputs = program_alloc(t, MOST_INPUTS, sizeof(LoopInput));
    t->routine = routine_new(scratch_arena());
    t->not_entered = add_exit(t, (LoopExit){0}, &nothing);
    t->fuel = routine_variable(t->routine, false);
    t->undo_bytes = routine_variable(t->routine, false);
    routine_move(t->routine, t->fuel, constant(t, FUEL));
    routine_move(t->routine, t->undo_bytes, constant(t, 0));
    begin_entries(t);
    declare_inputs(t);
    translate_part(t, loop, true, false);
    restart_here(t, false);
    routine_jump(t->routine, exit_label(t, loop, NULL, NULL));
}

static void dump(const Translator *t, const Span *loop, FILE *file) {
    fprintf(file, "scalar loop at %s:%zu\n", loop->source->name, span_position(loop).line);
    routine_print(t->routine, file);
}

static LoopProgram *refuse(LoopExit *refusal, const Span *at, const char *reason) {
    *refusal = (LoopExit){.reason = reason, .at = *at};
    return NULL;
}

static LoopProgram *finish(Translator *t, const LoopHeat *heat, LoopExit *refusal) {
    if (!t->can_turn && t->refusal.reason)
        return refuse(refusal, &t->refusal.at, t->refusal.reason);
    if (!t->can_turn)
        return refuse(refusal, heat->span, "a loop that never comes round");
    t->program->turn_nodes = (int64_t)min_size(t->nodes / t->loops, MOST_TURN_NODES);
    t->program->has_tape = t->all->has_tape;
    const ScalarTarget *target = scalar_target();
    t->program->code = retain_if_any(target ? routine_compile(t->routine, target) : NULL);
    if (!t->program->code)
        return refuse(refusal, heat->span, "code that is too large, or that the system refuses");
    if (runtime()->compiling.dump)
        dump(t, heat->span, runtime()->compiling.dump);
    return t->program;
}

LoopProgram *loop_translate(const LoopHeat *heat, LoopEntry *entry, const Doubts *doubts,
                            LoopExit *refusal) {
    Translation all = {.entry = entry, .doubts = doubts};
    all.usages = scratch(MOST_USAGES, sizeof *all.usages);
    all.inputs = scratch(MOST_INPUTS, sizeof *all.inputs);
    Translator *t = scratch(1, sizeof *t);
    InlinedCall own = {.module = entry->frame->view->module, .closure = NO_INPUT};
    Mark mark = temporaries_mark();
    for (size_t pass = 0, steps = 0; pass < MOST_PASSES && steps < MOST_STEPS_IN_ALL; pass++) {
        run_pass(t, &all, &own, heat->node);
        if (!t->needs_another_pass || !t->can_turn)
            return finish(t, heat, refusal);
        steps += t->routine->body.count;
        temporaries_cut(mark);
    }
    return refuse(refusal, heat->span, "types that take too long to settle");
}
