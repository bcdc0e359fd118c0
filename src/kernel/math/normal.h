/* normal.h: erfc, and the normal distribution: ndtr, its logarithm and its inverse.
 *
 * A tail is a Gaussian over a divisor that grows about linearly. The Gaussian's exponent is taken
 * exactly, so a result keeps its digits all the way to underflow. */
#ifndef TWILL_KERNEL_MATH_NORMAL_H
#define TWILL_KERNEL_MATH_NORMAL_H

#include "kernel/math/exponential.h"
#include "kernel/math/logarithm.h"

/* For x >= 0, the tail is exp(-rate x^2) / (at_zero + x P((x - knee) / (x + knee))). */
typedef struct {
    Real rate, at_zero, knee;
    CONSTANT Real *terms;
    int count;
    Real normal_until, zero_from; /* where it becomes subnormal, and 0 */
} Tail;

ALWAYS_INLINE Tail erfc_tail(void) {
    return (Tail){.rate = 1,
                  .at_zero = 1,
                  .knee = ERFC_KNEE,
                  .terms = ERFC_TERMS,
                  .count = COUNT_OF(ERFC_TERMS),
                  .normal_until = BY_TYPE(9, 26),
                  .zero_from = BY_TYPE(11, 28)};
}

ALWAYS_INLINE Tail normal_tail(void) {
    return (Tail){.rate = 0.5F,
                  .at_zero = 2,
                  .knee = NDTR_KNEE,
                  .terms = NDTR_TERMS,
                  .count = COUNT_OF(NDTR_TERMS),
                  .normal_until = BY_TYPE(12, 37),
                  .zero_from = BY_TYPE(15, 39)};
}

/* For a finite x >= 0. */
ALWAYS_INLINE VecBatch tail_divisor(Tail tail, VecBatch x) {
    VecBatch t;
    EACH(i) t.v[i] = (x.v[i] - tail.knee) / (x.v[i] + tail.knee);
    return batch_step(batch_polynomial(t, tail.terms, tail.count), x, tail.at_zero);
}

/* exp(-rate x^2) / divisor, less the factors 2^k that it leaves for the caller to apply. */
ALWAYS_INLINE VecBatch gaussian_over(Tail tail, VecBatch x, VecBatch divisor, Whole k[BATCH]) {
    VecBatch r;
    EACH(i) {
        Pair exponent = exact_product(x.v[i] * -tail.rate, x.v[i]);
        k[i] = nearest_whole(exponent.high, LOG2_E);
        r.v[i] = vec_fma_by(k[i].value, -LN2[0], exponent.high) +
                 vec_fma_by(k[i].value, -LN2[1], exponent.low);
    }
    VecBatch y = exp_near_zero(r);
    EACH(i) y.v[i] /= divisor.v[i];
    return y;
}

/* The tail at -x is what the tail at x leaves of the whole. */
ALWAYS_INLINE Vec reflected(Tail tail, Vec x, Vec y) {
    return vec_select(x < 0, 2 / tail.at_zero - y, y);
}

ALWAYS_INLINE VecBatch tail_of_usual(Tail tail, VecBatch x) {
    Whole k[BATCH];
    VecBatch size;
    EACH(i) size.v[i] = vec_abs(x.v[i]);
    VecBatch y = gaussian_over(tail, size, tail_divisor(tail, size), k);
    EACH(i) y.v[i] = reflected(tail, x.v[i], scale_normal(y.v[i], k[i]));
    return y;
}

ALWAYS_INLINE Vec any_gaussian_over(Tail tail, Vec x, Vec divisor) {
    Whole k[BATCH];
    Mask in_range = vec_abs(x) < tail.zero_from;
    Vec y = gaussian_over(tail, batch_of(vec_keep(in_range, x)), batch_of(divisor), k).v[0];
    return vec_select(vec_is_nan(x), x, vec_keep(in_range, scale_widely(y, k[0])));
}

ALWAYS_INLINE Vec tail_of_any(Tail tail, Vec x) {
    Vec divisor = tail_divisor(tail, batch_of(vec_abs(x))).v[0];
    return reflected(tail, x, any_gaussian_over(tail, x, divisor));
}

ALWAYS_INLINE Mask erfc_is_unusual(Vec x) {
    return ~(vec_abs(x) <= erfc_tail().normal_until);
}

ALWAYS_INLINE VecBatch erfc_usual(VecBatch x) {
    return tail_of_usual(erfc_tail(), x);
}

/* Worst error 4 ulp. */
static Vec vec_erfc(Vec x) {
    return tail_of_any(erfc_tail(), x);
}

ALWAYS_INLINE Mask ndtr_is_unusual(Vec x) {
    return ~(vec_abs(x) <= normal_tail().normal_until);
}

