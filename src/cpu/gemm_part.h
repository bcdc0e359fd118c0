/* gemm_part.h: one thread's part of a matrix product, cut to fit that core's caches.
 *
 * A part runs on the calling thread and takes its workspace from the stack, so a
 * piece of pool work may call it. It knows nothing of SUM_BLOCK: whatever the
 * depth, each element is one unbroken chain. */
#ifndef TWILL_CPU_GEMM_PART_H
#define TWILL_CPU_GEMM_PART_H

#include "base/memory.h"
#include "cpu/gemm.h"
#include "cpu/gemm_cut.h"
#include "cpu/range.h"
#include "kernel/product.h"

/* Workspace to the end of the enclosing block. Its size follows the job's, since some
 * compilers touch every page of a frame. */
#define STACK_ROOM(name, bytes) _Alignas(CACHE_LINE) char name[(bytes) + 1]

/* A matrix, from element (row, column) on. */
typedef struct {
    Matrix matrix;
    size_t row, column;
} Operand;

typedef struct {
    DType real;
    const ProductKernels *product; /* for that real */
    Chains out;
    Operand a, b;
} Part;

/* Adds the terms of a @ b to the chains. No size may be 0. */
void gemm_part(const Part *part);

/* Cutting the part's columns at multiples of this adds no work. */
size_t gemm_part_width(const Part *part);

/* The panel_step of packed Panels. Their spare row keeps them from lying a power of two apart,
 * where they would share cache sets. */
static inline size_t packed_step(const ProductKernels *product, size_t depth) {
    return (depth + 1) * product->panel_width;
}

#endif
