/* power.h: pow, with C's special cases.
 *
 * The exponent of a lane alone chooses its formula: a square root, repeated multiplication, or
 * exp(p log(x)). Each errs by less than a quarter of an ulp before its last rounding, so a result
 * that can be represented is exact. */
#ifndef TWILL_KERNEL_MATH_POWER_H
#define TWILL_KERNEL_MATH_POWER_H

#include "kernel/math/exponential.h"
#include "kernel/math/logarithm.h"

#if REAL_BITS == 64

/* For |x| <= EXP_LIMIT. */
ALWAYS_INLINE Vec exp_of_pair(Pair x) {
    Whole k = nearest_whole(x.high, LOG2_E);
    Vec exact = vec_fma_by(k.value, -LN2[0], x.high);
    Pair rest = ordered_sum(exact, vec_fma_by(k.value, -LN2[1], x.low));
    Vec r = rest.high;
    Pair linear = ordered_sum(vec_broadcast(1), r);
    Vec low = vec_fma(rest.low, linear.high, linear.low);
    return scale_widely(linear.high + vec_fma(r * r, POLYNOMIAL(r, EXP_TERMS), low), k);
}

/* Applies C's special cases and the sign to y, which is |x|^p wherever x is finite and not zero and
 * p is a number. */
static Vec special_powers(Vec x, Vec p, Vec y) {
    Vec size = vec_abs(x);
    Mask extreme = (size == 0) | (size > REAL_MAX);
    y = vec_select(extreme, vec_keep((size > 1) ^ (p < 0), vec_broadcast(INFINITY)), y);

    Mask whole = vec_floor(p) == p;
    Mask odd = whole & (vec_floor(p / 2) != p / 2);
    y = vec_flip(y, vec_keep(odd, x));
    y = vec_replace(y, ((x < 0) & ~extreme & ~whole) | vec_is_nan(x) | vec_is_nan(p), NAN);
    return vec_replace(y, (x == 1) | (p == 0) | ((x == -1) & (vec_abs(p) > REAL_MAX)), 1);
}

static Vec general_power(Vec x, Vec p) {
    Pair exponent = pair_times(precise_log(vec_abs(x)), p);
    Mask in_range = vec_abs(exponent.high) <= EXP_LIMIT;
    Vec y = exp_of_pair((Pair){.high = vec_clamp(exponent.high, -EXP_LIMIT, EXP_LIMIT),
                               .low = vec_keep(in_range, exponent.low)});
    Mask usual = in_range & (x > 0) & (x <= REAL_MAX);
    return LIKELY(!mask_any(~usual)) ? y : special_powers(x, p, y);
}

#else

/* The f64 formula, rounded to f32. The back end that includes this header defines it. */
static Vec general_power(Vec x, Vec p);

#endif

enum { LARGEST_MULTIPLIED_POWER = 64 };

/* x^n for n >= 1, by squaring. */
ALWAYS_INLINE Pair multiplied_power(Vec x, unsigned n) {
    Pair y = pair_of(x);
    for (int bit = 30 - __builtin_clz(n); bit >= 0; bit--) {
        y = pair_multiply(y, y);
        if (n >> bit & 1)
            y = pair_times(y, x);
    }
    return y;
}

/* Repeated squaring is accurate only while the low parts of the product and of its reciprocal are
 * far from underflow. */
ALWAYS_INLINE Mask product_is_unusual(Vec product) {
    Real limit = BY_TYPE(0x1p100, 0x1p960);
    return ~((vec_abs(product) > 1 / limit) & (vec_abs(product) < limit));
}

ALWAYS_INLINE Pair cube_of(Vec x) {
    return pair_times(exact_product(x, x), x);
}

/* Rounds y, which is x^p by repeated squaring. Unusual lanes take the general formula. */
ALWAYS_INLINE Vec finish_product(Pair y, Vec x, Real p) {
    Vec rounded = vec_select(x == 0, y.high, pair_round(y));
    Mask unusual = product_is_unusual(y.high) & (x != 0);
    if (UNLIKELY(mask_any(unusual)))
        return vec_select(unusual, general_power(x, vec_broadcast(p)), rounded);
    return rounded;
}

static Vec vec_cube(Vec x) {
    return finish_product(cube_of(x), x, 3);
}

/* Whether the cube might be an unusual product. */
ALWAYS_INLINE Mask cube_is_unusual(Vec x) {
    Real limit = BY_TYPE(0x1p33, 0x1p319);
    return ~((vec_abs(x) > 1 / limit) & (vec_abs(x) < limit));
}

ALWAYS_INLINE VecBatch cube_usual(VecBatch x) {
    EACH(i) x.v[i] = pair_round(cube_of(x.v[i]));
    return x;
}

/* Unlike sqrt, pow takes -0 to +0 and -Inf to +Inf. */
ALWAYS_INLINE Vec vec_half_power(Vec x) {
    return vec_replace(vec_sqrt(x + 0), x < -REAL_MAX, INFINITY);
}

ALWAYS_INLINE Mask has_short_formula(Vec p) {
    return (p == 0.5F) | ((vec_floor(p) == p) & (vec_abs(p) <= (Real)LARGEST_MULTIPLIED_POWER));
}

static Vec short_power(Vec x, Real p) {
    if (p == 0.5F)
        return vec_half_power(x);
    int n = (int)p;
    switch (n) {
    case -1:
        return 1 / x;
    case 0:
        return vec_broadcast(1);
    case 1:
        return x;
    case 2:
        return x * x;
    case 3:
        return vec_cube(x);
    default: {
        Pair y = multiplied_power(x, n < 0 ? -n : n);
        return finish_product(n < 0 ? pair_reciprocal(y) : y, x, p);
    }
    }
}

static NO_INLINE Vec mixed_powers(Vec x, Vec p) {
    Vec y = general_power(x, p);
    Mask is_short = has_short_formula(p);
    for (int i = 0; i < WIDTH; i++) {
        if (mask_lane(is_short, i))
            LANE(y, i) = LANE(short_power(vec_broadcast(LANE(x, i)), LANE(p, i)), 0);
    }
    return y;
}

/* Worst error 1 ulp. */
static Vec vec_pow(Vec x, Vec p) {
    if (!mask_any(has_short_formula(p)))
        return general_power(x, p);
    return mask_any(p != LANE(p, 0)) ? mixed_powers(x, p) : short_power(x, LANE(p, 0));
}

#endif