ALWAYS_INLINE VecBatch ndtr_usual(VecBatch x) {
    EACH(i) x.v[i] = -x.v[i];
    return tail_of_usual(normal_tail(), x);
}

/* Worst error 4 ulp. */
static Vec vec_ndtr(Vec x) {
    return tail_of_any(normal_tail(), -x);
}

/* exp(-x^2 / 2) / ndtr(-|x|). A size is bounded where the divisor would soon overflow. */
static Vec normal_divisor(Vec x) {
    return tail_divisor(normal_tail(), batch_of(vec_min(vec_broadcast(REAL_MAX / 4), vec_abs(x))))
        .v[0];
}

static Vec normal_gaussian_over(Vec x, Vec divisor) {
    return any_gaussian_over(normal_tail(), x, divisor);
}

/* On the left it is -x^2 / 2 - log(divisor), which is finite long after ndtr underflows.
 * Worst error 5 ulp. */
static Vec vec_log_ndtr(Vec x) {
    Vec divisor = normal_divisor(x);
    Vec logarithm = vec_log1p(vec_select(x < 0, divisor - 1, -normal_gaussian_over(x, divisor)));
    return vec_select(x < 0, vec_fma(x / -2, x, -logarithm), logarithm);
}

/* The normal density over ndtr(x). Far to the left it rounds to -x. Worst error 5 ulp. */
static Vec vec_inverse_mills(Vec x) {
    Vec divisor = normal_divisor(x);
    Vec right = normal_gaussian_over(x, (1 - normal_gaussian_over(x, divisor)) / NORMAL_PEAK);
    return vec_select(x < -LIFT, -x, vec_select(x < 0, divisor * NORMAL_PEAK, right));
}

/* 4 p (1 - p), whose logarithm is the variable of ndtri's polynomials. */
ALWAYS_INLINE Vec spread_of(Vec p) {
    return 4 * vec_fma(-p, p, p);
}

/* The bound is a little above exp(-NDTRI_TAIL_FROM). */
ALWAYS_INLINE Mask is_far_out(Vec p) {
    return ~(spread_of(p) >= 0x1.45p-9F);
}

ALWAYS_INLINE VecBatch central_quantile(VecBatch p) {
    VecBatch t;
    EACH(i) t.v[i] = spread_of(p.v[i]);
    t = log_usual(t);
    EACH(i) t.v[i] = NDTRI_TAIL_FROM / -2 - t.v[i];
    VecBatch y = BATCH_POLYNOMIAL(t, NDTRI_TERMS);
    EACH(i) y.v[i] *= p.v[i] - 0.5F;
    return y;
}

/* The y with ndtr(-y) = q, for a small q > 0. A polynomial gives a third of its digits, and one
 * step of Chebyshev's third-order method on the logarithm gives the rest. */
ALWAYS_INLINE VecBatch far_quantile(VecBatch q) {
    VecBatch y;
    EACH(i) y.v[i] = spread_of(q.v[i]);
    y = log_of_positive(BASE_E, y);
    EACH(i) y.v[i] = vec_sqrt(-y.v[i]);
    EACH(i) y.v[i] *= POLYNOMIAL(1 / y.v[i], NDTRI_TAIL_TERMS);

    VecBatch divisor = tail_divisor(normal_tail(), y);
    VecBatch log_q = log_of_positive(BASE_E, q), log_divisor = log_usual(divisor);
    EACH(i) {
        Vec excess = vec_fma(y.v[i] / -2, y.v[i], -log_q.v[i]) - log_divisor.v[i];
        Vec slope = divisor.v[i] * NORMAL_PEAK, step = excess / slope;
        y.v[i] += vec_fma(step * step, (y.v[i] - slope) / 2, step);
    }
    return y;
}

/* Worst error 4 ulp. */
ALWAYS_INLINE VecBatch batch_ndtri(VecBatch p) {
    VecBatch y = central_quantile(p), q;
    Mask any_far = {0};
    EACH(i) any_far |= is_far_out(p.v[i]);
    if (LIKELY(!mask_any(any_far)))
        return y;

    EACH(i) q.v[i] = vec_min(1 - p.v[i], p.v[i]);
    VecBatch far = far_quantile(q);
    EACH(i) {
        Vec size = vec_replace(vec_replace(far.v[i], ~(q.v[i] > 0), NAN), q.v[i] == 0, INFINITY);
        y.v[i] = vec_select(is_far_out(p.v[i]), vec_flip(size, p.v[i] - 0.5F), y.v[i]);
    }
    return y;
}

static Vec vec_ndtri(Vec p) {
    return ALONE(batch_ndtri, p);
}

#endif
