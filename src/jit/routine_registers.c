/* routine_registers.c: priority-based allocation over live intervals, after copy propagation and
 * the removal of dead code. The registers go first to what the innermost loops use most. */
#include "jit/routine_registers.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Virtual virtual;
    uint32_t first, last; /* positions */
    uint32_t reads, writes;
    uint64_t weight;
} Interval;

typedef struct {
    uint32_t first, last;
} LoopExtent;

typedef struct {
    Routine *routine;
    RoutineStep *steps;
    size_t count;
    Interval *intervals; /* by virtual register */
    LoopExtent *loops;   /* inner ones before those around them */
    size_t loop_count;
    uint8_t *depths; /* by step */
} Liveness;

static void *allocate(const Liveness *live, size_t count, size_t size) {
    return arena_alloc(live->routine->arena, memory_bytes(count, size));
}

static void join_prologue(Routine *routine) {
    RoutineSteps *all = &routine->prologue;
    for (size_t i = 0; i < routine->body.count; i++) {
        all->items = routine_grown(routine->arena, all->items, all->count, &all->capacity,
                                   sizeof *all->items);
        all->items[all->count++] = routine->body.items[i];
    }
    routine->body = *all;
    *all = (RoutineSteps){0};
}

/* A loop runs from a label to the last jump back to it. Only the steps up to the first such jump
 * count as inside it for their weight, so that a rare way round can follow the usual one. */
static void find_loops(Liveness *live) {
    uint32_t *bound_at = allocate(live, live->routine->label_count, sizeof *bound_at);
    bool *is_weighed = allocate(live, live->routine->label_count, sizeof *is_weighed);
    live->loops = allocate(live, live->count, sizeof *live->loops);
    live->depths = allocate(live, live->count, sizeof *live->depths);
    for (uint32_t i = 0; i < live->count; i++) {
        const RoutineStep *step = &live->steps[i];
        if (step->opcode == DO_LABEL)
            bound_at[step->label] = i;
        if (step->opcode < DO_JUMP || !bound_at[step->label])
            continue;
        uint32_t head = bound_at[step->label];
        live->loops[live->loop_count++] = (LoopExtent){.first = 2 * head, .last = 2 * i + 1};
        for (uint32_t inside = head; inside <= i && !is_weighed[step->label]; inside++)
            live->depths[inside]++;
        is_weighed[step->label] = true;
    }
}

static RoutineSnapshot *snapshot_of(const Liveness *live, const RoutineStep *step) {
    return step->opcode >= DO_JUMP ? live->routine->labels[step->label].snapshot : NULL;
}

/* On the stack, an invariant costs a load that nothing waits for. Any other value costs so much
 * more, since each use waits for the store before it. */
enum { DELAY = 4 };

static void touch(Liveness *live, Virtual virtual, uint32_t position, uint64_t weight,
                  bool writes) {
    Interval *interval = &live->intervals[virtual];
    if (interval->reads + interval->writes == 0)
        interval->first = position;
    interval->last = position;
    interval->weight += live->routine->virtuals[virtual].is_invariant ? weight : DELAY * weight;
    interval->reads += !writes;
    interval->writes += writes;
}

/* An exit reads its snapshot after the step has written its result. */
static void measure_step(Liveness *live, uint32_t i) {
    const RoutineStep *step = &live->steps[i];
    uint64_t weight = (uint64_t)1 << 3 * min_size(live->depths[i], 12);
    for (size_t k = 0; k < COUNT_OF(step->in); k++)
        touch(live, step->in[k], 2 * i, weight, false);
    touch(live, step->to, 2 * i + 1, weight, true);
    const RoutineSnapshot *snapshot = snapshot_of(live, step);
    for (size_t k = 0; snapshot && k < snapshot->count; k++)
        touch(live, snapshot->values[k], 2 * i + 1, 0, false);
    if (snapshot)
        touch(live, live->routine->argument, 2 * i + 1, 0, false);
}

/* What is live on entering a loop and is used inside it stays live to the loop's end. */
static void measure(Liveness *live) {
    for (Virtual v = 0; v < live->routine->virtual_count; v++)
        live->intervals[v] = (Interval){.virtual = v};
    for (uint32_t i = 0; i < live->count; i++)
        if (live->steps[i].opcode != DO_NOTHING)
            measure_step(live, i);
    for (const LoopExtent *loop = live->loops; loop < live->loops + live->loop_count; loop++) {
        for (Virtual v = 1; v < live->routine->virtual_count; v++) {
            Interval *each = &live->intervals[v];
            if (each->first < loop->first && each->last >= loop->first && each->last < loop->last)
                each->last = loop->last;
        }
    }
}

static bool is_written_during(const Liveness *live, Virtual virtual, const Interval *interval) {
    for (uint32_t position = interval->first; position <= interval->last; position += 2)
        if (live->steps[position / 2].to == virtual)
            return true;
    return false;
}

