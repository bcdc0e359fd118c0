/* A bucket sort. Each pass deals a run out among about as many buckets as it has entries, or as the
 * cache allows, and then sorts the large buckets in the same way and the rest by insertion.
 *
 * Buckets of equal width in value suit most data. Where they leave a run crowded, the next pass
 * takes buckets of equal width in key, which always narrows the keys by several bits. */
#include "cpu/sort.h"

#include "base/memory.h"
#include "base/pool.h"

enum {
    FEW = 32, /* entries, that are sorted by insertion */
    MOST_BUCKETS = 2048,
    CROWDED = 8, /* a bucket with more than one part in this many of its run */
    ENTRY_COST = 8,
};

/* Entries on their way from one array to the other. They end up sorted in `result`, which is one
 * of the two, as far as places [begin, end) go. */
typedef struct {
    SortEntry *from, *to, *result;
    size_t count, begin, end;
    bool by_value;
} Run;

typedef struct {
    size_t count;
    uint64_t least_key;
    int shift;
    double least_value, scale;
} Buckets;

typedef struct {
    Run run;
    size_t first;                     /* the first bucket that holds a wanted place */
    uint32_t start[MOST_BUCKETS + 2]; /* where each starts, once the run is dealt out */
} Pass;

static void sort_run(Run run);

static double key_value(uint64_t key) {
    uint64_t bits = key ^ (~(uint64_t)((int64_t)key >> 63) | (uint64_t)INT64_MIN);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* out may be the same as entries. */
static void insertion_sort(SortEntry *out, const SortEntry *entries, size_t count) {
    for (size_t i = 0; i < count; i++) {
        SortEntry entry = entries[i];
        size_t hole = i;
        for (; hole > 0 && out[hole - 1].key > entry.key; hole--)
            out[hole] = out[hole - 1];
        out[hole] = entry;
    }
}

/* Their count is 1 if all the keys are equal, and their scale is 0 if values cannot be used. */
static Buckets buckets_for(const Run *run) {
    uint64_t least = UINT64_MAX, greatest = 0;
    for (size_t i = 0; i < run->count; i++) {
        uint64_t key = run->from[i].key;
        least = key < least ? key : least;
        greatest = key > greatest ? key : greatest;
    }
    if (least == greatest)
        return (Buckets){.count = 1};
    Buckets buckets = {min_size(2 * run->count, MOST_BUCKETS), least, 0, key_value(least), 0};
    while ((greatest - least) >> buckets.shift >= buckets.count)
        buckets.shift++;
    double scale = (double)(buckets.count - 1) / (key_value(greatest) - buckets.least_value);
    buckets.scale = run->by_value && isfinite(scale) ? scale : 0;
    return buckets;
}

ALWAYS_INLINE size_t bucket_of(Buckets buckets, uint64_t key, bool by_value) {
    if (by_value)
        return (size_t)(int32_t)((key_value(key) - buckets.least_value) * buckets.scale);
    return (key - buckets.least_key) >> buckets.shift;
}

/* Deals out only the buckets that hold a wanted place, and returns how many they are. */
ALWAYS_INLINE size_t deal(Pass *pass, Buckets buckets, bool by_value) {
    Run run = pass->run;
    uint32_t *next = memset(pass->start, 0, (buckets.count + 2) * sizeof *next);
    for (size_t i = 0; i < run.count; i++)
        next[bucket_of(buckets, run.from[i].key, by_value) + 2]++;
    next++;
    for (uint32_t bucket = 0, total = 0; bucket <= buckets.count; bucket++)
        next[bucket] = total += next[bucket];

    size_t first = 0, end = buckets.count;
    while (next[first + 1] <= run.begin)
        first++;
    while (next[end - 1] >= run.end)
        end--;
    pass->first = first;
    pass->start[first] = next[first];
    for (size_t i = 0; i < run.count; i++) {
        size_t bucket = bucket_of(buckets, run.from[i].key, by_value);
        if (bucket - first < end - first) {
            SortEntry *to = run.to + next[bucket]++;
            __builtin_prefetch(to + CACHE_LINE / sizeof *to, 1);
            *to = run.from[i];
        }
    }
    return end - first;
}

/* Small buckets that lie side by side take one insertion sort, in which none moves far. */
static void sort_buckets(void *job, size_t begin, size_t end) {
    const Pass *pass = job;
    const Run *run = &pass->run;
    const uint32_t *start = pass->start + pass->first;
    size_t done = start[begin];
    for (size_t bucket = begin; bucket < end; bucket++) {
        size_t at = start[bucket], count = start[bucket + 1] - at;
        if (count <= FEW)
            continue;
        insertion_sort(run->result + done, run->to + done, at - done);
        sort_run((Run){run->to + at, run->from + at, run->result + at, count,
                       run->begin - min_size(run->begin, at), run->end - at,
                       .by_value = !run->by_value || count <= run->count / CROWDED});
        done = at + count;
    }
    insertion_sort(run->result + done, run->to + done, start[end] - done);
}

static void sort_run(Run run) {
    Buckets buckets = buckets_for(&run);
    if (buckets.count == 1) {
        memmove(run.result, run.from, run.count * sizeof(SortEntry));
        return;
    }
    Pass pass;
    pass.run = run;
    pass.run.by_value = buckets.scale > 0;
    size_t dealt = pass.run.by_value ? deal(&pass, buckets, true) : deal(&pass, buckets, false);
    pool_for(sort_buckets, &pass, dealt, ENTRY_COST * run.count / buckets.count);
}

void sort_entries(SortEntry *entries, SortEntry *spare, size_t count, size_t begin, size_t end) {
    if (count <= FEW)
        insertion_sort(entries, entries, count);
    else
        sort_run((Run){entries, spare, entries, count, begin, end, .by_value = true});
}
