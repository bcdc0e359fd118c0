/* incomplete_gamma.h: gammainc and its slope in x, in f64.
 *
 * The tail on the side of x away from the peak is the factor x^a exp(-x) / Gamma(a) times
 *
 * - a power series, for x < a + 1;
 * - Legendre's continued fraction, for a greater x;
 * - or, for a large a, an integral by Gauss-Legendre quadrature, whose time does not grow with a.
 */
#ifndef TWILL_KERNEL_MATH_INCOMPLETE_GAMMA_H
#define TWILL_KERNEL_MATH_INCOMPLETE_GAMMA_H

#include "kernel/math/saddle.h"

#if REAL_BITS == 64

static Pair log_gamma_factor(Vec a, Vec x) {
    return pair_subtract(log_peak(a), deviance(a, exact_sum(x, -a), log_of(x)));
}

/* 1 + x / (a + 1) + x^2 / ((a + 1) (a + 2)) + ... */
static Vec gamma_series(Mask active, Vec a, Vec x) {
    Vec term = vec_broadcast(1);
    Pair sum = pair_of(term);
    for (int n = 1; n < MOST_TERMS && mask_any(active); n++) {
        term = vec_keep(active, term * (x / (a + (Real)n)));
        Pair next = ordered_sum(sum.high, term);
        sum = (Pair){.high = next.high, .low = sum.low + next.low};
        active &= term > sum.high * NEGLIGIBLE;
    }
    return pair_round(sum);
}

static Vec gamma_fraction(Mask active, Vec a, Vec x) {
    Fraction f = fraction_start(active, x - a + 1, a - 1, x - a + 3);
    for (int n = 2; n < MOST_TERMS && mask_any(f.active); n++)
        fraction_extend(&f, (a - (Real)n) * (Real)n, x - a + (Real)(2 * n + 1));
    return f.value;
}

static Vec gamma_integral(Vec a, Vec x) {
    Vec slope = vec_abs(x - a), length = tail_length(slope, x), sum = vec_broadcast(0);
    for (size_t i = COUNT_OF(GAUSS_RULE); i-- > 0;) {
        Vec u = length * GAUSS_RULE[i][0], bend = x * exp_beyond_line(vec_flip(u, x - a));
        sum = vec_fma_by(vec_exp(-vec_fma(slope, u, bend)), GAUSS_RULE[i][1], sum);
    }
    return sum * length;
}

/* For a and x that are finite and positive. */
static Vec gammainc_inside(Vec a, Vec x) {
    Mask large = a >= (Real)QUADRATURE_FROM, by_series = ~large & (x < a + 1);
    Mask by_fraction = ~large & ~by_series;
    Vec rest =
        vec_select(by_series, gamma_series(by_series, a, x), 1 / gamma_fraction(by_fraction, a, x));
    if (mask_any(large))
        rest = vec_select(large, gamma_integral(a, x), rest);

    /* The series is divided by a in the exponent, since a tiny a makes the factor underflow. */
    Pair log_divisor = log_of(vec_replace(a, ~by_series, 1));
    Vec tail = exp_of_logs(pair_subtract(log_gamma_factor(a, x), log_divisor)) * rest;
    return vec_select(by_series | (x < a), vec_min(vec_broadcast(1), tail), 1 - tail);
}

/* As in SciPy, an a of 0 or infinity puts all the mass at that end. */
ALWAYS_INLINE Mask gamma_is_undefined(Vec a, Vec x) {
    return ~((a >= 0) & (x >= 0)) | ((a == x) & ~is_finite_positive(a));
}

/* Worst error 16 ulp. */
static Vec vec_gammainc(Vec a, Vec x) {
    Mask inside = is_finite_positive(a) & is_finite_positive(x);
    Vec y = gammainc_inside(vec_replace(a, ~inside, 1), vec_replace(x, ~inside, 1));
    y = vec_select(inside, y, vec_keep(x > a, vec_broadcast(1)));
    return vec_replace(y, gamma_is_undefined(a, x), NAN);
}

/* x^(a - 1) exp(-x) / Gamma(a). Worst error 8 ulp. */
static Vec vec_gamma_density(Vec a, Vec x) {
    Vec y = exp_of_logs(pair_subtract(log_gamma_factor(a, x), log_of(x)));
    y = vec_keep(is_finite_positive(a) & is_finite_positive(x), y);
    y = vec_select(x == 0, density_at_end(a, vec_broadcast(1)), y);
    return vec_replace(y, gamma_is_undefined(a, x), NAN);
}

#endif
#endif