static void rename_all(Virtual *values, size_t count, const Virtual *originals) {
    for (size_t i = 0; i < count; i++)
        values[i] = originals[values[i]] ? originals[values[i]] : values[i];
}

/* A copy is needless if the original keeps its value for as long as the copy lives. */
static void propagate_copies(Liveness *live) {
    Virtual *originals = allocate(live, live->routine->virtual_count, sizeof *originals);
    for (RoutineStep *step = live->steps; step < live->steps + live->count; step++) {
        RoutineSnapshot *snapshot = snapshot_of(live, step);
        rename_all(step->in, COUNT_OF(step->in), originals);
        if (snapshot)
            rename_all(snapshot->values, snapshot->count, originals);
        const Interval *copy = &live->intervals[step->to];
        if (step->opcode == DO_MOVE && copy->writes == 1 &&
            !is_written_during(live, step->in[0], copy)) {
            originals[step->to] = step->in[0];
            *step = (RoutineStep){0};
        }
    }
}

static void remove_dead_steps(Liveness *live) {
    for (RoutineStep *step = live->steps + live->count; step-- > live->steps;) {
        if (step->opcode >= DO_STORE || live->intervals[step->to].reads > 0)
            continue;
        for (size_t k = 0; k < COUNT_OF(step->in); k++)
            live->intervals[step->in[k]].reads--;
        *step = (RoutineStep){0};
    }
}

/* A result that is only moved somewhere is computed there. */
static void fold_moves(Liveness *live) {
    for (RoutineStep *step = live->steps + 1; step < live->steps + live->count; step++) {
        RoutineStep *before = step - 1;
        const Interval *result = &live->intervals[before->to];
        bool is_plain = before->opcode != DO_NOTHING && before->opcode < DO_LABEL;
        if (step->opcode == DO_MOVE && is_plain && before->to == step->in[0] &&
            result->reads == 1 && result->writes == 1) {
            before->to = step->to;
            *step = (RoutineStep){0};
        }
    }
}

static uint64_t bits_in_word(const Interval *interval, size_t word) {
    uint64_t bits = UINT64_MAX;
    if (word == interval->first / 64)
        bits &= UINT64_MAX << interval->first % 64;
    if (word == interval->last / 64)
        bits &= UINT64_MAX >> (63 - interval->last % 64);
    return bits;
}

static bool try_home(const Liveness *live, uint64_t **busy, const Interval *interval) {
    if (!*busy)
        *busy = allocate(live, live->count / 32 + 1, sizeof **busy);
    for (size_t word = interval->first / 64; word <= interval->last / 64; word++)
        if ((*busy)[word] & bits_in_word(interval, word))
            return false;
    for (size_t word = interval->first / 64; word <= interval->last / 64; word++)
        (*busy)[word] |= bits_in_word(interval, word);
    return true;
}

/* The highest registers are tried first, since those are the ones that survive a call. */
static bool find_home(const Liveness *live, const ScalarTarget *target, const Interval *interval,
                      RoutineHomes *homes) {
    bool is_float = live->routine->virtuals[interval->virtual].is_float;
    size_t count = is_float ? target->float_count : target->general_count;
    size_t usable = count - (is_float ? FLOAT_SCRATCH : GENERAL_SCRATCH);
    for (size_t i = 0; i < usable + MOST_HOMES - count; i++) {
        size_t home = i < usable ? count - 1 - i : count + i - usable;
        if (try_home(live, &homes->busy[is_float][home], interval)) {
            homes->homes[interval->virtual] = (uint8_t)home;
            return true;
        }
    }
    return false;
}

static int by_weight(const void *left, const void *right) {
    const Interval *a = left, *b = right;
    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    return (a->virtual < b->virtual) - (a->virtual > b->virtual);
}

bool routine_allocate(Routine *routine, const ScalarTarget *target, RoutineHomes *homes) {
    static void (*const passes[])(Liveness *) = {propagate_copies, remove_dead_steps, fold_moves};
    join_prologue(routine);
    Liveness live = {
        .routine = routine, .steps = routine->body.items, .count = routine->body.count};
    live.intervals = allocate(&live, routine->virtual_count, sizeof *live.intervals);
    find_loops(&live);
    measure(&live);
    for (size_t i = 0; i < COUNT_OF(passes); i++) {
        passes[i](&live);
        measure(&live);
    }
    *homes = (RoutineHomes){.homes = allocate(&live, routine->virtual_count, 1)};
    qsort(live.intervals + 1, routine->virtual_count - 1, sizeof *live.intervals, by_weight);
    for (size_t i = 1; i < routine->virtual_count; i++)
        if (live.intervals[i].writes > 0 && !find_home(&live, target, &live.intervals[i], homes))
            return false;
    return true;
}
