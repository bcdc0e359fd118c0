/* gemm.h: the matrix product (GEMM) on raw memory, cache-blocked and threaded.
 *
 * Each element of a product is one chain of fused multiply-adds in ascending k,
 * from +0, for each block of SUM_BLOCK k, with the blocks' totals added in
 * order. Nothing else about a call affects a result. */
#ifndef TWILL_CPU_GEMM_H
#define TWILL_CPU_GEMM_H

#include "cpu/range.h"
#include "kernel/product.h"

/* out[t] = a[t] @ b[t], as consecutive row-major [m, n] matrices of real, which is
 * F32 or F64. Operands of any dtype are converted to real as they are read. */
void gemm(DType real, void *out, Matrix a, Matrix b, ProductSize size);

/* Work on a finished block of one product. The thread that computed the block does it, while the
 * block is in its cache, so it must keep the rules of a piece (base/pool.h). */
typedef struct {
    void (*run)(const void *data, Range rows, Range columns);
    const void *data;
} Epilogue;

/* Whether the product is one that threads share, each finishing its own blocks. */
bool gemm_takes_epilogue(DType real, ProductSize size);

/* gemm() for such a product, and then the epilogue on each element once. */
void gemm_then(DType real, void *out, Matrix a, Matrix b, ProductSize size, Epilogue epilogue);

/* A product that is one call of the macro-kernel, on its operands as they lie. */
typedef struct {
    const ProductKernels *kernels;
    MatrixC c;
    MatrixA a;
    PackedB b;
    bool is_transposed; /* the kernel's a is the product's b, and its b the product's a */
} SmallProduct;

/* Sets all but the data, for operands that hold reals. False if the product is no such one. */
bool gemm_plan_small(DType real, Matrix a, Matrix b, ProductSize size, SmallProduct *plan);

/* Adds to out each of `count` consecutive arrays of its length, in order. */
void add_totals(DType real, void *out, const void *totals, size_t count, size_t length);

#endif
