/* logarithm.h: log, log2, log10, log1p and logaddexp.
 *
 * With x = 2^k m and m within a factor sqrt(2) of 1, log(x) is k log(2) + log(m). */
#ifndef TWILL_KERNEL_MATH_LOGARITHM_H
#define TWILL_KERNEL_MATH_LOGARITHM_H

#include "kernel/math/exponential.h"
#include "kernel/math/pair.h"

/* Multiplying by this power of two makes every subnormal number normal. */
#define LIFT BY_TYPE(0x1p24, 0x1p53)
#define LIFT_EXPONENT BY_TYPE(24, 53)

typedef struct {
    Vec k, m;
} LogFactors;

/* Splits a positive normal x into 2^k m. The offset makes the exponent field step up at sqrt(2),
 * and not at 2. */
ALWAYS_INLINE LogFactors factor_normal(Vec x) {
    Bits least = vec_bits(vec_broadcast(SQRT_HALF));
    Bits offset = vec_bits(x) + (vec_bits(vec_broadcast(1)) - least);
    Bits fraction = offset & (((RealBits)1 << FRACTION_BITS) - 1);

    /* Converts the exponent field to a float, by placing it in the low bits of a number whose ulp
     * is 1. */
    Vec anchor = vec_broadcast(BY_TYPE(0x1p23, 0x1p52));
    Vec anchored = vec_from_bits(offset >> FRACTION_BITS | vec_bits(anchor));
    return (LogFactors){.k = anchored - (anchor + (Real)EXPONENT_BIAS),
                        .m = vec_from_bits(fraction + least)};
}

/* Likewise for any positive finite x. For any other x, m is still in range, so it can index a
 * table. */
ALWAYS_INLINE LogFactors factor(Vec x) {
    Mask subnormal = x < REAL_MIN;
    LogFactors factors = factor_normal(vec_select(subnormal, x * LIFT, x));
    factors.k -= vec_keep(subnormal, vec_broadcast(LIFT_EXPONENT));
    return factors;
}

/* k log(2) + log(1 + f). With s = f / (2 + f), the series of log(1 + f) starts at 2 s, which is f -
 * s f. So the leading term is the exact f, and the rounded s enters only a correction. */
ALWAYS_INLINE VecBatch batch_log_from_parts(VecBatch k, VecBatch f) {
    VecBatch s;
    EACH(i) s.v[i] = f.v[i] / (2 + f.v[i]);
    VecBatch z = batch_square(s), y = BATCH_POLYNOMIAL(z, LOG_TERMS);
    EACH(i) y.v[i] = vec_fma(z.v[i], y.v[i], -f.v[i]);
    EACH(i) y.v[i] = vec_fma(s.v[i], y.v[i], k.v[i] * LN2[1]);
    EACH(i) y.v[i] = vec_fma_by(k.v[i], LN2[0], f.v[i] + y.v[i]);
    return y;
}

ALWAYS_INLINE Mask log_is_unusual(Vec x) {
    return ~((x >= REAL_MIN) & (x <= REAL_MAX));
}

typedef enum { BASE_E, BASE_2, BASE_10 } LogBase;

/* In base 2 it is k + log(1 + f) / log(2), which is exactly k for a power of two. In base 10
 * the errors before the last rounding are too small to move a power of ten off its exponent. */
ALWAYS_INLINE VecBatch log_in_base(LogBase base, VecBatch k, VecBatch f) {
    if (base == BASE_E)
        return batch_log_from_parts(k, f);
    VecBatch y = batch_log_from_parts((VecBatch){0}, f);
    if (base == BASE_2) {
        EACH(i) y.v[i] = vec_fma_by(y.v[i], LOG2_E, k.v[i]);
        return y;
    }
    EACH(i) y.v[i] = vec_fma_by(y.v[i], LOG10_E, k.v[i] * LOG10_OF_2[1]);
    EACH(i) y.v[i] = vec_fma_by(k.v[i], LOG10_OF_2[0], y.v[i]);
    return y;
}

ALWAYS_INLINE VecBatch log_of_usual(LogBase base, VecBatch x) {
    VecBatch k, f;
    EACH(i) {
        LogFactors factors = factor_normal(x.v[i]);
        k.v[i] = factors.k;
        f.v[i] = factors.m - 1;
    }
    return log_in_base(base, k, f);
}

/* For any positive finite x, subnormal numbers included. */
ALWAYS_INLINE VecBatch log_of_positive(LogBase base, VecBatch x) {
    VecBatch k, f;
    EACH(i) {
        LogFactors factors = factor(x.v[i]);
        k.v[i] = factors.k;
        f.v[i] = factors.m - 1;
    }
    return log_in_base(base, k, f);
}

