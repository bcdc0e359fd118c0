/* gamma.h: lgamma and its derivatives, in f64.
 *
 * lgamma takes the recurrence to a polynomial around 2, Stirling's series from 8, or the reflection
 * formula from -8. Terms cancel, so they are added in double-double and rounded once. */
#ifndef TWILL_KERNEL_MATH_GAMMA_H
#define TWILL_KERNEL_MATH_GAMMA_H

#include "kernel/math/logarithm.h"

#if REAL_BITS == 64

enum { STIRLING_FROM = 8 };

/* log|x| */
static NO_INLINE Pair log_of_pair(Pair x) {
    Pair y = precise_log(vec_abs(x.high));
    return ordered_sum(y.high, y.low + x.low / x.high);
}

/* lgamma(2 + t), for |t| <= 1/2. */
static NO_INLINE Pair lgamma_near_two(Vec t) {
    Pair bend = exact_product(t, POLYNOMIAL(t, LGAMMA_TERMS));
    return pair_times(pair_add(pair_constant(DIGAMMA_OF_TWO), bend), t);
}

/* What lgamma(x) has beyond (x - 1/2) (log(x) - 1), for x >= STIRLING_FROM. */
static Pair stirling_rest(Vec x) {
    Vec inverse = 1 / x;
    Vec series = inverse * POLYNOMIAL(inverse * inverse, STIRLING_TERMS);
    return pair_add(pair_constant(STIRLING_CONSTANT), pair_of(series));
}

/* lgamma(x) / 2 by Stirling's series, for x >= STIRLING_FROM. At half size no partial sum overflows
 * where the result is finite. */
static Pair half_of_stirling(Vec x) {
    Pair log_less_one = pair_add(log_of_pair(pair_of(x)), pair_of(vec_broadcast(-1)));
    Pair lead = pair_multiply(log_less_one, ordered_sum(x / 2, vec_broadcast(-0.25)));
    return pair_add(lead, pair_times(stirling_rest(x), vec_broadcast(0.5)));
}

/* The recurrence, for x = n + t with |x| < STIRLING_FROM. Gamma(x + 1) = x Gamma(x) leads from 2 +
 * t to x, by multiplying for a greater x and dividing for a smaller one. */
static Pair lgamma_by_steps(Vec n, Vec t) {
    Pair product = pair_of(vec_broadcast(1));
    Vec end = vec_max(n, vec_broadcast(2));
    for (Vec i = vec_min(n, vec_broadcast(2)); mask_any(i < end); i += 1)
        product = pair_select(i < end, pair_multiply(product, ordered_sum(i, t)), product);
    Pair steps = log_of_pair(product);
    return pair_add(lgamma_near_two(t), pair_select(n < 2, pair_negate(steps), steps));
}

/* For x = n + t <= -STIRLING_FROM. |Gamma(x) Gamma(-x) x| is pi / |sin(pi t)|, which in turn is
 * Gamma(2 + t) Gamma(2 - t) / |t (1 - t^2)|. */
static Vec lgamma_by_reflection(Vec x, Vec t, Pair half_lgamma_of_size) {
    Pair divisor = pair_subtract(pair_of(vec_broadcast(1)), exact_product(t, t));
    divisor = pair_multiply(divisor, exact_product(x, t));
    Pair y = pair_add(lgamma_near_two(t), lgamma_near_two(-t));
    y = pair_subtract(y, log_of_pair(divisor));
    return pair_round(pair_subtract(y, pair_times(half_lgamma_of_size, vec_broadcast(2))));
}

ALWAYS_INLINE Mask is_pole(Vec x) {
    return (x <= 0) & (vec_floor(x) == x);
}

/* Worst error 3 ulp or, for x < 0, 2^-53 if that is more. */
static Vec vec_lgamma(Vec x) {
    Vec n = vec_floor(x + 0.5), t = x - n, y = x;
    Mask near = vec_abs(x) < (Real)STIRLING_FROM;
    if (mask_any(near))
        y = pair_round(lgamma_by_steps(vec_keep(near, n), t));
    if (mask_any(~near)) {
        Pair half = half_of_stirling(vec_abs(x));
        y = vec_select(near, y, 2 * pair_round(half));
        Mask left = x <= (Real)-STIRLING_FROM;
        if (mask_any(left))
            y = vec_select(left, lgamma_by_reflection(x, t, half), y);
    }
    Real surely_infinite = 0x1p1015;
    return vec_replace(y, is_pole(x) | (x > surely_infinite), INFINITY);
}

