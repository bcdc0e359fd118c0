/* integer.h: exact arithmetic on i64 elements, on raw memory that need not be aligned.
 *
 * The float kernels cannot serve, since an f64 holds every whole number only up to 2^53. Work is
 * shared among the cores. After a fault the result's elements mean nothing. */
#ifndef TWILL_CPU_INTEGER_H
#define TWILL_CPU_INTEGER_H

#include "cpu/gemm.h"
#include "kernel/kernel.h"
#include "tensor/shape.h"

typedef enum { INTEGERS_EXACT, INTEGERS_OVERFLOW, INTEGERS_DIVIDE_BY_ZERO } IntegerOutcome;

/* The elementwise function `kind`, which must map integers to integers. Each operand is `count`
 * elements, or one that repeats. All are i64, but the condition of MAP_WHERE and the result of a
 * comparison are bool. */
IntegerOutcome integers_map(MapKind kind, void *out, const Stream *in, size_t count);

/* The sign of a - b, for i64 elements a and f64 elements b: -1, 0, 1 or NaN. */
void integers_compare(double *out, Stream a, Stream b, size_t count);

/* Any kind of scan but a recurrence. */
IntegerOutcome integers_scan(ScanKind kind, int64_t *out, const void *x, Runs runs);

/* The matrix product of two i64 operands, added to out. */
IntegerOutcome integers_multiply(int64_t *out, Matrix a, Matrix b, ProductSize size);

#endif
