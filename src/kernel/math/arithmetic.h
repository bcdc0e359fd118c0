/* arithmetic.h: the elementwise formulas that are exact or correctly rounded at each step.
 *
 * vec_NAME is the formula of MAP_NAME, which kernel.h defines. */
#ifndef TWILL_KERNEL_MATH_ARITHMETIC_H
#define TWILL_KERNEL_MATH_ARITHMETIC_H

#include "kernel/math/lanes.h"

ALWAYS_INLINE Vec one_where(Mask mask) {
    return vec_keep(mask, vec_broadcast(1));
}

ALWAYS_INLINE Vec vec_neg(Vec a) {
    return -a;
}

ALWAYS_INLINE Vec vec_square(Vec a) {
    return a * a;
}

/* Rounded once, so it keeps its digits near 1 and -1. */
ALWAYS_INLINE Vec vec_one_less_square(Vec x) {
    return vec_fma(-x, x, vec_broadcast(1));
}

ALWAYS_INLINE Vec vec_relu(Vec a) {
    return vec_keep(~(a <= 0), a);
}

ALWAYS_INLINE Vec vec_sign(Vec a) {
    return vec_select(vec_is_nan(a), a, one_where(a > 0) - one_where(a < 0));
}

ALWAYS_INLINE Vec vec_isnan(Vec a) {
    return one_where(vec_is_nan(a));
}

ALWAYS_INLINE Vec vec_ceil(Vec a) {
    return -vec_floor(-a);
}

/* Adds the float just below 1/2 and truncates. Adding 1/2 itself would round that float up to 1. */
ALWAYS_INLINE Vec vec_round(Vec a) {
    Vec nearly_half = vec_broadcast(BY_TYPE(0x1.fffffep-2, 0x1.fffffffffffffp-2));
    return vec_trunc(a + vec_flip(nearly_half, a));
}

ALWAYS_INLINE Vec vec_add(Vec a, Vec b) {
    return a + b;
}

ALWAYS_INLINE Vec vec_sub(Vec a, Vec b) {
    return a - b;
}

ALWAYS_INLINE Vec vec_mul(Vec a, Vec b) {
    return a * b;
}

ALWAYS_INLINE Vec vec_div(Vec a, Vec b) {
    return a / b;
}

/* fmod is exact in every C library, and has the sign of a. */
static inline Real remainder_by_fmod(Real a, Real b) {
    Real r = (Real)fmod(a, b);
    return r != 0 && (r < 0) != (b < 0) ? r + b : r;
}

/* The fused step rounds only once, so it is right if the quotient is, and then it falls between 0
 * and b. A quotient that was rounded across a whole number leaves it outside. */
ALWAYS_INLINE Vec vec_mod(Vec a, Vec b) {
    Vec r = vec_fma(-vec_floor(a / b), b, a);
    Mask is_right = ((r >= 0) & (r < b)) | ((r <= 0) & (r > b));
    if (UNLIKELY(mask_any(~is_right)))
        for (int i = 0; i < WIDTH; i++)
            if (!mask_lane(is_right, i))
                LANE(r, i) = remainder_by_fmod(LANE(a, i), LANE(b, i));
    return vec_keep(r != 0, r);
}

ALWAYS_INLINE Vec vec_quotient(Vec a, Vec b) {
    return vec_trunc(a / b);
}

ALWAYS_INLINE Vec vec_maximum(Vec a, Vec b) {
    return -vec_minimum(-a, -b);
}

ALWAYS_INLINE Vec vec_greater(Vec a, Vec b) {
    return one_where(a > b);
}

ALWAYS_INLINE Vec vec_greater_equal(Vec a, Vec b) {
    return one_where(a >= b);
}

ALWAYS_INLINE Vec vec_equal(Vec a, Vec b) {
    return one_where(a == b);
}

ALWAYS_INLINE Vec vec_gate(Vec a, Vec b) {
    return vec_keep(b > 0, a);
}

ALWAYS_INLINE Vec vec_scale(Vec a, Vec b) {
    return vec_keep(a != 0, a * b);
}

ALWAYS_INLINE Vec vec_scale_both(Vec a, Vec b) {
    return vec_keep(b != 0, vec_scale(a, b));
}

ALWAYS_INLINE Vec vec_where(Vec a, Vec b, Vec c) {
    return vec_select(a != 0, b, c);
}

ALWAYS_INLINE Vec vec_clip(Vec a, Vec b, Vec c) {
    return vec_minimum(vec_maximum(a, b), c);
}

#endif
