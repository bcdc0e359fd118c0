/* trigonometry.h: sin, cos, tan and their inverses.
 *
 * An angle is reduced to a count of quarter turns and a rest within about pi / 4 of zero, where
 * polynomials give its sine and cosine. */
#ifndef TWILL_KERNEL_MATH_TRIGONOMETRY_H
#define TWILL_KERNEL_MATH_TRIGONOMETRY_H

#include "kernel/math/arithmetic.h"
#include "kernel/math/batch.h"
#include "kernel/math/coefficients.h"
#include "kernel/math/pair.h"
#include "kernel/math/wide.h"

typedef struct {
    Pair rest;
    Bits quarters; /* only the last two bits count */
} Angle;

/* Beyond this size, reduction with three parts of pi / 2 loses accuracy. */
ALWAYS_INLINE Mask angle_is_huge(Vec x) {
    return vec_abs(x) > BY_TYPE(0x1p17, 0x1p30);
}

/* Cody-Waite reduction. Only tan reads the low part, and the compiler drops it for sin and cos. */
ALWAYS_INLINE Angle reduce_modest(Vec size) {
    Whole n = nearest_whole(size, TWO_OVER_PI);
    Vec exact = vec_fma_by(n.value, -HALF_PI[0], size);
    Vec high = vec_fma_by(n.value, -HALF_PI[2], vec_fma_by(n.value, -HALF_PI[1], exact));

    Pair second = exact_product(n.value, vec_broadcast(-HALF_PI[1]));
    Pair sum = exact_sum(exact, second.high);
    Vec low = vec_fma_by(n.value, -HALF_PI[2], (sum.high - high) + (sum.low + second.low));
    return (Angle){.rest = {.high = high, .low = low}, .quarters = n.bits};
}

/* The 64 bits of TWO_OVER_PI_BITS that start `skipped` bits in. */
static uint64_t two_over_pi_word(unsigned skipped) {
    CONSTANT uint64_t *words = TWO_OVER_PI_BITS + skipped / 64;
    return words[0] << skipped % 64 | words[1] >> 1 >> (63 - skipped % 64);
}

/* size * 2 / pi modulo 4, in units of 2^-126, after Payne and Hanek. size is a whole number times
 * 2^e, so the bits of 2 / pi worth 2^(2 - e) or more only add whole turns and are skipped. */
static Int128 quarter_turns(double size) {
    uint64_t bits = double_bits(size), leading_one = (uint64_t)1 << 52;
    uint64_t whole = (bits & (leading_one - 1)) | leading_one;
    int e = (int)(bits >> 52) - 1023 - 52;
    unsigned skipped = 64 + e - 2;
    Int128 ends = {.high = whole * two_over_pi_word(skipped),
                   .low = multiply_high(whole, two_over_pi_word(skipped + 128))};
    return wide_add(ends, wide_product(whole, two_over_pi_word(skipped + 64)));
}

static void reduce_huge_lane(Angle *angle, int lane, double size) {
    if (isinf(size)) {
        LANE(angle->rest.high, lane) = NAN;
        return;
    }
    Int128 left = quarter_turns(size);
    uint64_t nearest = (left.high + ((uint64_t)1 << 61)) >> 62;
    left.high -= nearest << 62;
    double high = wide_to_double(left);
    double low = wide_to_double(wide_add(left, wide_from_double(-high)));

    double small_terms = high * WIDE_HALF_PI[1] + low * WIDE_HALF_PI[0];
    Real rest = (Real)(fma(high, WIDE_HALF_PI[0], small_terms) * 0x1p-126);
    double lost = fma(high, WIDE_HALF_PI[0], -(double)rest * 0x1p126) + small_terms;
    LANE(angle->rest.high, lane) = rest;
    LANE(angle->rest.low, lane) = (Real)(lost * 0x1p-126);
    LANE(angle->quarters, lane) = (RealBits)nearest;
}

static NO_INLINE Angle reduce_any(Vec size) {
    Angle angle = reduce_modest(size);
    Mask huge = angle_is_huge(size);
    for (int i = 0; i < WIDTH; i++) {
        if (mask_lane(huge, i))
            reduce_huge_lane(&angle, i, LANE(size, i));
    }
    return angle;
}

ALWAYS_INLINE Mask is_odd(Bits quarters) {
    return (Mask)((quarters & 1) == 1);
}

