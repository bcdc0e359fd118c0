/* gemm.h: the matrix product on raw memory, blocked for the caches and shared among the cores.
 *
 * Each element of a product is one chain of fused multiply-adds in ascending k,
 * from +0, for each block of SUM_BLOCK k, with the blocks' totals added in
 * order. Nothing else about a call can reach a result. */
#ifndef TWILL_GEMM_H
#define TWILL_GEMM_H

#include "kernel/element.h"
#include "kernel/product.h"

/* Element (i, j) of matrix t is at data[t * batch_step + i * row_step + j * column_step].
 * One of row_step and column_step is 1. A batch_step of 0 uses one matrix throughout. */
typedef struct {
    const void *data;
    DType dtype;
    size_t row_step, column_step, batch_step;
} Matrix;

typedef struct {
    size_t batch, m, n, k;
} ProductSize;

/* out[t] = a[t] @ b[t], as consecutive row-major [m, n] matrices of real, which is
 * F32 or F64. Operands of any dtype are converted to real as they are read. */
void gemm(DType real, void *out, Matrix a, Matrix b, ProductSize size);

/* Likewise for one product, where b is the integer codes of `rows`, or their transpose. */
void gemm_codes(DType real, void *out, Matrix a, const Rows *rows, bool transposed,
                ProductSize size);

/* Adds to out each of `count` consecutive arrays of its length, in order. */
void add_totals(DType real, void *out, const void *totals, size_t count, size_t length);

#endif
