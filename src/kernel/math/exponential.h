/* exponential.h: exp and the functions built on it.
 *
 * Each reduces its argument to x = k log(2) + r, evaluates a polynomial in the small r, and scales
 * by 2^k through the exponent's bits. NAME_usual is the fast path, which holds where
 * NAME_is_unusual is false; vec_NAME holds everywhere. */
#ifndef TWILL_KERNEL_MATH_EXPONENTIAL_H
#define TWILL_KERNEL_MATH_EXPONENTIAL_H

#include "kernel/math/batch.h"
#include "kernel/math/coefficients.h"

/* Up to EXP_NORMAL_LIMIT in size, exp is a normal number. Beyond EXP_LIMIT it is 0 or infinite. */
#define EXP_NORMAL_LIMIT BY_TYPE(87, 708)
#define EXP_LIMIT BY_TYPE(105, 746)

/* Beyond this, exp(x) - 1 rounds to exp(x). */
#define EXP_SWAMPS_ONE BY_TYPE(20, 40)

/* Cody-Waite reduction: r = x - k log(2), with log(2) in two parts. The first step is exact. */
ALWAYS_INLINE Vec exp_rest(Vec x, Whole k) {
    return vec_fma_by(k.value, -LN2[1], vec_fma_by(k.value, -LN2[0], x));
}

ALWAYS_INLINE VecBatch exp_near_zero(VecBatch r) {
    return batch_step(batch_step(BATCH_POLYNOMIAL(r, EXP_TERMS), r, 1), r, 1);
}

/* x * 2^k for an x near 1. 2^k may be out of range, so it is applied in two halves, and only the
 * second can overflow or round. */
ALWAYS_INLINE Vec scale_widely(Vec x, Whole k) {
    Whole half = nearest_whole(k.value, 0.5F);
    Whole other_half = {.value = k.value - half.value, .bits = k.bits - half.bits};
    return scale_normal(x, half) * power_of_two(other_half);
}

ALWAYS_INLINE Mask exp_is_unusual(Vec x) {
    return ~(vec_abs(x) <= EXP_NORMAL_LIMIT);
}

ALWAYS_INLINE VecBatch exp_usual(VecBatch x) {
    Whole k[BATCH];
    EACH(i) k[i] = nearest_whole(x.v[i], LOG2_E);
    EACH(i) x.v[i] = exp_rest(x.v[i], k[i]);
    VecBatch y = exp_near_zero(x);
    EACH(i) y.v[i] = scale_normal(y.v[i], k[i]);
    return y;
}

/* Worst error 1 ulp. */
static Vec vec_exp(Vec x) {
    if (LIKELY(!mask_any(exp_is_unusual(x))))
        return ALONE(exp_usual, x);

    /* Masked logits bring many huge negative arguments. Their lanes skip the formula, because some
     * processors are slow to underflow. */
    Mask vanishes = x < -EXP_LIMIT;
    if (!mask_any(~vanishes))
        return vec_broadcast(0);
    Vec bounded = vec_min(vec_broadcast(EXP_LIMIT), vec_keep(~vanishes, x));
    Whole k = nearest_whole(bounded, LOG2_E);
    Vec y = scale_widely(ALONE(exp_near_zero, exp_rest(bounded, k)), k);
    return vec_select(vec_is_nan(x), x, vec_keep(~vanishes, y));
}

/* 2^k expm1(r) + (2^k - 1). A zero keeps its sign. */
ALWAYS_INLINE Vec expm1_of_modest(Vec x) {
    Whole k = nearest_whole(x, LOG2_E);
    Vec r = exp_rest(x, k), scale = power_of_two(k);
    Vec near_zero = vec_fma(r * r, POLYNOMIAL(r, EXPM1_TERMS), r);
    return vec_select(x == 0, x, vec_fma(scale, near_zero, scale - 1));
}

/* Worst error 3 ulp. */
static Vec vec_expm1(Vec x) {
    Vec y = expm1_of_modest(vec_clamp(x, -EXP_SWAMPS_ONE, EXP_SWAMPS_ONE));
    Mask large = x > EXP_SWAMPS_ONE;
    return UNLIKELY(mask_any(large)) ? vec_select(large, vec_exp(x), y) : y;
}

/* With |x| = k log(2) / 2 + r, the addition formula combines tanh(r) with (2^k - 1) / (2^k + 1).
 * The low part of log(2) is left out: its error in r grows with k, but the slope of tanh shrinks
 * faster. Worst error 3 ulp. */
ALWAYS_INLINE VecBatch batch_tanh(VecBatch x) {
    Whole k[BATCH];
    VecBatch r;
    EACH(i) r.v[i] = vec_min(vec_broadcast(EXP_SWAMPS_ONE / 2), vec_abs(x.v[i]));
    EACH(i) k[i] = nearest_whole(r.v[i], 2 * LOG2_E);
    EACH(i) r.v[i] = vec_fma_by(k[i].value, -LN2[0] / 2, r.v[i]);
    VecBatch z = batch_square(r), t = BATCH_POLYNOMIAL(z, TANH_TERMS);
    EACH(i) t.v[i] = vec_fma(z.v[i] * r.v[i], t.v[i], r.v[i]);
    EACH(i) {
        Vec below = power_of_two(k[i]) - 1, above = power_of_two(k[i]) + 1;
        Vec y = vec_fma(above, t.v[i], below) / vec_fma(below, t.v[i], above);
        x.v[i] = vec_flip(y, x.v[i]);
    }
    return x;
}

static Vec vec_tanh(Vec x) {
    return ALONE(batch_tanh, x);
}

ALWAYS_INLINE VecBatch sigmoid_usual(VecBatch x) {
    EACH(i) x.v[i] = -x.v[i];
    VecBatch y = exp_usual(x);
    EACH(i) y.v[i] = 1 / (1 + y.v[i]);
    return y;
}

/* For a very negative x, where exp(-x) would overflow, sigmoid(x) is exp(x). Worst error 3 ulp. */
static Vec vec_sigmoid(Vec x) {
    if (LIKELY(!mask_any(exp_is_unusual(x))))
        return ALONE(sigmoid_usual, x);
    Vec y = ALONE(sigmoid_usual, vec_clamp(x, -EXP_NORMAL_LIMIT, EXP_NORMAL_LIMIT));
    return vec_select(x >= -EXP_NORMAL_LIMIT, y, vec_exp(x));
}

/* Worst error 3 ulp. */
ALWAYS_INLINE VecBatch batch_erf(VecBatch x) {
    VecBatch size, beyond_one;
    EACH(i) size.v[i] = vec_min(vec_broadcast(BY_TYPE(4, 6)), vec_abs(x.v[i]));
    EACH(i) beyond_one.v[i] = size.v[i] - 1;
    VecBatch complement = exp_usual(BATCH_POLYNOMIAL(beyond_one, ERF_BEYOND_ONE_TERMS));
    VecBatch excess = BATCH_POLYNOMIAL(batch_square(size), ERF_TERMS);
    EACH(i) {
        Vec inner = vec_fma(size.v[i], excess.v[i], size.v[i]);
        x.v[i] = vec_flip(vec_select(size.v[i] >= 1, 1 - complement.v[i], inner), x.v[i]);
    }
    return x;
}

static Vec vec_erf(Vec x) {
    return ALONE(batch_erf, x);
}

#endif
