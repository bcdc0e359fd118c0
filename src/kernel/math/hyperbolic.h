/* hyperbolic.h: sinh, cosh and the inverse hyperbolic functions, from expm1 and log1p.
 *
 * Each formula adds only positive terms. Worst error 3 ulp, for all of them. */
#ifndef TWILL_KERNEL_MATH_HYPERBOLIC_H
#define TWILL_KERNEL_MATH_HYPERBOLIC_H

#include "kernel/math/exponential.h"
#include "kernel/math/logarithm.h"

/* Beyond this, x^2 + 1 and x^2 - 1 round to x^2. */
#define SQUARE_SWAMPS_ONE BY_TYPE(0x1p13, 0x1p27)

/* Replaces y with exp(size) / 2 where exp(-size) adds nothing. The half goes into the exponent,
 * since exp(size) overflows sooner. */
static Vec or_half_exp(Vec y, Vec size) {
    Mask large = size > EXP_SWAMPS_ONE;
    if (LIKELY(!mask_any(large)))
        return y;
    size = vec_min(vec_broadcast(EXP_LIMIT), size);
    Whole k = nearest_whole(size, LOG2_E), one_less = {.value = k.value - 1, .bits = k.bits - 1};
    return vec_select(large, scale_widely(ALONE(exp_near_zero, exp_rest(size, k)), one_less), y);
}

static Vec vec_sinh(Vec x) {
    Vec size = vec_abs(x), e = expm1_of_modest(vec_min(vec_broadcast(EXP_SWAMPS_ONE), size));
    return vec_flip(or_half_exp((e + e / (e + 1)) / 2, size), x);
}

static Vec vec_cosh(Vec x) {
    Vec size = vec_abs(x), e = vec_exp(vec_min(vec_broadcast(EXP_SWAMPS_ONE), size));
    return or_half_exp((e + 1 / e) / 2, size);
}

/* Replaces y with log(2 x) where x is large, so that no square overflows. */
static Vec or_log_of_twice(Vec y, Vec x) {
    Mask large = x > SQUARE_SWAMPS_ONE;
    return UNLIKELY(mask_any(large)) ? vec_select(large, vec_log(x) + LN2[0], y) : y;
}

static Vec vec_asinh(Vec x) {
    Vec size = vec_abs(x), root = vec_sqrt(vec_fma(x, x, vec_broadcast(1)));
    Vec y = vec_log1p(vec_fma(size, size / (1 + root), size));
    return vec_flip(or_log_of_twice(y, size), x);
}

static Vec vec_acosh(Vec x) {
    Vec y = vec_log1p((x - 1) + vec_sqrt(vec_fma(x, x, vec_broadcast(-1))));
    return vec_replace(or_log_of_twice(y, x), x < 1, NAN);
}

/* 2 |x| / (1 - |x|) is split, so that near 0 its leading term is exact. */
static Vec vec_atanh(Vec x) {
    Vec size = vec_abs(x), twice = size + size;
    Vec y = vec_log1p(vec_fma(twice, size / (1 - size), twice)) / 2;
    return vec_replace(vec_flip(y, x), size > 1, NAN);
}

#endif
