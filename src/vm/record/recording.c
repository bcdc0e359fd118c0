#include "vm/record/recording.h"

#include <alloca.h>
#include <string.h>

#include "base/compiling.h"
#include "transforms/record.h"
#include "value/list.h"
#include "vm/invoke.h"

/* Recording */

typedef struct {
    const HotRun *run;
    bool follows_indices;
    Recording *recording;
} Attempt;

static void destroy_recording(Object *object) {
    Recording *recording = (Recording *)object;
    readings_free(&recording->readings);
    release_if_any(recording->flow);
    release_if_any(recording->schedule);
    outcome_free(&recording->outcome);
    memory_free(recording, sizeof *recording);
}

static Recording *empty_recording(const HotRun *run) {
    static const Class recording_class = {.destroy = destroy_recording};
    Recording *recording = object_new(&recording_class, sizeof *recording);
    *recording = (Recording){.object = recording->object,
                             .readings = {.identity = run->identity,
                                          .value_count = run->count,
                                          .struct_epoch = run->machine->struct_epoch,
                                          .enum_epoch = run->machine->enum_epoch,
                                          .view = run->frame ? retain(run->frame->view) : NULL}};
    return temporary(recording);
}

/* The copy of the frame joins the chain first, so that a failure releases its slots. */
static void record_body(const HotRun *hot, Recording *recording) {
    const Frame *original = hot->frame;
    size_t size = frame_size(hot->count, original, hot->at);
    Frame *frame = memset(alloca(size), 0, size);
    *frame = (Frame){.machine = hot->machine,
                     .outer = hot->machine->frame,
                     .kind = FRAME_FILLING,
                     .slots_in_use = (uint32_t)hot->count,
                     .depth = original->depth,
                     .site = original->site};
    hot->machine->frame = frame;
    Mirror *mirror = mirror_new(hot, &recording->readings, frame->slots);
    frame->view = mirror_view(mirror, original->view);
    if (original->closure)
        frame->closure = retain(mirror->head.closure);
    else
        retain(frame->view);
    frame->kind = original->kind;
    Value result = value_temporary(run(hot->body->code, frame));
    bool returns = is_jump(result) && result.i64 == JUMP_RETURN;
    outcome_describe(&recording->outcome, mirror, result,
                     returns ? value_temporary(frame->result) : ABSENT);
    frame_end(frame);
}

static void record_transform(const HotRun *run, Recording *recording) {
    List *values = list_new(run->count);
    for (size_t i = 0; i < run->count; i++)
        list_push(values, ABSENT);
    Mirror *mirror = mirror_new(run, &recording->readings, values->items);
    Args args = *run->args;
    args.values = values->items;
    args.captured = mirror->head;

    /* Its levels end with its temporaries, and their wrappers then read as the recorder's. */
    Mark mark = temporaries_mark();
    Value result = value_keep(mark, run->function(&args));
    outcome_describe(&recording->outcome, mirror, result, ABSENT);
}

static void record(void *data) {
    Attempt *attempt = data;
    const HotRun *run = attempt->run;
    Recording *recording = empty_recording(run);
    recording->flow = retain(record_begin(attempt->follows_indices)->flow);
    (run->frame ? record_body : record_transform)(run, recording);
    attempt->recording = retain(recording);
}

static void schedule(void *data) {
    const Attempt *attempt = data;
    Recording *recording = attempt->recording;
    const Span *at = attempt->run->at;
    dataflow_count_uses(recording->flow);
    if (recording->readings.wrapping.pullback)
        pullback_finish(recording->readings.wrapping.pullback);
    FILE *file = runtime()->compiling.dump;
    if (file) {
        fprintf(file, "recorded at %s:%zu\n", at->source->name, span_position(at).line);
        dataflow_dump(recording->flow, file);
    }
    recording->schedule = retain(schedule_new(recording->flow));
    if (file)
        schedule_dump(recording->schedule, file);
    release(recording->flow);
    recording->flow = NULL;
    compile_report(at, "recorded, as %zu operations", recording->schedule->operation_count);
}

static void report_refusal(void *data, const char *message) {
    compile_report(((const Attempt *)data)->run->at, "not recorded: %s", message);
}

