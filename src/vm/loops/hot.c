/* hot.c: when to compile a loop, which version to enter, and when to give one up.
 *
 * Each attempt to compile makes the wait for the next one longer, so the time spent compiling stays
 * a small part of the time spent running, whatever the program does. */
#include "vm/loops/hot.h"

#include "base/compiling.h"
#include "base/stack.h"
#include "jit/scalar.h"
#include "vm/invoke.h"
#include "vm/loops/program.h"

enum { HOT_TURNS = 1000, MOST_VERSIONS = 4, LONGEST_SKIP = 256 };

/* A version's profit is the time that it has saved, in nodes of the tree-walker. Each input costs
 * one more on entry. */
enum { COST_OF_ENTRY = 20, COST_OF_STOP = 10, MOST_PROFIT = 1 << 15, MOST_LOSS = 1 << 11 };

/* Enough for compiling, and for the calls that are inlined. */
enum { STACK_NEEDED = 256 << 10, DEPTH_NEEDED = 16 };

typedef struct LoopHistory {
    Object object;
    LoopProgram *versions[MOST_VERSIONS]; /* the oldest first */
    size_t version_count;
    Doubts doubts;
    size_t setbacks;
    int64_t wait; /* the turns that no version serves, until the next attempt */
    int64_t skip; /* the turns to leave alone after the next failure to enter */
} LoopHistory;

LoopHeat loop_heat_new(const Node *node, const Span *span) {
    int64_t countdown = compile_mode() == COMPILE_ALWAYS ? 0 : HOT_TURNS;
    return (LoopHeat){.countdown = countdown, .node = node, .span = span};
}

static void destroy_history(Object *object) {
    LoopHistory *history = (LoopHistory *)object;
    for (size_t i = 0; i < history->version_count; i++)
        release(history->versions[i]);
    memory_free(history->doubts.items, history->doubts.capacity * sizeof(SiteDoubt));
    memory_free(history, sizeof *history);
}

static LoopHistory *history_new(Machine *machine) {
    static const Class history_class = {.destroy = destroy_history};
    if (!machine->hot_loops)
        machine->hot_loops = retain(list_new(0));
    LoopHistory *history = object_new(&history_class, sizeof *history);
    *history = (LoopHistory){.object = history->object};
    list_push(machine->hot_loops, object_value(KIND_INTERNAL, temporary(history)));
    return history;
}

static void discard(LoopHistory *history, size_t version) {
    release(history->versions[version]);
    for (size_t i = version + 1; i < history->version_count; i++)
        history->versions[i - 1] = history->versions[i];
    history->version_count--;
}

/* Two setbacks double it. */
static void lengthen_wait(LoopHistory *history, size_t setbacks) {
    int64_t unit = compile_mode() == COMPILE_ALWAYS ? 1 : HOT_TURNS / 4;
    history->setbacks += setbacks;
    history->wait = unit << min_size(history->setbacks / 2, 32);
}

static void report(const LoopHeat *heat, const char *verdict, const LoopExit *cause) {
    if (!cause->reason)
        compile_report(heat->span, "%s: it does too few turns at a time", verdict);
    else if (runtime()->compiling.listener)
        compile_report(heat->span, "%s: %s, at %s:%zu", verdict, cause->reason,
                       cause->at.source->name, span_position(&cause->at).line);
}

/* A version that has met other numbers than it expects gives way to a more general one. An I64 in
 * place of a number gets a version of its own, while there is room. */
static void generalise(LoopHistory *history, LoopEntry *entry) {
    int most = history->version_count == MOST_VERSIONS ? MAY_BE_MIXED : MAY_BE_FRACTION;
    for (size_t i = history->version_count; i-- > 0;)
        if (program_learn(history->versions[i], entry, most, &history->doubts))
            discard(history, i);
}

