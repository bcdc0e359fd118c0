/* gemm_trim.h: the macro-kernel, less the terms that provably change nothing.
 *
 * The rows of a triangular or banded matrix, such as the weights of causal attention, begin or end
 * with long runs of zeros. Zero times a finite number is a zero, and adding a zero changes no sum
 * but -0. So such a run is skipped if the other operand is finite there, and no sum is -0. */
#ifndef TWILL_CPU_GEMM_TRIM_H
#define TWILL_CPU_GEMM_TRIM_H

#include "kernel/product.h"

/* The operands of one call of the macro-kernel. A has no tables, and B is packed. */
typedef struct {
    DType real;
    const ProductKernels *product; /* for that real */
    MatrixC c;
    MatrixA a;
    PackedB b;
} GemmBlock;

/* c += a @ b, with the bits of product->multiply. */
void gemm_trimmed(const GemmBlock *block);

#endif
