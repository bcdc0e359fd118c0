/* When to record. None of this can change a result, so it is free to go by the clock.
 *
 * A spot's runs are timed until it has had a few poor ones in a row, and is then left alone for
 * good. A good run has no effects, and enough operations that are small enough. Once good runs have
 * taken long enough, the next is recorded. Each recording makes the spot wait longer for another.
 * Of nested spots the innermost goes first, since it has most of the gain and the fewest guards.
 */
#include "vm/record/hot.h"

#include <string.h>

#include "base/clock.h"
#include "base/compiling.h"
#include "transforms/record.h"
#include "transforms/trap.h"
#include "value/list.h"
#include "vm/record/recording.h"

enum {
    MOST_RECORDINGS = 4,    /* of one spot */
    MOST_BYTES = 128 << 20, /* in those of one machine */
    MOST_POOR_RUNS = 8,
    MOST_ATTEMPTS = 6,         /* at recording, which come to nothing */
    LONG_RECORDING = 20000,    /* nodes */
    MOST_UNDER_REVERSE = 2000, /* operations: a longer run is left for the call of grad to record */
    LEAST_RUNS = 3,
    LEAST_OPERATIONS = 5,
    REPLAYED_FOR_ONE = 4,       /* operations that are replayed in the time of one that is not */
    OPERATIONS_IN_A_REPLAY = 3, /* what its guards cost, to the code around it */

    /* A recording is dropped when misses have used up the credit of its hits. */
    FIRST_CREDIT = 8,
    MOST_CREDIT = 256,
    CREDIT_FOR_A_HIT = 4,

    /* A spot is left alone when its replays keep alternating with misses, and save too little. */
    RECORDINGS_BEFORE_DEBT = 2,
    DEBT_FOR_A_MISS = 8,
    MOST_DEBT = 256,
};

/* In nanoseconds. */
enum {
    LONGEST_OPERATION = 4000,
    LONGEST_RUN = 40000000,
    FIRST_WAIT = 300000,
    TIME_TO_RECORD = 800, /* one operation, and to schedule it */
    WAIT_FOR_EACH_SPENT = 8,
};

typedef struct {
    Recording *recording; /* owned */
    int credit;
    bool has_proved_worth;
} KeptRecording;

typedef struct HotState {
    Object object;
    struct HotState *next;               /* owned: the machine's list */
    KeptRecording kept[MOST_RECORDINGS]; /* the last used first */
    size_t count;
    Recording *unscheduled; /* owned, or NULL */
    uint64_t good_runs, good_time, wait;
    unsigned attempts; /* since a recording last proved its worth */
    size_t recordings_made, debt;
    bool has_failed_guard; /* which may be that of an index */
    bool has_just_hit;
} HotState;

/* A running total of the time that no spot further out may count as its own: that of recording, and
 * that of runs whose spot has yet to be recorded, or has guards that fail. */
static _Thread_local uint64_t claimed_time;

/* The recordings that are kept */

static void forget(HotState *state, size_t index) {
    release(state->kept[index].recording);
    memmove(&state->kept[index], &state->kept[index + 1],
            (--state->count - index) * sizeof *state->kept);
}

static void forget_all(HotState *state) {
    release_if_any(state->unscheduled);
    state->unscheduled = NULL;
    while (state->count)
        forget(state, 0);
}

static void destroy_state(Object *object) {
    forget_all((HotState *)object);
    release_if_any(((HotState *)object)->next);
    memory_free(object, sizeof(HotState));
}

static HotState *state_of(HotSpot *spot, Machine *machine) {
    static const Class state_class = {.destroy = destroy_state};
    if (!spot->state) {
        HotState *state = object_new(&state_class, sizeof *state);
        *state = (HotState){
            .object = state->object, .next = (HotState *)machine->hot_states, .wait = FIRST_WAIT};
        machine->hot_states = &state->object;
        spot->state = state;
    }
    return spot->state;
}

/* The machine's count takes no note of what is forgotten, so it errs towards starting afresh. */
static void keep(HotState *state, Recording *recording, Machine *machine) {
    size_t bytes =
        schedule_bytes(recording->schedule) + recording->readings.all.capacity * sizeof(Reading);
    if (machine->recorded_bytes + bytes > MOST_BYTES) {
        for (HotState *each = (HotState *)machine->hot_states; each; each = each->next)
            forget_all(each);
        machine->recorded_bytes = 0;
    }
    machine->recorded_bytes += bytes;
    if (state->count == MOST_RECORDINGS)
        forget(state, MOST_RECORDINGS - 1);
    memmove(&state->kept[1], &state->kept[0], state->count++ * sizeof *state->kept);
    state->kept[0] = (KeptRecording){.recording = recording, .credit = FIRST_CREDIT};
}

