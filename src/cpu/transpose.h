/* transpose.h: swaps two axes of raw memory, by tiles that stay in L1, on all cores. */
#ifndef TWILL_CPU_TRANSPOSE_H
#define TWILL_CPU_TRANSPOSE_H

#include "kernel/element.h"
#include "tensor/walk.h"

/* out [count, columns, rows] is x [count, rows, columns] with each matrix transposed. */
void transpose_matrices(DType dtype, void *out, const void *x, size_t count, size_t rows,
                        size_t columns);

/* The axis, other than its innermost, along which track 0 of a walk is consecutive, if reading
 * across that axis is a transpose; or else 0. */
int transposed_axis(const Walk *walk);

/* Packs the elements of x that track 0 of such a walk visits. */
void transpose_walk(DType dtype, void *out, const void *x, const Walk *walk);

#endif
