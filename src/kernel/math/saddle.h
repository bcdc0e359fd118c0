/* saddle.h: what gammainc and betainc share, in f64: the saddle-point form of their densities,
 * continued fractions, and quadrature of a tail.
 *
 * The logarithm of a density is a difference of huge terms if a parameter is large. Here it is
 * the height of the peak less a deviance, both in double-double, so no digits cancel. */
#ifndef TWILL_KERNEL_MATH_SADDLE_H
#define TWILL_KERNEL_MATH_SADDLE_H

#include "kernel/math/gamma.h"
#include "kernel/math/power.h"

#if REAL_BITS == 64

/* From this parameter on, a series or a fraction would take more steps than quadrature does. Below
 * it, none takes half of MOST_TERMS. */
enum { QUADRATURE_FROM = 100, MOST_TERMS = 300 };

/* A term below this share of its sum is the last. */
#define NEGLIGIBLE 0x1p-57

static Pair log_of(Vec x) {
    return log_of_pair(pair_of(x));
}

/* log(a^a exp(-a) / Gamma(a)), for a finite a > 0. Any other a takes no longer. */
static NO_INLINE Pair log_peak(Vec a) {
    Pair log_a = log_of(a), half_log = pair_times(log_a, vec_broadcast(0.5));
    Pair y = pair_subtract(pair_add(half_log, pair_of(vec_broadcast(-0.5))), stirling_rest(a));
    Mask small = vec_abs(a) < (Real)STIRLING_FROM;
    if (!mask_any(small))
        return y;
    Vec n = vec_keep(small, vec_floor(a + 0.5));
    Pair power = pair_subtract(pair_times(log_a, a), pair_of(a));
    return pair_select(small, pair_subtract(power, lgamma_by_steps(n, a - n)), y);
}

/* The deviance m - a - a log(m / a), given m - a and log(m). Near m = a it is a series in their
 * relative difference r. It is NaN if it overflows. */
static NO_INLINE Pair deviance(Vec a, Pair excess, Pair log_m) {
    Pair far = pair_subtract(excess, pair_times(pair_subtract(log_m, log_of(a)), a));
    Vec r = excess.high / a;
    Pair exact_r = {.high = r, .low = (vec_fma(-r, a, excess.high) + excess.low) / a};
    Pair series = ordered_sum(vec_broadcast(0.5), -r * POLYNOMIAL(r, LOG_NEAR_ONE_TERMS));
    Pair near = pair_multiply(pair_multiply(excess, exact_r), series);
    return pair_select(vec_abs(r) < 1 / 182.0, near, far);
}

/* exp(x), where a NaN stands for a deviance that overflowed, and gives 0. */
static NO_INLINE Vec exp_of_logs(Pair x) {
    Mask in_range = vec_abs(x.high) <= EXP_LIMIT;
    Vec y = exp_of_pair(pair_select(in_range, x, pair_of(vec_broadcast(0))));
    return vec_select(in_range, y, vec_keep(x.high > 0, vec_broadcast(INFINITY)));
}

/* b0 + a1 / (b1 + a2 / (b2 + ...)) by Steed's method, which adds up the differences between
 * convergents. A lane stops on its own, so that its bits do not depend on the others. */
typedef struct {
    Vec value, change, inverse;
    Mask active;
} Fraction;

ALWAYS_INLINE Fraction fraction_start(Mask active, Vec b0, Vec a1, Vec b1) {
    return (Fraction){
        .value = b0 + a1 / b1, .change = a1 / b1, .inverse = 1 / b1, .active = active};
}

ALWAYS_INLINE void fraction_extend(Fraction *f, Vec a, Vec b) {
    Vec carried = a * f->inverse;
    f->inverse = 1 / (b + carried);
    f->change = vec_keep(f->active, -carried * f->inverse * f->change);
    f->value += f->change;
    f->active &= vec_abs(f->change) > f->value * NEGLIGIBLE;
}

/* exp(z) - 1 - z, for a modest z. */
static Vec exp_beyond_line(Vec z) {
    Vec y = z * z * POLYNOMIAL(z, EXPM1_TERMS);
    Mask far = vec_abs(z) > LN2[0] / 2;
    return mask_any(far) ? vec_select(far, expm1_of_modest(z) - z, y) : y;
}

/* A tail is integrated in the logarithm or the logit of its variable, where the density falls by
 * the factor exp(-slope u - bend(u)) over a distance u. This is how far to go, given the second
 * derivative of the bend at 0: to where a parabola would have fallen by exp(-50). */
ALWAYS_INLINE Vec tail_length(Vec slope, Vec curvature) {
    Vec half_width = vec_sqrt(curvature) * 5, half_slope = slope / 2;
    Vec larger = vec_max(half_slope, half_width), ratio = vec_min(half_slope, half_width) / larger;
    return 50 / vec_fma(larger, vec_sqrt(vec_fma(ratio, ratio, vec_broadcast(1))), half_slope);
}

/* The limit at 0 of a density that goes there as factor x^(a - 1). */
ALWAYS_INLINE Vec density_at_end(Vec a, Vec factor) {
    return vec_select(a == 1, factor, vec_keep(a < 1, vec_broadcast(INFINITY)));
}

ALWAYS_INLINE Mask is_finite_positive(Vec x) {
    return (x > 0) & (x <= REAL_MAX);
}

#endif
#endif