static bool succeeds(ProtectedFn *step, Attempt *attempt) {
    Mark mark = temporaries_mark();
    bool succeeded = machine_protect(attempt->run->machine, step, report_refusal, attempt);
    temporaries_cut(mark);
    return succeeded;
}

Recording *recording_new(const HotRun *run, bool follows_indices) {
    Attempt attempt = {.run = run, .follows_indices = follows_indices};
    return succeeds(record, &attempt) ? attempt.recording : NULL;
}

bool recording_schedule(Recording *recording, const HotRun *run) {
    return succeeds(schedule, &(Attempt){.run = run, .recording = recording});
}

/* Replaying */

typedef struct {
    Recording *recording;
    const HotRun *run;
    Value **places;
    Array **outputs;
    const Value *parts; /* NULL unless every guard has held */
} Replay;

/* False if a tensor is wrapped in another way than it was. */
static bool gather_inputs(const Replay *replay, Array **inputs) {
    Readings *readings = &replay->recording->readings;
    const uint32_t *slots = replay->recording->schedule->inputs.items;
    if (slots[0] != UNUSED_INPUT)
        inputs[0] = state_array(&runtime()->random);
    wrapping_begin_replay(&readings->wrapping);
    for (size_t id = 0; id < readings->all.count; id++) {
        const Reading *reading = &readings->all.items[id];
        bool is_input = reading->kind == KIND_NUMBER || reading->kind == KIND_TENSOR ||
                        reading->kind == KIND_GENERATOR;
        if (!is_input || reading->same_object != NO_READING)
            continue;
        if (is_wrapped_reading(reading)) {
            if (!wrapping_unwrap(&readings->wrapping, (uint32_t)reading->word,
                                 replay->places[id]->tensor->array, inputs))
                return false;
        } else if (slots[reading->word] != UNUSED_INPUT) {
            inputs[reading->word] = input_for(*replay->places[id]);
        }
    }
    return wrapping_is_in_order(&readings->wrapping);
}

/* The inputs without the wrappers of reverse mode. */
static Array **primals_of(const Schedule *schedule, Array *const *inputs) {
    Array **primals = scratch(schedule->inputs.count, sizeof(Array *));
    for (size_t i = 0; i < schedule->inputs.count; i++)
        if (schedule->inputs.items[i] != UNUSED_INPUT)
            primals[i] = inputs[i]->traced ? trace_live(inputs[i]->owner) : inputs[i];
    return primals;
}

static void try_replay(void *data) {
    Replay *replay = data;
    Schedule *schedule = replay->recording->schedule;
    Readings *readings = &replay->recording->readings;
    size_t input_count = schedule->inputs.count, output_count = schedule->outputs.count;
    void **room = scratch(readings->all.count + input_count + output_count, sizeof *room);
    Array **inputs = (Array **)room;
    replay->outputs = inputs + input_count;
    replay->places = (Value **)room + input_count + output_count;
    if (!readings_hold(readings, replay->run, replay->places) || !gather_inputs(replay, inputs))
        return;
    if (replay->run->machine->is_in_item &&
        !outcome_is_allowed(&replay->recording->outcome, readings, replay->places))
        return;
    schedule_run(schedule, readings->wrapping.pullback ? primals_of(schedule, inputs) : inputs,
                 replay->outputs);
    wrapping_rewrap(&readings->wrapping, inputs, replay->outputs);
    replay->parts = outcome_make(&replay->recording->outcome, replay->places, replay->outputs);
}

Value recording_replay(Recording *recording, const HotRun *run) {
    if (recording->outcome.draws && runtime()->transforms.innermost_batch)
        return ABSENT; /* each member needs numbers of its own */
    Mark mark = temporaries_mark();
    Replay replay = {.recording = recording, .run = run};
    const Span *at = context.at;
    if (!protect(try_replay, ignore_failure, &replay)) {
        schedule_abandon(recording->schedule);
        recording->has_failed_guard = true;
    }
    context.at = at;
    if (!replay.parts)
        return value_claim(mark, ABSENT);
    const Outcome *outcome = &recording->outcome;
    outcome_commit(outcome, &recording->readings, replay.places, replay.parts, replay.outputs);
    if (!is_absent(replay.parts[outcome->returned]))
        run->frame->result = value_retain(replay.parts[outcome->returned]);
    return value_claim(mark, replay.parts[outcome->result]);
}
