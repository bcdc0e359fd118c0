/* gemm_cut.h: the cost model that decides how many threads a product gets. */
#ifndef TWILL_CPU_GEMM_CUT_H
#define TWILL_CPU_GEMM_CUT_H

#include "kernel/element.h"

/* Work is counted in bytes of reals multiplied, so that a unit takes as long in f32 as in f64. */
enum {
    SHARED_WORK = 1 << 20, /* the least work that is worth another thread */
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
