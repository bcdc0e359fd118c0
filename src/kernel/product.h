/* product.h: the kernels that matrix products are built from.
 *
 * Vector lanes only ever hold different elements of a result, and each element is
 * one chain of fused multiply-adds in ascending depth. A chain can be stored and
 * resumed, so callers may cut a product anywhere without changing a bit.
 *
 * Steps and offsets count elements, and pointers are to reals unless said otherwise. */
#ifndef TWILL_KERNEL_PRODUCT_H
#define TWILL_KERNEL_PRODUCT_H

#include "kernel/codes.h"
#include "kernel/element.h"

enum {
    TILE_ROWS = 12,  /* the tiles of `multiply` cover this many rows with none left over */
    SWEEP_ROWS = 12, /* the most rows that `sweep` takes */
    DOT_ROWS = 4,    /* likewise for `dot` */
    DOT_UNIT = 32,   /* a depth that `dot` takes in every dtype */
};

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

/* Where the chains of a result [rows, columns] live, and how many terms to add to each. */
typedef struct {
    void *data;
    size_t row_step;
    size_t rows, columns, depth;
    bool resume; /* carry on from what data holds, rather than start from +0 */
} Chains;

/* A left operand, which is read one element at a time. Element (i, k) is at
 * i * row_step + k * depth_step or, if there are tables, row_at[i] + depth_at[k]. */
typedef struct {
    const void *data;
    size_t row_step, depth_step;
    const size_t *row_at, *depth_at;
} Scalars;

/* A right operand, which is read by vectors. Element (k, j) is at
 * k * depth_step + j / panel_width * panel_step + j % panel_width. */
typedef struct {
    const void *data;
    size_t depth_step, panel_step;
    bool padded; /* it may be read past its last column, to the end of that vector */
} Panels;

/* A right operand that is read once, in place, and widened in registers. Its dtype is a float
 * no wider than a real. Row i starts at i * row_step or, for `sweep` with a table, at row_at[i]. */
typedef struct {
    const void *data;
    DType dtype;
    size_t row_step;
    const size_t *row_at;
} Rows;

typedef void RowsKernel(const Chains *out, const Scalars *a, const Rows *b);

/* Lays x [depth, columns] out as padded Panels whose depth_step is panel_width. */
typedef void PackKernel(void *out, size_t panel_step, const void *x, size_t x_step, size_t depth,
                        size_t columns);

typedef struct ProductKernels {
    size_t vector_width, panel_width; /* in reals */
    size_t block_bytes;               /* of panels, that stay in the L2 of such a processor */

    /* Adds the terms of a @ b to the chains. If a has tables, b is padded. */
    void (*multiply)(const Chains *out, const Scalars *a, const Panels *b);

    /* Likewise for an a of at most SWEEP_ROWS rows, without tables. */
    RowsKernel *sweep;

    /* Adds the terms of a @ transpose(b). a has at most DOT_ROWS rows and a depth_step of 1. The
     * depth is at most SUM_BLOCK, and a multiple of DOT_UNIT if b is narrower than reals. */
    RowsKernel *dot;

    /* out[t] = a[t] @ b[t], an element at a time, for matrices too small to repay vectors. */
    void (*multiply_tiny)(void *out, const Matrix *a, const Matrix *b, ProductSize size);

    PackKernel *pack;         /* for an x that is stored by rows */
    PackKernel *pack_columns; /* and by columns */

    /* out [columns, rows] = transpose(x [rows, columns]). Only bits are moved. */
    void (*transpose)(void *out, size_t out_step, const void *x, size_t x_step, size_t rows,
                      size_t columns);

    /* out[i][j * stride] += x[i][j], for x [rows, columns]. */
    void (*add_rows)(void *out, size_t out_step, size_t stride, const void *x, size_t x_step,
                     size_t rows, size_t columns);

    const CodeKernels *codes; /* for quantised weights */
} ProductKernels;

#endif
