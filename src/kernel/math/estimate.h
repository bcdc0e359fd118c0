/* estimate.h: f32 results of pow and lgamma from plain f64 arithmetic, by Ziv's rounding test.
 *
 * The f32 function is defined as the rounded f64 function, which works in double-double. A far
 * cheaper estimate with an error bound nearly always decides that rounding, because both ends of
 * its interval round to the same f32. Where they differ, the caller needs the exact formula. */
#ifndef TWILL_KERNEL_MATH_ESTIMATE_H
#define TWILL_KERNEL_MATH_ESTIMATE_H

#include "kernel/math/exponential.h"
#include "kernel/math/gamma.h"

#if REAL_BITS == 64

/* The error of each estimate is below 2^-44 of its scale, and that of the function far below. */
#define ESTIMATE_MARGIN 0x1p-42

typedef struct {
    VecBatch value, scale;
} Estimate;

/* Any positive f32 is a normal f64. Beyond the clamp, the power is 0 or infinite in f32; short of
 * it, two roundings of the exponent are worth at most 2^-44 of the power. */
ALWAYS_INLINE Estimate estimate_power(VecBatch x, VecBatch p) {
    VecBatch y = log_usual(x), exponent;
    EACH(i) exponent.v[i] = vec_clamp(y.v[i] * p.v[i], -110, 110);
    y = exp_usual(exponent);
    EACH(i) y.v[i] = vec_replace(y.v[i], vec_is_nan(exponent.v[i]), NAN);
    return (Estimate){.value = y, .scale = y};
}

/* Stirling's series at z = x + STIRLING_FROM, less the logarithm of the steps from x to there.
 * That is no less than -96, and the series is at least 8. */
ALWAYS_INLINE Estimate estimate_lgamma(VecBatch x) {
    VecBatch z = x, steps = batch_of(vec_broadcast(1)), inverse;
    UNROLL for (int step = 0; step < STIRLING_FROM; step++) {
        EACH(i) steps.v[i] *= z.v[i];
        EACH(i) z.v[i] = x.v[i] + (Real)(step + 1);
    }
    EACH(i) inverse.v[i] = 1 / z.v[i];
    VecBatch series = BATCH_POLYNOMIAL(batch_square(inverse), STIRLING_TERMS);
    VecBatch log_z = log_usual(z), log_steps = log_usual(steps);
    Estimate y;
    EACH(i) {
        Vec rest = vec_fma(series.v[i], inverse.v[i], vec_broadcast(STIRLING_CONSTANT[0]));
        y.scale.v[i] = vec_fma(z.v[i] - 0.5, log_z.v[i] - 1, rest);
        y.value.v[i] = y.scale.v[i] - log_steps.v[i];
    }
    return y;
}

/* The estimate at x as an f32, or NaN where its rounding is in doubt. An estimate holds only for
 * a positive x, up to where the product in estimate_lgamma() could overflow. */
ALWAYS_INLINE Floats round_if_certain(Vec x, Vec value, Vec scale) {
    value = vec_replace(value, ~((x > 0) & (x < 0x1p100)), NAN);
    Floats low = __builtin_convertvector(vec_fma_by(scale, -ESTIMATE_MARGIN, value), Floats);
    Floats high = __builtin_convertvector(vec_fma_by(scale, ESTIMATE_MARGIN, value), Floats);
    return (Floats)((Ints)low | (low != high));
}

#endif
#endif
