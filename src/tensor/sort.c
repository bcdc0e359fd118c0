#include "tensor/sort.h"

enum { FEW = 32, DIGIT_BITS = 8, BUCKETS = 1 << DIGIT_BITS };

/* Keeps the least `wanted` entries at the front, so most of a long run costs one comparison each.
 */
static void insertion_sort(SortEntry *entries, size_t count, size_t wanted) {
    for (size_t i = 1; i < count; i++) {
        SortEntry entry = entries[i];
        if (i >= wanted && entry.key >= entries[wanted - 1].key)
            continue;
        size_t hole = min_size(i, wanted - 1);
        for (; hole > 0 && entries[hole - 1].key > entry.key; hole--)
            entries[hole] = entries[hole - 1];
        entries[hole] = entry;
    }
}

/* A radix sort on the highest bits in which the keys differ, and then within each bucket that
 * holds a wanted place. */
void sort_entries(SortEntry *entries, SortEntry *spare, size_t count, size_t begin, size_t end) {
    if (min_size(count, end) <= FEW) {
        insertion_sort(entries, count, end);
        return;
    }
    uint64_t differing = 0;
    for (size_t i = 1; i < count; i++)
        differing |= entries[i].key ^ entries[0].key;
    if (differing == 0)
        return;
    int width = 64 - __builtin_clzll(differing);
    int shift = width > DIGIT_BITS ? width - DIGIT_BITS : 0;

    uint32_t next[BUCKETS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        next[(entries[i].key >> shift) % BUCKETS + 1]++;
    for (size_t bucket = 0; bucket < BUCKETS; bucket++)
        next[bucket + 1] += next[bucket];
    for (size_t i = 0; i < count; i++)
        spare[next[(entries[i].key >> shift) % BUCKETS]++] = entries[i];
    memcpy(entries, spare, count * sizeof(SortEntry));

    for (size_t bucket = 0, start = 0; bucket < BUCKETS && start < end; start = next[bucket++]) {
        if (next[bucket] > max_size(start + 1, begin))
            sort_entries(entries + start, spare, next[bucket] - start,
                         begin - min_size(begin, start), end - start);
    }
}