static bool compile_version(const LoopHeat *heat, LoopEntry *entry) {
    LoopHistory *history = heat->history;
    generalise(history, entry);
    context.at = heat->span;
    LoopExit refusal;
    LoopProgram *program = loop_translate(heat, entry, &history->doubts, &refusal);
    lengthen_wait(history, program ? 1 : 3);
    if (!program) {
        if (history->version_count == 0)
            report(heat, "not compiled as a scalar loop", &refusal);
        return false;
    }
    if (history->version_count == MOST_VERSIONS)
        discard(history, 0);
    history->versions[history->version_count++] = retain(program);
    compile_report(heat->span, "compiled as a scalar loop");
    return true;
}

static void settle_account(const LoopHeat *heat, size_t version, const LoopExit *exit,
                           int64_t turns) {
    LoopProgram *program = heat->history->versions[version];
    program->profit += turns * program->turn_nodes - COST_OF_ENTRY - (int64_t)program->input_count -
                       (exit->point->depth ? COST_OF_STOP : 0);
    if (program->profit > MOST_PROFIT)
        program->profit = MOST_PROFIT;
    if (exit->site)
        doubt_raise(&heat->history->doubts, exit->site, 1);
    else if (program->profit >= -MOST_LOSS)
        return;
    report(heat, "no longer compiled as a scalar loop", exit);
    if (!exit->site)
        lengthen_wait(heat->history, 3);
    discard(heat->history, version);
}

static LoopOutcome enter(LoopHeat *heat, LoopEntry *entry, LoopStop *stop) {
    LoopHistory *history = heat->history;
    for (size_t i = 0; i < history->version_count; i++) {
        int64_t turns;
        const LoopExit *exit = program_run(history->versions[i], entry, stop, &turns);
        if (!exit)
            continue;
        if (stop->last)
            temporary(retain(history->versions[i]));
        history->skip = 0;
        heat->countdown = stop->last == stop->first && stop->last;
        settle_account(heat, i, exit, turns);
        return stop->last ? LOOP_STOPPED : LOOP_ENDED;
    }
    return LOOP_NOT_ENTERED;
}

/* Often a first turn settles the types, or computes a lazy tensor, so one failure is not counted.
 */
static bool is_time_to_compile(const LoopHistory *history) {
    return history->wait <= 0 && (history->version_count == 0 || history->skip > 0);
}

static void leave_alone(LoopHeat *heat) {
    LoopHistory *history = heat->history;
    int64_t turns = history->version_count > 0 ? history->skip : history->wait;
    heat->countdown = turns > 0 ? turns : 1;
    history->wait -= turns;
    history->skip = history->skip < LONGEST_SKIP ? 2 * history->skip + 1 : history->skip;
}

static const char *reason_never_to_compile(void) {
    if (compile_mode() == COMPILE_NEVER)
        return "TWILL_COMPILE is 0";
    if (nan_trap_state()->is_set)
        return "--trap-nan is on";
    return scalar_target() ? NULL : "this processor has no assembler";
}

/* A limit on steps counts every poll, which only the tree-walker makes. A recording must see every
 * draw. */
static bool can_run_now(const Frame *frame) {
    return !atomic_load_explicit(&runtime()->interrupt.is_armed, memory_order_relaxed) &&
           !nan_trap_state()->is_set && !recorder() && stack_has_room(STACK_NEEDED) &&
           frame->depth + DEPTH_NEEDED < MAX_CALL_DEPTH;
}

LoopOutcome loop_run_hot(LoopHeat *heat, Frame *frame, const LoopCursor *cursor, LoopStop *stop) {
    const char *reason = heat->history ? NULL : reason_never_to_compile();
    if (reason)
        compile_report(heat->span, "not compiled as a scalar loop: %s", reason);
    heat->countdown = reason ? INT64_MAX : HOT_TURNS;
    if (reason || !can_run_now(frame))
        return LOOP_NOT_ENTERED;
    if (!heat->history)
        heat->history = history_new(frame->machine);

    LoopEntry entry;
    entry_begin(&entry, frame, cursor);
    LoopOutcome outcome = enter(heat, &entry, stop);
    if (outcome == LOOP_NOT_ENTERED && is_time_to_compile(heat->history) &&
        compile_version(heat, &entry))
        outcome = enter(heat, &entry, stop);
    if (outcome == LOOP_NOT_ENTERED)
        leave_alone(heat);
    return outcome;
}