/* The recording moves to the front. It repays debt by its operations for each value that it checks.
 */
static void note_hit(HotState *state, size_t index) {
    KeptRecording hit = state->kept[index];
    if (hit.credit < MOST_CREDIT) {
        hit.credit += CREDIT_FOR_A_HIT;
    } else {
        state->attempts = 0;
        /* Only once: an old recording's hits must not pay for new ones that never hit. */
        if (!hit.has_proved_worth)
            state->wait = FIRST_WAIT;
        hit.has_proved_worth = true;
    }
    for (; index > 0; index--)
        state->kept[index] = state->kept[index - 1];
    state->kept[0] = hit;
    if (state->debt > 0)
        state->debt -= min_size(state->debt, 1 + hit.recording->schedule->operation_count /
                                                     hit.recording->readings.all.count);
    state->has_just_hit = true;
}

/* A string of misses counts once, since it shows only that the program has moved on. */
static void run_up_debt(HotState *state) {
    if (state->has_just_hit && state->recordings_made > RECORDINGS_BEFORE_DEBT)
        state->debt += DEBT_FOR_A_MISS;
    state->has_just_hit = false;
}

static Value replay(HotState *state, const HotRun *run) {
    for (size_t i = 0; i < state->count; i++) {
        Recording *recording = state->kept[i].recording;
        Value result = recording_replay(recording, run);
        if (!is_absent(result)) {
            note_hit(state, i);
            runtime()->transforms.operations += OPERATIONS_IN_A_REPLAY;
            runtime()->transforms.replayed += recording->schedule->operation_count;
            return result;
        }
        state->has_failed_guard |= recording->has_failed_guard;
        if (--state->kept[i].credit == 0) {
            compile_report(run->at, "not replayed: its shapes, values or branches keep changing");
            forget(state, i--);
        }
    }
    run_up_debt(state);
    return ABSENT;
}

static bool is_due(const HotState *state) {
    return state->attempts < MOST_ATTEMPTS &&
           (compile_mode() == COMPILE_ALWAYS ||
            (state->good_runs >= LEAST_RUNS && state->good_time >= state->wait));
}

static void finish_recording(HotState *state, const HotRun *run) {
    Recording *recording = state->unscheduled;
    state->unscheduled = NULL;
    if (recording_schedule(recording, run))
        keep(state, recording, run->machine);
    else
        release(recording);
}

/* A long recording is scheduled at the next run, so that neither pause is long. */
static Value record_and_replay(HotState *state, const HotRun *run) {
    TransformState before = runtime()->transforms;
    uint64_t start = clock_nanoseconds();
    state->unscheduled = recording_new(run, state->has_failed_guard);
    runtime()->transforms.operations = before.operations;
    runtime()->transforms.last_effect = before.last_effect;
    bool is_ready =
        state->unscheduled && (state->unscheduled->flow->nodes.count <= LONG_RECORDING ||
                               compile_mode() == COMPILE_ALWAYS);
    if (is_ready)
        finish_recording(state, run);
    uint64_t spent = clock_nanoseconds() - start;
    claimed_time += spent;
    state->wait = (spent * WAIT_FOR_EACH_SPENT) << state->attempts++;
    state->recordings_made++;
    state->good_runs = state->good_time = 0;
    return is_ready ? replay(state, run) : ABSENT;
}

/* Running by the tree-walker */

static Value run_plainly(const HotRun *hot) {
    if (hot->frame)
        return run(hot->body->code, hot->frame);
    Mark mark = temporaries_mark();
    return value_claim(mark, hot->function(hot->args));
}

static void leave_alone(HotSpot *spot) {
    spot->is_cold = true;
    if (spot->state)
        forget_all(spot->state);
}

static void note_poor_run(HotSpot *spot) {
    if (++spot->poor_runs >= MOST_POOR_RUNS)
        leave_alone(spot);
}

/* Why a run with enough operations is a poor one, or NULL. */
static const char *objection(const TransformState *before, uint64_t time) {
    const TransformState *after = &runtime()->transforms;
    uint64_t operations = after->operations - before->operations;
    if (time > operations * LONGEST_OPERATION)
        return "its time goes to large operations, or to plain numbers";
    if (time > LONGEST_RUN ||
        operations + after->replayed - before->replayed >
            (after->outermost_reverse ? MOST_UNDER_REVERSE : MAX_FLOW_NODES * 3 / 4))
        return "it is too long";
    return NULL;
}

