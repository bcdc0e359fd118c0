/* pair.h: double-double arithmetic, at about twice a Real's precision.
 *
 * A Pair stands for high + low, where low is within a few ulp of high. An infinite part makes
 * the result NaN, so callers must handle overflow. */
#ifndef TWILL_KERNEL_MATH_PAIR_H
#define TWILL_KERNEL_MATH_PAIR_H

#include "kernel/math/lanes.h"

typedef struct {
    Vec high, low;
} Pair;

ALWAYS_INLINE Pair pair_of(Vec x) {
    return (Pair){.high = x, .low = vec_broadcast(0)};
}

ALWAYS_INLINE Pair pair_constant(CONSTANT Real *parts) {
    return (Pair){.high = vec_broadcast(parts[0]), .low = vec_broadcast(parts[1])};
}

ALWAYS_INLINE Vec pair_round(Pair x) {
    return x.high + x.low;
}

ALWAYS_INLINE Pair pair_select(Mask mask, Pair yes, Pair no) {
    return (Pair){.high = vec_select(mask, yes.high, no.high),
                  .low = vec_select(mask, yes.low, no.low)};
}

/* Fast2Sum. It is exact provided that `large` is zero or no smaller in size than `small`. */
ALWAYS_INLINE Pair ordered_sum(Vec large, Vec small) {
    Vec sum = large + small;
    return (Pair){.high = sum, .low = (large - sum) + small};
}

/* 2Sum, which is exact for operands of any size. */
ALWAYS_INLINE Pair exact_sum(Vec a, Vec b) {
    Vec sum = a + b;
    Vec from_b = sum - a;
    return (Pair){.high = sum, .low = (a - (sum - from_b)) + (b - from_b)};
}

ALWAYS_INLINE Pair exact_product(Vec a, Vec b) {
    Vec product = a * b;
    return (Pair){.high = product, .low = vec_fma(a, b, -product)};
}

ALWAYS_INLINE Pair pair_negate(Pair x) {
    return (Pair){.high = -x.high, .low = -x.low};
}

static inline Pair pair_add(Pair a, Pair b) {
    Pair sum = exact_sum(a.high, b.high);
    return ordered_sum(sum.high, sum.low + (a.low + b.low));
}

static inline Pair pair_subtract(Pair a, Pair b) {
    return pair_add(a, pair_negate(b));
}

ALWAYS_INLINE Pair pair_times(Pair a, Vec b) {
    Pair product = exact_product(a.high, b);
    return (Pair){.high = product.high, .low = vec_fma(a.low, b, product.low)};
}

ALWAYS_INLINE Pair pair_multiply(Pair a, Pair b) {
    Pair product = pair_times(a, b.high);
    return (Pair){.high = product.high, .low = vec_fma(a.high, b.low, product.low)};
}

ALWAYS_INLINE Pair pair_reciprocal(Pair x) {
    Vec guess = 1 / x.high;
    Vec shortfall = vec_fma(-guess, x.low, vec_fma(-guess, x.high, vec_broadcast(1)));
    return (Pair){.high = guess, .low = guess * shortfall};
}

#endif
