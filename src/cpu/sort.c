/* sort.c: a stable, recursive bucket sort. Each pass distributes a run among about as many buckets
 * as it has entries, or as the cache allows. Large buckets are then sorted in the same way, and the
 * rest by insertion. A pass takes one of two paths:
 *
 *   by value  buckets of equal width in value, which suit most data
 *   by key    after a pass that left a run crowded: buckets of equal width in key, as in an MSD
 *             radix sort, which always narrows the keys by several bits */
#include "cpu/sort.h"

#include "base/memory.h"
#include "base/pool.h"

enum {
    FEW = 32, /* a run of at most this many entries is sorted by insertion */
    MOST_BUCKETS = 2048,
    CROWDED = 8, /* a bucket is crowded if it holds over 1 / CROWDED of its run */
    ENTRY_COST = 8,
};

/* A run that a pass distributes from one array into the other. Places [begin, end) end up sorted in
 * `result`, which is one of the two arrays. */
typedef struct {
    SortEntry *from, *to, *result;
    size_t count, begin, end;
    bool by_value;
} SortRun;

typedef struct {
    size_t count;
    uint64_t least_key;
    int shift;
    double least_value, scale;
} Buckets;

typedef struct {
    SortRun run;
    size_t first;                     /* the first bucket that holds a wanted place */
    uint32_t start[MOST_BUCKETS + 2]; /* where each bucket starts, after distribution */
} BucketPass;

static void sort_run(SortRun run);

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

/* The count of buckets is 1 if all the keys are equal. The scale is 0 if the pass must go by
 * key. */
static Buckets buckets_for(const SortRun *run) {
    uint64_t least = UINT64_MAX, greatest = 0;
    for (size_t i = 0; i < run->count; i++) {
        uint64_t key = run->from[i].key;
        least = key < least ? key : least;
        greatest = key > greatest ? key : greatest;
    }
    if (least == greatest)
        return (Buckets){.count = 1};
    Buckets buckets = {.count = min_size(2 * run->count, MOST_BUCKETS),
                       .least_key = least,
                       .least_value = key_value(least)};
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

/* A counting sort by bucket. It moves only the buckets that hold a wanted place, and returns how
 * many those are. */
ALWAYS_INLINE size_t distribute(BucketPass *pass, Buckets buckets, bool by_value) {
    SortRun run = pass->run;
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

/* Neighbouring small buckets share one insertion sort, in which no entry leaves its bucket. */
static void sort_buckets(void *job, size_t begin, size_t end) {
    const BucketPass *pass = job;
    const SortRun *run = &pass->run;
    const uint32_t *start = pass->start + pass->first;
    size_t done = start[begin];
    for (size_t bucket = begin; bucket < end; bucket++) {
        size_t at = start[bucket], count = start[bucket + 1] - at;
        if (count <= FEW)
            continue;
        insertion_sort(run->result + done, run->to + done, at - done);
        sort_run((SortRun){.from = run->to + at,
                           .to = run->from + at,
                           .result = run->result + at,
                           .count = count,
                           .begin = run->begin - min_size(run->begin, at),
                           .end = run->end - at,
                           .by_value = !run->by_value || count <= run->count / CROWDED});
        done = at + count;
    }
    insertion_sort(run->result + done, run->to + done, start[end] - done);
}

static void sort_run(SortRun run) {
    Buckets buckets = buckets_for(&run);
    if (buckets.count == 1) {
        memmove(run.result, run.from, run.count * sizeof(SortEntry));
        return;
    }
    BucketPass pass;
    pass.run = run;
    pass.run.by_value = buckets.scale > 0;
    size_t wanted =
        pass.run.by_value ? distribute(&pass, buckets, true) : distribute(&pass, buckets, false);
    pool_for(sort_buckets, &pass, wanted, ENTRY_COST * run.count / buckets.count);
}

void sort_entries(SortEntry *entries, SortEntry *spare, size_t count, size_t begin, size_t end) {
    if (count <= FEW)
        insertion_sort(entries, entries, count);
    else
        sort_run((SortRun){.from = entries,
                           .to = spare,
                           .result = entries,
                           .count = count,
                           .begin = begin,
                           .end = end,
                           .by_value = true});
}
