/* range.h: the arithmetic of cutting a length into runs. */
#ifndef TWILL_CPU_RANGE_H
#define TWILL_CPU_RANGE_H

#include "base/common.h"

typedef struct {
    size_t begin, count;
} Range;

static inline Range range_from(size_t begin, size_t most, size_t end) {
    return (Range){.begin = begin, .count = min_size(most, end - begin)};
}

/* The length that cuts total most evenly into runs of at most `most`, rounded up to a multiple. */
static inline size_t even_length(size_t total, size_t most, size_t multiple) {
    return total <= most ? total : round_up(ceil_div(total, ceil_div(total, most)), multiple);
}

/* Range number `index`, when total is divided into `cuts` ranges of whole units, as evenly as
 * possible. */
static inline Range even_cut(size_t index, size_t cuts, size_t total, size_t unit) {
    size_t units = ceil_div(total, unit), begin = units * index / cuts * unit;
    return range_from(begin, units * (index + 1) / cuts * unit - begin, total);
}

/* Removes and returns the lowest digit of a mixed-radix number. It turns a piece's number into its
 * index along each cut. */
static inline size_t take_digit(size_t *number, size_t base) {
    size_t digit = *number % base;
    *number /= base;
    return digit;
}

#endif