ALWAYS_INLINE Vec log_of_any(LogBase base, Vec x) {
    Vec y = log_of_positive(base, batch_of(x)).v[0];
    y = vec_select(x <= REAL_MAX, y, x);
    return vec_replace(vec_replace(y, x == 0, -INFINITY), x < 0, NAN);
}

ALWAYS_INLINE VecBatch log_usual(VecBatch x) {
    return log_of_usual(BASE_E, x);
}

/* Worst error 1 ulp. */
static Vec vec_log(Vec x) {
    return LIKELY(!mask_any(log_is_unusual(x))) ? ALONE(log_usual, x) : log_of_any(BASE_E, x);
}

ALWAYS_INLINE VecBatch log2_usual(VecBatch x) {
    return log_of_usual(BASE_2, x);
}

/* Worst error 2 ulp. */
static Vec vec_log2(Vec x) {
    return LIKELY(!mask_any(log_is_unusual(x))) ? ALONE(log2_usual, x) : log_of_any(BASE_2, x);
}

ALWAYS_INLINE VecBatch log10_usual(VecBatch x) {
    return log_of_usual(BASE_10, x);
}

/* Worst error 3 ulp. */
static Vec vec_log10(Vec x) {
    return LIKELY(!mask_any(log_is_unusual(x))) ? ALONE(log10_usual, x) : log_of_any(BASE_10, x);
}

ALWAYS_INLINE Mask log1p_is_unusual(Vec x) {
    return ~((x > -1) & (x < LIFT));
}

/* The rounded 1 + x only chooses k: f = (1 + x) / 2^k - 1 is made from x itself. */
ALWAYS_INLINE VecBatch log1p_usual(VecBatch x) {
    VecBatch k, f;
    EACH(i) {
        k.v[i] = factor_normal(1 + x.v[i]).k;
        Vec shrink = power_of_two(nearest_whole(k.v[i], -1));
        f.v[i] = vec_fma(x.v[i], shrink, shrink - 1);
    }
    VecBatch y = batch_log_from_parts(k, f);
    EACH(i) y.v[i] = vec_select(x.v[i] == 0, x.v[i], y.v[i]);
    return y;
}

/* Worst error 3 ulp. */
static Vec vec_log1p(Vec x) {
    Vec y = log1p_usual(batch_of(x)).v[0];
    Mask unusual = log1p_is_unusual(x);
    return LIKELY(!mask_any(unusual)) ? y : vec_select(unusual, vec_log(1 + x), y);
}

ALWAYS_INLINE Vec greater_operand(Vec a, Vec b) {
    return vec_select(a > b, a, b);
}

/* The lesser less the greater. It is taken exactly, since exp would magnify its rounding. */
ALWAYS_INLINE Pair exact_gap(Vec a, Vec b) {
    return exact_sum(vec_select(a > b, b, a), -greater_operand(a, b));
}

ALWAYS_INLINE Vec rounded_gap(Vec a, Vec b) {
    return vec_keep(a != b, exact_gap(a, b).high);
}

/* exp of the exact gap, from that of the rounded one. */
ALWAYS_INLINE Vec corrected_ratio(Vec a, Vec b, Vec ratio) {
    Pair gap = exact_gap(a, b);
    return vec_fma(ratio, vec_keep(gap.high > -EXP_LIMIT, gap.low), ratio);
}

/* Worst error 4 ulp, of the result or of what it adds to the greater operand, whichever is larger
 * in size. */
static Vec vec_logaddexp(Vec a, Vec b) {
    return greater_operand(a, b) + vec_log1p(corrected_ratio(a, b, vec_exp(rounded_gap(a, b))));
}

#if REAL_BITS == 64

/* log(x) to about 68 bits, for a positive finite x. The fraction j / 128 nearest to 1 / m has so
 * few bits that r = m j / 128 - 1 is exact, and a table holds its logarithm. */
ALWAYS_INLINE Pair precise_log(Vec x) {
    LogFactors factors = factor(x);
    Whole j = nearest_whole(1 / factors.m, 128);
    Vec r = vec_fma(factors.m, j.value / 128, vec_broadcast(-1));
    Pair step = {0};
    UNROLL for (int i = 0; i < WIDTH; i++) {
        CONSTANT Real *parts = LOG_STEPS[(uint8_t)LANE(j.bits, i) - FIRST_LOG_STEP];
        LANE(step.high, i) = parts[0];
        LANE(step.low, i) = parts[1];
    }

    Pair linear = ordered_sum(vec_fma_by(factors.k, SHORT_LN2[0], step.high), r);
    Pair second = exact_product(r, r * -0.5);
    Pair quadratic = ordered_sum(linear.high, second.high);
    Vec low = vec_fma_by(factors.k, SHORT_LN2[1], step.low);
    low += linear.low + second.low + quadratic.low;
    low = vec_fma(r * r * r, POLYNOMIAL(r, LOG_NEAR_ONE_TERMS), low);
    return ordered_sum(quadratic.high, low);
}

#endif
#endif
