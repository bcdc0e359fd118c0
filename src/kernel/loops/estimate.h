/* estimate.h: f32 results of pow and lgamma, from plain f64 arithmetic.
 *
 * By definition these round the f64 function, which works at twice f64's precision. A far
 * cheaper estimate with a bound on its error nearly always tells which f32 that gives: both ends
 * of its range round alike. Where they do not, it gives NaN, and the f32 target takes the long way.
 * call_costly is the loop for these two functions, in either type. */
#ifndef TWILL_KERNEL_LOOPS_ESTIMATE_H
#define TWILL_KERNEL_LOOPS_ESTIMATE_H

#include "kernel/loops/exports.h"
#include "kernel/loops/stream.h"
#include "kernel/math/exponential.h"
#include "kernel/math/gamma.h"
#include "kernel/math/power.h"

#if REAL_BITS == 64

/* The error of each estimate is below 2^-44 of its scale, and that of the function far below. */
#define ESTIMATE_MARGIN 0x1p-42

typedef struct {
    Batch value, scale;
} Estimate;

ALWAYS_INLINE Batch batch_widen(const float *x) {
    Batch wide;
    EACH(i) wide.v[i] = vec_load_as(x, F32, i * WIDTH);
    return wide;
}

/* Any positive f32 is a normal f64. Beyond the clamp, the power is 0 or infinite in f32; short of
 * it, two roundings of the exponent are worth at most 2^-44 of the power. */
ALWAYS_INLINE Estimate estimate_power(Batch x, Batch p) {
    Batch y = log_usual(x), exponent;
    EACH(i) exponent.v[i] = vec_clamp(y.v[i] * p.v[i], -110, 110);
    y = exp_usual(exponent);
    EACH(i) y.v[i] = vec_replace(y.v[i], vec_is_nan(exponent.v[i]), NAN);
    return (Estimate){y, y};
}

/* Stirling's series at z = x + STIRLING_FROM, less the logarithm of the steps from x to there.
 * That is no less than -96, and the series is at least 8. */
ALWAYS_INLINE Estimate estimate_lgamma(Batch x) {
    Batch z = x, steps = batch_of(vec_broadcast(1)), inverse;
    UNROLL for (int step = 0; step < STIRLING_FROM; step++) {
        EACH(i) steps.v[i] *= z.v[i];
        EACH(i) z.v[i] = x.v[i] + (Real)(step + 1);
    }
    EACH(i) inverse.v[i] = 1 / z.v[i];
    Batch series = BATCH_POLYNOMIAL(batch_square(inverse), STIRLING_TERMS);
    Batch log_z = log_usual(z), log_steps = log_usual(steps);
    Estimate y;
    EACH(i) {
        Vec rest = vec_fma(series.v[i], inverse.v[i], vec_broadcast(STIRLING_CONSTANT[0]));
        y.scale.v[i] = vec_fma(z.v[i] - 0.5, log_z.v[i] - 1, rest);
        y.value.v[i] = y.scale.v[i] - log_steps.v[i];
    }
    return y;
}

/* It holds for a positive x, up to where the steps of lgamma could overflow. */
ALWAYS_INLINE void store_if_certain(float *out, Vec x, Vec value, Vec scale) {
    value = vec_replace(value, ~((x > 0) & (x < 0x1p100)), NAN);
    Floats low = __builtin_convertvector(vec_fma_by(scale, -ESTIMATE_MARGIN, value), Floats);
    Floats high = __builtin_convertvector(vec_fma_by(scale, ESTIMATE_MARGIN, value), Floats);
    Ints nan_unless_equal = (Ints)low | (low != high);
    memcpy(out, &nan_unless_equal, sizeof nan_unless_equal);
}

void KERNEL(estimate)(MapKind kind, float *out, const float *a, const float *b, size_t count) {
    for (size_t at = 0; at < count; at += BATCH * WIDTH) {
        Batch x = batch_widen(a + at);
        Estimate y = kind == MAP_POW ? estimate_power(x, batch_widen(b + at)) : estimate_lgamma(x);
        EACH(i) store_if_certain(out + at + i * WIDTH, x.v[i], y.value.v[i], y.scale.v[i]);
    }
}

static void call_costly(Real *out, const Stream *in, size_t rows, size_t columns,
                        UNUSED MapKind kind, Binary *exact) {
    call_binary(out, in, rows, columns, exact);
}

#else

enum { ESTIMATED = 16 };

/* Computes ESTIMATED vectors of a row, most of them from estimates. */
static void map_estimated(Real *out, Row row, size_t column, MapKind kind, Binary *exact) {
    Vec a[ESTIMATED], b[ESTIMATED], y[ESTIMATED];
    for (size_t i = 0; i < ESTIMATED; i++) {
        a[i] = fetch(row.a, column + i * WIDTH, WIDTH);
        b[i] = fetch(row.b, column + i * WIDTH, WIDTH);
    }
    FOR_ISA(estimate, f64)(kind, (Real *)y, (Real *)a, (Real *)b, ESTIMATED * WIDTH);
    for (size_t i = 0; i < ESTIMATED; i++) {
        bool is_short = kind == MAP_POW && mask_any(has_short_formula(b[i]));
        bool is_doubtful = is_short || mask_any(vec_is_nan(y[i]));
        vec_store(out + column + i * WIDTH, is_doubtful ? exact(a[i], b[i]) : y[i]);
    }
}

static Stream from_column(Stream in, size_t column) {
    in.data = (const Real *)in.data + (in.repeats ? 0 : column);
    return in;
}

static void call_costly(Real *out, const Stream *in, size_t rows, size_t columns, MapKind kind,
                        Binary *exact) {
    size_t whole = columns - columns % (ESTIMATED * WIDTH);
    for (Row row = {.a = in[0], .b = in[1]}; rows > 0; rows--, out += columns) {
        for (size_t column = 0; column < whole; column += ESTIMATED * WIDTH)
            map_estimated(out, row, column, kind, exact);
        Stream rest[] = {from_column(row.a, whole), from_column(row.b, whole)};
        call_binary(out + whole, rest, 1, columns - whole, exact);
        row = (Row){.a = next_row(row.a), .b = next_row(row.b)};
    }
}

#endif
#endif