static void judge(HotSpot *spot, const HotRun *run, const TransformState *before, uint64_t time,
                  uint64_t claimed_before) {
    const TransformState *after = &runtime()->transforms;
    uint64_t operations = after->operations - before->operations;
    const char *reason = objection(before, time);
    bool has_effect = after->last_effect.count != before->last_effect.count;
    if (operations < LEAST_OPERATIONS || reason || has_effect) {
        note_poor_run(spot);
        if (operations < LEAST_OPERATIONS || (spot->state && spot->state->count))
            return;
        if (has_effect)
            compile_report(run->at, "not recorded: it %s %s", after->last_effect.verb,
                           after->last_effect.object);
        else
            compile_report(run->at, "not recorded: %s", reason);
        return;
    }
    HotState *state = state_of(spot, run->machine);
    uint64_t replayed = after->replayed - before->replayed;
    uint64_t cost = (operations + replayed) * TIME_TO_RECORD;
    spot->poor_runs = 0;
    state->good_runs++;

    /* Recording would save nothing of what is replayed already. */
    uint64_t own_time = time - (claimed_time - claimed_before);
    state->good_time += own_time * operations / (operations + replayed / REPLAYED_FOR_ONE);
    if ((state->recordings_made == 0 || state->has_failed_guard) && !after->outermost_reverse)
        claimed_time = claimed_before + time;
    state->wait = state->wait > cost ? state->wait : cost;
}

static Value run_hot(HotSpot *spot, const HotRun *run) {
    HotState *state = compile_mode() == COMPILE_ALWAYS ? state_of(spot, run->machine) : spot->state;
    if (state && state->unscheduled)
        finish_recording(state, run);
    Value result = state ? replay(state, run) : ABSENT;
    if (is_absent(result) && state && is_due(state))
        result = record_and_replay(state, run);
    if (!is_absent(result)) {
        spot->poor_runs = 0;
        return result;
    }
    if (state && state->attempts == MOST_ATTEMPTS) {
        note_poor_run(spot);
        return run_plainly(run);
    }
    if (state && state->debt > MOST_DEBT) {
        compile_report(run->at, "not replayed: its shapes, values or branches keep changing");
        leave_alone(spot);
        return run_plainly(run);
    }
    TransformState before = runtime()->transforms;
    uint64_t start = clock_nanoseconds(), claimed_before = claimed_time;
    result = run_plainly(run);
    Mark mark = temporaries_mark();
    bool returns = run->frame && is_jump(result) && result.i64 == JUMP_RETURN;
    Value held = value_temporary(returns ? run->frame->result : result); /* judging may fail */
    judge(spot, run, &before, clock_nanoseconds() - start, claimed_before);
    value_claim(mark, held);
    return result;
}

Value hot_body_run(HotSpot *spot, const HotBody *body, Frame *frame) {
    if (recorder())
        return run(body->code, frame);
    if (frame->closure && frame->view != frame->closure->view) {
        note_poor_run(spot);
        return run(body->code, frame);
    }
    return run_hot(
        spot,
        &(HotRun){.machine = frame->machine,
                  .at = body->at,
                  .identity = frame->view,
                  .head = frame->closure ? object_value(KIND_CLOSURE, frame->closure) : ABSENT,
                  .values = frame->slots,
                  .count = frame->slots_in_use,
                  .frame = frame,
                  .body = body});
}

/* The twill function beneath all the transforms, or NULL. */
static Function *function_beneath(Value captured) {
    Value f = captured.list->items[0];
    while (f.kind == KIND_BUILTIN && f.native->captured.kind == KIND_LIST)
        f = f.native->captured.list->items[0];
    return f.kind == KIND_CLOSURE ? f.closure->function : NULL;
}

Value hot_transform_run(const Args *args, BuiltinFn *function) {
    Function *beneath = function_beneath(args->captured);
    HotSpot *spot = beneath ? &beneath->transformed : NULL;
    /* A host's call has no place in the source, so the function's stands for it. */
    const Span *at = context.at || !beneath || !beneath->body ? context.at : &beneath->body->span;
    if (!spot || spot->is_cold || !may_record() || recorder() || args->named_count || !at ||
        !(args->builtin->traits & RECORDABLE))
        return function(args);
    return value_temporary(run_hot(spot, &(HotRun){.machine = args->machine,
                                                   .at = at,
                                                   .identity = args->builtin,
                                                   .head = args->captured,
                                                   .values = (Value *)args->values,
                                                   .count = args->count,
                                                   .args = args,
                                                   .function = function}));
}

bool may_record(void) {
    return compile_mode() != COMPILE_NEVER && !nan_trap_state()->is_set;
}
