/* gemm_cut.h: the arithmetic of cutting a product, for the caches and for the cores. */
#ifndef TWILL_GEMM_CUT_H
#define TWILL_GEMM_CUT_H

#include "kernel/element.h"

typedef struct {
    size_t begin, count;
} Range;

static inline Range range_from(size_t begin, size_t most, size_t end) {
    return (Range){begin, min_size(most, end - begin)};
}

/* The length that cuts total most evenly into runs of at most `most`, rounded up to a multiple. */
static inline size_t even_length(size_t total, size_t most, size_t multiple) {
    return total <= most ? total : round_up(ceil_div(total, ceil_div(total, most)), multiple);
}

/* One of `cuts` ranges, when total is dealt out in units as evenly as can be. */
static inline Range even_cut(size_t index, size_t cuts, size_t total, size_t unit) {
    size_t units = ceil_div(total, unit), begin = units * index / cuts * unit;
    return range_from(begin, units * (index + 1) / cuts * unit - begin, total);
}

/* Takes from the number of a piece its place among `base` cuts. */
static inline size_t take_digit(size_t *number, size_t base) {
    size_t digit = *number % base;
    *number /= base;
    return digit;
}

/* Work is counted in bytes of reals multiplied, so that a unit takes as long in f32 as in f64. */
enum {
    SHARED_WORK = 1 << 20, /* the least that repays another thread */
    READ_COST = 8,         /* reading an operand takes as long as using it this many times */
};

static inline size_t product_work(DType real, size_t m, size_t n, size_t k) {
    return (m + READ_COST) * (n + READ_COST) * (k + 1) * dtype_size(real);
}

static inline size_t worthwhile_pieces(size_t work, size_t most) {
    return max_size(min_size(work / SHARED_WORK, most), 1);
}

/* How many ways to cut each of `count` equal jobs, so that the threads finish together. */
static inline size_t cuts_to_balance(size_t count, size_t threads) {
    return count % threads == 0 ? 1 : min_size(threads, ceil_div(4 * threads, count));
}

#endif
