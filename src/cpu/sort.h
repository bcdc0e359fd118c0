/* sort.h: a stable sort of positions by their keys, on raw memory. */
#ifndef TWILL_CPU_SORT_H
#define TWILL_CPU_SORT_H

#include <math.h>
#include <string.h>

#include "base/common.h"

typedef struct {
    uint64_t key;
    int32_t position;
} SortEntry;

/* An integer that is ordered as the value is, with one key for both zeros and NaN above all. */
static inline uint64_t sort_key(double value) {
    if (isnan(value))
        return UINT64_MAX;
    value += 0.0;
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (uint64_t)(bits ^ ((bits >> 63) | INT64_MIN));
}

static inline uint64_t sort_key_of_i64(int64_t value) {
    return (uint64_t)(value ^ INT64_MIN);
}

/* A partial sort: puts in places [begin, end) the entries that a whole sort would, and leaves the
 * other places meaningless. begin < end <= count, and spare has room for count entries. A long sort
 * shares its work among the cores, unless it is itself a piece of pool work. */
void sort_entries(SortEntry *entries, SortEntry *spare, size_t count, size_t begin, size_t end);

#endif
