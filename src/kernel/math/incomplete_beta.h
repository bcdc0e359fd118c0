/* incomplete_beta.h: betainc and its slope in x, in f64.
 *
 * With y = 1 - x, betainc(a, b, x) is 1 - betainc(b, a, y), so x is brought to the left of the
 * peak. The tail there is the factor x^a y^b / B(a, b) times
 *
 * - a continued fraction, if either parameter is small;
 * - or else an integral by Gauss-Legendre quadrature, whose time does not grow with them.
 *
 * For b < 1 most of the mass may lie to the right of an x near 1, and the subtraction from 1 would
 * cancel. There the fraction stops short of x, and a series adds the rest of the way. */
#ifndef TWILL_KERNEL_MATH_INCOMPLETE_BETA_H
#define TWILL_KERNEL_MATH_INCOMPLETE_BETA_H

#include "kernel/math/saddle.h"

#if REAL_BITS == 64

typedef struct {
    Vec a, b;
    Pair x, y;      /* exact, and their sum is 1 */
    Pair shortfall; /* a - (a + b) x, which is 0 at the peak */
} BetaPoint;

/* The shortfall keeps its digits however much cancels, because the products are exact and their
 * high parts meet first. */
static BetaPoint beta_point(Vec a, Vec b, Vec x) {
    Pair ax = exact_product(a, x), bx = exact_product(b, x), both = exact_sum(ax.high, bx.high);
    Pair shortfall = pair_subtract(exact_sum(a, -both.high), pair_of(both.low));
    return (BetaPoint){.a = a,
                       .b = b,
                       .x = pair_of(x),
                       .y = ordered_sum(vec_broadcast(1), -x),
                       .shortfall = pair_subtract(shortfall, exact_sum(ax.low, bx.low))};
}

static BetaPoint mirrored_where(Mask mask, BetaPoint p) {
    return (BetaPoint){.a = vec_select(mask, p.b, p.a),
                       .b = vec_select(mask, p.a, p.b),
                       .x = pair_select(mask, p.y, p.x),
                       .y = pair_select(mask, p.x, p.y),
                       .shortfall = pair_select(mask, pair_negate(p.shortfall), p.shortfall)};
}

static NO_INLINE Pair log_beta_factor(const BetaPoint *p) {
    Pair n = exact_sum(p->a, p->b), log_n = log_of_pair(n);
    Pair peak = pair_subtract(pair_add(log_peak(p->a), log_peak(p->b)), log_peak(n.high));
    Pair left = deviance(p->a, pair_negate(p->shortfall), pair_add(log_n, log_of_pair(p->x)));
    Pair right = deviance(p->b, p->shortfall, pair_add(log_n, log_of_pair(p->y)));
    return pair_subtract(peak, pair_add(left, right));
}

/* The terms of the even part of the classical fraction. Written with the shortfall, as DiDonato
 * and Morris do, they cancel nothing. Each ratio comes first, so that no product overflows. */
ALWAYS_INLINE Vec beta_numerator(const BetaPoint *p, Real m, Vec first_ratio) {
    Vec x = p->x.high, second_ratio = (p->a + p->b + (m - 1)) / (p->a + (2 * m - 1)) * x;
    return first_ratio * second_ratio * ((p->b - m) * x * m);
}

ALWAYS_INLINE Vec beta_denominator(const BetaPoint *p, Real m) {
    Vec linear = vec_fma_by(1 + p->y.high, m, p->shortfall.high + 1);
    Vec rest = vec_fma_by((p->b - m) * p->x.high / (p->a + (2 * m - 1)), m, vec_broadcast(m));
    return vec_fma((p->a + m) / (p->a + (2 * m + 1)), linear, rest);
}

/* The factor over the tail, times (a + 1) / a. */
static Vec beta_fraction(Mask active, const BetaPoint *p) {
    Fraction f = fraction_start(active, p->shortfall.high + 1,
                                beta_numerator(p, 1, vec_broadcast(1)), beta_denominator(p, 1));
    for (int m = 2; m < MOST_TERMS && mask_any(f.active); m++) {
        Vec ratio = (p->a + (Real)(m - 1)) / (p->a + (Real)(2 * m - 1));
        fraction_extend(&f, beta_numerator(p, m, ratio), beta_denominator(p, m));
    }
    return f.value;
}

/* The bend is (a + b) log(y exp(x u) + x exp(-y u)), in which the linear terms cancel. */
static Vec beta_integral(const BetaPoint *p) {
    Vec n = p->a + p->b, x = p->x.high, y = p->y.high, slope = p->shortfall.high;
    Vec length = tail_length(slope, n * x * y), sum = vec_broadcast(0);
    for (size_t i = COUNT_OF(GAUSS_RULE); i-- > 0;) {
        Vec u = length * GAUSS_RULE[i][0];
        Vec bend = n * vec_log1p(vec_fma(y, exp_beyond_line(x * u), x * exp_beyond_line(-y * u)));
        sum = vec_fma_by(vec_exp(-vec_fma(slope, u, bend)), GAUSS_RULE[i][1], sum);
    }
    return sum * length;
}