/* n! / x^(n + 1), given 1 / x. */
static inline Pair pole_term(Pair inverse, int n) {
    Pair term = inverse;
    for (int i = 1; i <= n; i++)
        term = pair_multiply(term, pair_times(inverse, vec_broadcast(i)));
    return term;
}

/* The sum of n! / (x + i)^(n + 1) over i >= 0 for a large x, by Euler and Maclaurin. For n = 0,
 * where the sum has no limit, the integral is taken as -log(x). */
static Pair far_pole_terms(Pair x, int n) {
    Pair inverse = pair_reciprocal(x), first = pole_term(inverse, n);
    Pair integral = n > 0 ? pole_term(inverse, n - 1) : pair_negate(log_of_pair(x));
    Vec rounded_inverse = pair_round(inverse);
    Vec derivative = pair_round(first) * rounded_inverse * (Real)(n + 1);
    Vec series = vec_broadcast(0);
    for (int k = 0; k < (int)COUNT_OF(BERNOULLI); k++) {
        series = vec_fma_by(derivative, BERNOULLI[k], series);
        derivative *= rounded_inverse * rounded_inverse * ((n + 2.0 * k + 2) * (n + 2.0 * k + 3));
    }
    return pair_add(pair_add(integral, pair_times(first, vec_broadcast(0.5))), pair_of(series));
}

/* The same sum for any x > 0. It is polygamma n, times (-1)^(n + 1). */
static NO_INLINE Pair pole_terms(Pair x, int n) {
    Pair sum = pair_of(vec_broadcast(0));
    Real far = 12 + 2.0 * n;
    for (Mask near = x.high < far; mask_any(near); near = x.high < far) {
        sum = pair_select(near, pair_add(sum, pole_term(pair_reciprocal(x), n)), sum);
        x = pair_select(near, pair_add(x, pair_of(vec_broadcast(1))), x);
    }
    return pair_add(sum, far_pole_terms(x, n));
}

/* The same sum for any x but a pole. For x < 0, the terms with x + i < 0 are, up to sign, the
 * difference of two such sums at positive arguments. */
static Vec all_pole_terms(Vec x, int n) {
    Vec whole = vec_keep(x < 0, vec_floor(x));
    Pair sum = pole_terms(exact_sum(x, -whole), n);
    if (!mask_any(x < 0))
        return pair_round(sum);
    Vec one = vec_broadcast(1), mirror = vec_broadcast(n % 2 ? 1 : -1);
    Pair from_nearest = pole_terms(exact_sum(whole + one, vec_abs(x)), n);
    Pair past_farthest = pole_terms(exact_sum(one, vec_abs(x)), n);
    Pair both_sides = pair_add(sum, pair_times(from_nearest, mirror));
    both_sides = pair_subtract(both_sides, pair_times(past_farthest, mirror));
    return pair_round(pair_select(x < 0, both_sides, sum));
}

static Vec polygamma(Vec x, int n) {
    Vec sum = all_pole_terms(x, n);

    /* A NaN here is an overflow, and the nearest pole's term gives its sign. An even order has
     * no limit at a pole, except at a zero, whose sign names a side. */
    Vec from_pole = x - vec_keep(x < 0, vec_floor(x + 0.5));
    Vec infinity = vec_broadcast(INFINITY);
    sum = vec_select(vec_is_nan(sum) | is_pole(x), n % 2 ? infinity : vec_flip(infinity, from_pole),
                     sum);
    sum = vec_replace(sum, x > REAL_MAX, n > 0 ? 0 : -INFINITY);
    Mask undefined = n % 2 ? x < -REAL_MAX : is_pole(x) & (x < 0);
    return vec_replace(n % 2 ? sum : -sum, undefined | vec_is_nan(x), NAN);
}

static Vec vec_digamma(Vec x) {
    return polygamma(x, 0);
}

/* Evaluates once for each distinct order among the lanes. Time grows with the square of the
 * order. */
static Vec vec_polygamma(Vec x, Vec order) {
    Vec y = vec_broadcast(NAN);
    Mask waiting = (order >= 0) & (order <= INT16_MAX) & (vec_floor(order) == order);
    for (int i = 0; i < WIDTH; i++) {
        if (!mask_lane(waiting, i))
            continue;
        Mask same = order == LANE(order, i);
        y = vec_select(same, polygamma(x, (int)LANE(order, i)), y);
        waiting &= ~same;
    }
    return y;
}

#endif
#endif
