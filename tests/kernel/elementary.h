/* elementary.h: each elementary function, with the bound that docs/numerics.md states for it and
 * the wider references that it is measured against. */
#ifndef TWILL_TESTS_ELEMENTARY_H
#define TWILL_TESTS_ELEMENTARY_H

#include <math.h>

#include "kernel/kernel.h"

typedef struct {
    const char *name;
    MapKind kind;
    int bound; /* in ulp */
    long double (*unary)(long double);
    long double (*binary)(long double, long double);
    /* The same in f64, which is wide enough to judge f32 and quick enough for all of it. */
    double (*quick_unary)(double);
    double (*quick_binary)(double, double);
} Function;

static long double sigmoid(long double x) {
    return 1 / (1 + expl(-x));
}

static double quick_sigmoid(double x) {
    return 1 / (1 + exp(-x));
}

/* Plain lgamma() writes a global, so threads cannot share it. */
static double quick_lgamma(double x) {
    int sign;
    return lgamma_r(x, &sign);
}

static long double inverse_power(long double x, int n) {
    long double y = 1;
    while (n-- > 0)
        y /= x;
    return y;
}

/* Steps to the right until the asymptotic series holds, and adds the small terms first. */
static long double polygamma(long double x, long double order) {
    static const long double bernoulli[] = {1.0L / 6,  -1.0L / 30,     1.0L / 42, -1.0L / 30,
                                            5.0L / 66, -691.0L / 2730, 7.0L / 6};
    int n = (int)order, steps = 50;
    long double far = x + steps, factor = (n + 1) / 2.0L;
    long double sum = (n ? inverse_power(far, n) / n : -logl(far)) + inverse_power(far, n + 1) / 2;
    for (int k = 2; k <= 2 * (int)COUNT_OF(bernoulli); k += 2) {
        sum += bernoulli[k / 2 - 1] * factor * inverse_power(far, n + k);
        factor *= (long double)(n + k) * (n + k + 1) / ((k + 1) * (k + 2));
    }
    while (steps-- > 0)
        sum += inverse_power(x + steps, n + 1);
    return (n % 2 ? sum : -sum) * tgammal(n + 1);
}

static long double digamma(long double x) {
    return polygamma(x, 0);
}

static long double logaddexp(long double a, long double b) {
    if (isnan(a) || isnan(b))
        return NAN;
    return fmaxl(a, b) + log1pl(expl(a == b ? 0 : -fabsl(a - b)));
}

/* The exponent's rounding error is put back, since it is worth a third of an ulp in the tail. */
static long double normal_density(long double x) {
    long double square = x * x, lost = isinf(square) ? 0 : fmal(x, x, -square);
    return expl(-square / 2) * (1 - fminl(lost, 1) / 2) / sqrtl(2 * acosl(-1));
}

/* Laplace's continued fraction serves on the left, where erfcl would magnify the rounding of its
 * argument. */
static long double inverse_mills(long double x) {
    if (!(x < -4))
        return normal_density(x) / (erfcl(-x / sqrtl(2)) / 2);
    long double y = -x;
    for (int k = 60; k > 0; k--)
        y = k / y - x;
    return y;
}

static long double ndtr(long double x) {
    return x < -4 ? normal_density(x) / inverse_mills(x) : erfcl(-x / sqrtl(2)) / 2;
}

static long double log_ndtr(long double x) {
    if (x < -4)
        return -x * x / 2 - logl(inverse_mills(x) * sqrtl(2 * acosl(-1)));
    return x < 0 ? logl(ndtr(x)) : log1pl(-ndtr(-x));
}

/* Newton's method: on erf near the middle, and on log_ndtr in a tail. */
static long double ndtri(long double p) {
    if (p > 0.5)
        return -ndtri(1 - p);
    if (!(p > 0))
        return p == 0 ? -INFINITY : NAN;
    long double y = p > 0.25 ? 0 : -sqrtl(-2 * logl(p));
    for (int step = 0; step < 8; step++)
        y -= p > 0.25 ? (erfl(y / sqrtl(2)) / 2 - (p - 0.5)) / normal_density(y)
                      : (log_ndtr(y) - logl(p)) / inverse_mills(y);
    return y;
}

static double quick_ndtr(double x) {
    return erfc(-x * M_SQRT1_2) / 2;
}

/* A new function goes last: the pinned checksums take their arguments from one seeded stream. */
static const Function functions[] = {
    {"exp", MAP_EXP, 1, .unary = expl, .quick_unary = exp},
    {"expm1", MAP_EXPM1, 3, .unary = expm1l, .quick_unary = expm1},
    {"log", MAP_LOG, 1, .unary = logl, .quick_unary = log},
    {"log1p", MAP_LOG1P, 3, .unary = log1pl, .quick_unary = log1p},
    {"sin", MAP_SIN, 3, .unary = sinl, .quick_unary = sin},
    {"cos", MAP_COS, 3, .unary = cosl, .quick_unary = cos},
    {"tan", MAP_TAN, 3, .unary = tanl, .quick_unary = tan},
    {"tanh", MAP_TANH, 3, .unary = tanhl, .quick_unary = tanh},
    {"sigmoid", MAP_SIGMOID, 3, .unary = sigmoid, .quick_unary = quick_sigmoid},
    {"erf", MAP_ERF, 3, .unary = erfl, .quick_unary = erf},
    {"lgamma", MAP_LGAMMA, 3, .unary = lgammal, .quick_unary = quick_lgamma},
    {"pow", MAP_POW, 1, .binary = powl, .quick_binary = pow},
    {"atan2", MAP_ATAN2, 3, .binary = atan2l, .quick_binary = atan2},
    {"polygamma", MAP_POLYGAMMA, 3, .binary = polygamma},
    {"log2", MAP_LOG2, 2, .unary = log2l, .quick_unary = log2},
    {"log10", MAP_LOG10, 3, .unary = log10l, .quick_unary = log10},
    {"logaddexp", MAP_LOGADDEXP, 4, .binary = logaddexp},
    {"asin", MAP_ASIN, 3, .unary = asinl, .quick_unary = asin},
    {"acos", MAP_ACOS, 3, .unary = acosl, .quick_unary = acos},
    {"atan", MAP_ATAN, 3, .unary = atanl, .quick_unary = atan},
    {"sinh", MAP_SINH, 3, .unary = sinhl, .quick_unary = sinh},
    {"cosh", MAP_COSH, 3, .unary = coshl, .quick_unary = cosh},
    {"asinh", MAP_ASINH, 3, .unary = asinhl, .quick_unary = asinh},
    {"acosh", MAP_ACOSH, 3, .unary = acoshl, .quick_unary = acosh},
    {"atanh", MAP_ATANH, 3, .unary = atanhl, .quick_unary = atanh},
    {"erfc", MAP_ERFC, 4, .unary = erfcl, .quick_unary = erfc},
    {"ndtr", MAP_NDTR, 4, .unary = ndtr, .quick_unary = quick_ndtr},
    {"log_ndtr", MAP_LOG_NDTR, 5, .unary = log_ndtr},
    {"inverse_mills", MAP_INVERSE_MILLS, 5, .unary = inverse_mills},
    {"ndtri", MAP_NDTRI, 4, .unary = ndtri},
    {"digamma", MAP_DIGAMMA, 3, .unary = digamma},
};

#endif
