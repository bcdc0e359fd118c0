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

/* Workspace that lasts to the end of the enclosing block. It is sized to the job, and not to the
 * worst case, since stack probes touch every page of a frame. */
#define STACK_ROOM(name, bytes) _Alignas(CACHE_LINE) char name[(bytes) + 1]

/* A matrix, from element (row, column) on. */
typedef struct {
    Matrix matrix;
    size_t row, column;
} Submatrix;

typedef struct {
    DType real;
    const ProductKernels *product; /* for that real */
    MatrixC c;
    Submatrix a, b;
    struct Pairing *pairing; /* NULL, but inside gemm_part() */
} GemmPart;

/* c += a @ b. No size may be 0. */
void gemm_part(const GemmPart *part);

/* Whether gemm_part() would just call the macro-kernel once, with nothing packed. */
bool gemm_part_is_one_call(const GemmPart *part);

/* Cutting the part's columns at multiples of this adds no work. */
size_t gemm_part_width(const GemmPart *part);

/* The panel_step of a PackedB. A spare row keeps the panels from lying a power of two apart, where
 * they would share cache sets. */
static inline size_t packed_step(const ProductKernels *product, size_t depth) {
    return (depth + 1) * product->panel_width;
}

#endif
