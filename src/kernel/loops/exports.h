/* exports.h: the kernels of one target, for table.c to collect. kernel.h says what each does. */
#ifndef TWILL_KERNEL_LOOPS_EXPORTS_H
#define TWILL_KERNEL_LOOPS_EXPORTS_H

#include "kernel/kernel.h"
#include "kernel/simd/simd.h"

extern MapKernel *const KERNEL(map)[MAP_COUNT];
double KERNEL(map_number)(MapKind kind, double a, double b);

/* See estimated.h. kind is MAP_POW or MAP_LGAMMA, and count a multiple of a Batch of f64. */
void FOR_ISA(estimate, f64)(MapKind kind, float *out, const float *a, const float *b, size_t count);

void KERNEL(load)(void *out, const void *x, DType from, size_t count);
void KERNEL(store)(void *out, DType to, const void *x, size_t count);

void KERNEL(spread)(void *out, Stream in, size_t rows, size_t columns);

RowKernel KERNEL(sum_rows), KERNEL(max_rows), KERNEL(min_rows);
void KERNEL(add_columns)(void *out, const void *x, size_t rows, size_t columns, size_t row_step);
void KERNEL(scan)(ScanKind kind, void *out, const void *x, const void *a, Bundle runs);

extern const struct ProductKernels KERNEL(product_kernels);

#endif
