/* gemm_part.h: one thread's part of a matrix product, cut to fit that core's caches.
 *
 * A part runs on the calling thread and takes its workspace from the stack, so a
 * piece of pool work may call it. It knows nothing of SUM_BLOCK: whatever the
 * depth, each element is one unbroken chain. */
#ifndef TWILL_GEMM_PART_H
#define TWILL_GEMM_PART_H

#include "kernel/product.h"
#include "tensor/gemm.h"
#include "tensor/gemm_cut.h"

/* A matrix, from element (row, column) on. */
typedef struct {
    Matrix matrix;
    size_t row, column;

    /* On the left, tables may stand in for steps of 0: element (i, j) is then the
     * real at row_at[i] + column_at[j]. */
    const size_t *row_at, *column_at;

    /* On the right, integer codes may stand in for the data: their rows are the
     * matrix's rows if its column_step is 1, and otherwise its columns. */
    const Rows *codes;
} Operand;

typedef struct {
    DType real;
    const ProductKernels *product; /* for that real */
    Chains out;
    Operand a, b;
} Part;

/* Adds the terms of a @ b to the chains. No size may be 0. */
void gemm_part(const Part *part);

#endif