/* The sines of the angles with `ahead` more quarter turns. */
ALWAYS_INLINE VecBatch sines_of(const Angle angles[BATCH], RealBits ahead) {
    VecBatch r, y;
    EACH(i) r.v[i] = angles[i].rest.high;
    VecBatch z = batch_square(r), sine = BATCH_POLYNOMIAL(z, SIN_TERMS);
    EACH(i) sine.v[i] = vec_fma(r.v[i] * z.v[i], sine.v[i], r.v[i]);
    VecBatch cosine = batch_step(BATCH_POLYNOMIAL(z, COS_TERMS), z, 1);
    EACH(i) {
        Bits quarters = angles[i].quarters + ahead;
        Vec half_turns = vec_from_bits(quarters << (REAL_BITS - 2));
        y.v[i] = vec_flip(vec_select(is_odd(quarters), cosine.v[i], sine.v[i]), half_turns);
    }
    return y;
}

ALWAYS_INLINE VecBatch sin_usual(VecBatch x) {
    Angle angles[BATCH];
    EACH(i) angles[i] = reduce_modest(vec_abs(x.v[i]));
    VecBatch y = sines_of(angles, 0);
    EACH(i) y.v[i] = vec_flip(y.v[i], x.v[i]);
    return y;
}

ALWAYS_INLINE VecBatch cos_usual(VecBatch x) {
    Angle angles[BATCH];
    EACH(i) angles[i] = reduce_modest(vec_abs(x.v[i]));
    return sines_of(angles, 1);
}

static NO_INLINE Vec sine_of_any(Vec size, RealBits ahead) {
    Angle angles[BATCH] = {reduce_any(size)};
    return sines_of(angles, ahead).v[0];
}

/* Worst error 3 ulp. */
static Vec vec_sin(Vec x) {
    if (LIKELY(!mask_any(angle_is_huge(x))))
        return ALONE(sin_usual, x);
    return vec_flip(sine_of_any(vec_abs(x), 0), x);
}

/* Worst error 3 ulp. */
static Vec vec_cos(Vec x) {
    if (LIKELY(!mask_any(angle_is_huge(x))))
        return ALONE(cos_usual, x);
    return sine_of_any(vec_abs(x), 1);
}

/* The errors of the sine and the cosine add up in their quotient, so both are kept in
 * double-double. Worst error 3 ulp. */
static Vec vec_tan(Vec x) {
    Vec size = vec_abs(x);
    Angle angle = mask_any(angle_is_huge(x)) ? reduce_any(size) : reduce_modest(size);
    Vec r = angle.rest.high, low = angle.rest.low, z = r * r;
    Pair sine = ordered_sum(r, vec_fma(r * z, POLYNOMIAL(z, SIN_TERMS), low));
    Pair cosine = ordered_sum(vec_broadcast(1), vec_fma(z, POLYNOMIAL(z, COS_TERMS), -r * low));
    Mask odd = is_odd(angle.quarters);
    Pair above = pair_select(odd, pair_negate(cosine), sine),
         below = pair_select(odd, sine, cosine);
    return vec_flip(pair_round(pair_multiply(above, pair_reciprocal(below))), x);
}

#if REAL_BITS == 64

/* The angle is a count of eighth turns, plus or minus the atan of some t within 1/2 of zero.
 * Worst error 3 ulp. */
static Vec vec_atan2(Vec y, Vec x) {
    Mask steep = vec_abs(y) > vec_abs(x);
    Vec small = vec_abs(vec_select(steep, x, y)), large = vec_abs(vec_select(steep, y, x));

    /* As in C, two zeros count as a point on the x axis, and two infinities as one on the
     * diagonal. */
    large = vec_replace(large, large == 0, 1);
    Mask both_infinite = (small == large) & (large > REAL_MAX);
    small = vec_replace(small, both_infinite, 1);
    large = vec_replace(large, both_infinite, 1);

    /* Near the diagonal the difference is exact, and halving keeps the sum finite. */
    Mask diagonal = small + small > large;
    Vec scale = vec_replace(vec_broadcast(1), large > 1, 0.5);
    Vec t = vec_select(diagonal, (small - large) * scale, small) /
            vec_select(diagonal, small * scale + large * scale, large);
    Vec eighths = vec_keep(diagonal, vec_broadcast(1));

    Mask leftward = vec_flip(vec_broadcast(1), x) < 0;
    eighths = vec_select(steep, 2 - eighths, eighths);
    eighths = vec_select(leftward, 4 - eighths, eighths);
    t = vec_select(steep ^ leftward, -t, t);

    Vec low = vec_fma(t * t * t, POLYNOMIAL(t * t, ATAN_TERMS), eighths * (HALF_PI[1] / 2));
    return vec_flip(vec_fma_by(eighths, HALF_PI[0] / 2, t + low), y);
}

/* Worst error 3 ulp, for each of the three. */
static Vec vec_asin(Vec x) {
    return vec_atan2(x, vec_sqrt(vec_one_less_square(x)));
}

static Vec vec_acos(Vec x) {
    return vec_atan2(vec_sqrt(vec_one_less_square(x)), x);
}

static Vec vec_atan(Vec x) {
    return vec_atan2(x, vec_broadcast(1));
}

#endif
#endif
