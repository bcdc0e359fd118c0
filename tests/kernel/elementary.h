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
};

#endif
