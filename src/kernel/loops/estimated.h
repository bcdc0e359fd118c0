/* estimated.h: call_costly, the loop for pow and lgamma.
 *
 * In f64 it calls the exact formula. In f32 it first has the f64 target run math/estimate.h over
 * a stretch of the row, and calls the exact formula only for vectors that the estimate leaves in
 * doubt. */
#ifndef TWILL_KERNEL_LOOPS_ESTIMATED_H
#define TWILL_KERNEL_LOOPS_ESTIMATED_H

#include "kernel/loops/exports.h"
#include "kernel/loops/stream.h"
#include "kernel/math/estimate.h"
#include "kernel/math/power.h"

#if REAL_BITS == 64

ALWAYS_INLINE VecBatch batch_widen(const float *x) {
    VecBatch wide;
    EACH(i) wide.v[i] = vec_load_as(x, F32, i * WIDTH);
    return wide;
}

void KERNEL(estimate)(MapKind kind, float *out, const float *a, const float *b, size_t count) {
    for (size_t at = 0; at < count; at += BATCH * WIDTH) {
        VecBatch x = batch_widen(a + at);
        Estimate y = kind == MAP_POW ? estimate_power(x, batch_widen(b + at)) : estimate_lgamma(x);
        EACH(i) {
            Floats rounded = round_if_certain(x.v[i], y.value.v[i], y.scale.v[i]);
            memcpy(out + at + i * WIDTH, &rounded, sizeof rounded);
        }
    }
}

static void call_costly(Real *out, const Stream *in, size_t rows, size_t columns,
                        UNUSED MapKind kind, BinaryFormula *exact) {
    call_binary(out, in, rows, columns, exact);
}

#else

enum { ESTIMATED = 16 };

/* Computes ESTIMATED vectors of a row, most of them from estimates. */
static void map_estimated(Real *out, StreamRow row, size_t column, MapKind kind,
                          BinaryFormula *exact) {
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

static void call_costly(Real *out, const Stream *in, size_t rows, size_t columns, MapKind kind,
                        BinaryFormula *exact) {
    size_t whole = columns - columns % (ESTIMATED * WIDTH);
    for (StreamRow row = {.a = in[0], .b = in[1]}; rows > 0; rows--, out += columns) {
        for (size_t column = 0; column < whole; column += ESTIMATED * WIDTH)
            map_estimated(out, row, column, kind, exact);
        Stream rest[] = {from_column(row.a, whole), from_column(row.b, whole)};
        call_binary(out + whole, rest, 1, columns - whole, exact);
        row = (StreamRow){.a = next_row(row.a), .b = next_row(row.b)};
    }
}

#endif
#endif