/* The mass between the point and a y nearer to 0, over the point's factor. (1 - t)^(a - 1) is
 * expanded in powers of t, and each is integrated with t^(b - 1). */
static Vec beta_stretch(Mask active, const BetaPoint *p, Vec y) {
    Vec from = p->y.high, ratio = y / from, log_ratio = vec_log(ratio), exponent = p->b * log_ratio;
    Vec share = -vec_expm1(exponent), coefficient = vec_broadcast(1);
    Vec sum = vec_select(exponent > -NEGLIGIBLE, -log_ratio, share / p->b);
    for (int j = 1; j < MOST_TERMS && mask_any(active); j++) {
        coefficient = vec_keep(active, coefficient * (((Real)j - p->a) * from / (Real)j));
        share = vec_fma(ratio, share, 1 - ratio);
        Vec term = coefficient * share / (p->b + (Real)j);
        sum = vec_select(active, sum + term, sum);
        active &= vec_abs(term) > sum * NEGLIGIBLE;
    }
    return sum * vec_exp(-p->a * vec_log1p(-from));
}

/* For 0 < x < 1, and positive parameters with a finite sum. */
static Vec betainc_inside(Vec a, Vec b, Vec x) {
    Vec last_x = 1 - 1 / (a + 2);
    Mask stretched = (b < 1) & (x > last_x);
    Mask large = vec_min(a, b) >= (Real)QUADRATURE_FROM;
    BetaPoint p = beta_point(a, b, vec_select(stretched, last_x, x));
    Mask mirrored = (b >= 1) & (p.shortfall.high < vec_keep(~large, 2 * x - 1));
    p = mirrored_where(mirrored, p);

    Vec divisor = p.a / (p.a + 1), rest = 1 / beta_fraction(~large, &p);
    if (mask_any(stretched))
        rest =
            vec_select(stretched, vec_fma(divisor, beta_stretch(stretched, &p, 1 - x), rest), rest);
    if (mask_any(large))
        rest = vec_select(large, beta_integral(&p), rest);
    Pair log_divisor = log_of(vec_replace(divisor, large, 1));
    Vec tail = exp_of_logs(pair_subtract(log_beta_factor(&p), log_divisor)) * rest;
    tail = vec_min(vec_broadcast(1), tail);
    return vec_select(mirrored, 1 - tail, tail);
}

ALWAYS_INLINE Mask beta_is_inside(Vec a, Vec b, Vec x) {
    return (a > 0) & (b > 0) & (a + b <= REAL_MAX) & (x > 0) & (x < 1);
}

/* As in SciPy, one parameter of 0 or infinity puts all the mass at an end, and two finite ones
 * whose sum overflows give NaN. */
ALWAYS_INLINE Mask beta_is_undefined(Vec a, Vec b, Vec x) {
    Mask overflows = (a + b > REAL_MAX) & (vec_max(a, b) <= REAL_MAX);
    return ~((a >= 0) & (b >= 0) & (x >= 0) & (x <= 1)) | ((a == b) & ~is_finite_positive(a)) |
           overflows;
}

/* Worst error 64 ulp. */
static Vec vec_betainc(Vec a, Vec b, Vec x) {
    Mask inside = beta_is_inside(a, b, x);
    Vec y = betainc_inside(vec_replace(a, ~inside, 1), vec_replace(b, ~inside, 1),
                           vec_replace(x, ~inside, 0.5));
    y = vec_select(inside, y, vec_keep((x == 1) | ((x > 0) & (a < b)), vec_broadcast(1)));
    return vec_replace(y, beta_is_undefined(a, b, x), NAN);
}

/* x^(a - 1) y^(b - 1) / B(a, b). Worst error 8 ulp. */
static Vec vec_beta_density(Vec a, Vec b, Vec x) {
    BetaPoint p = beta_point(a, b, x);
    Pair log_xy = pair_add(log_of_pair(p.x), log_of_pair(p.y));
    Vec y = exp_of_logs(pair_subtract(log_beta_factor(&p), log_xy));
    y = vec_select(x == 0, density_at_end(a, b), vec_select(x == 1, density_at_end(b, a), y));
    y = vec_keep(is_finite_positive(a) & is_finite_positive(b), y);
    return vec_replace(y, beta_is_undefined(a, b, x), NAN);
}

#endif
#endif
