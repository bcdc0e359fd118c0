/* gemm.h: the matrix product (GEMM) on raw memory, cache-blocked and threaded.
 *
 * Each element of a product is one chain of fused multiply-adds in ascending k,
 * from +0, for each block of SUM_BLOCK k, with the blocks' totals added in
 * order. Nothing else about a call affects a result. */
#ifndef TWILL_CPU_GEMM_H
#define TWILL_CPU_GEMM_H

#include "kernel/product.h"

/* out[t] = a[t] @ b[t], as consecutive row-major [m, n] matrices of real, which is
 * F32 or F64. Operands of any dtype are converted to real as they are read. */
void gemm(DType real, void *out, Matrix a, Matrix b, ProductSize size);

/* Adds to out each of `count` consecutive arrays of its length, in order. */
void add_totals(DType real, void *out, const void *totals, size_t count, size_t length);

#endif
