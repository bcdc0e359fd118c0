/* product.h: the kernels that matrix products are built from.
 *
 * Vector lanes only ever hold different elements of a result, and each element is
 * one chain of fused multiply-adds in ascending depth. A chain can be stored and
 * resumed, so callers may cut a product anywhere without changing a bit.
 *
 * Steps and offsets count elements, and pointers are to reals unless said otherwise. */
#ifndef TWILL_PRODUCT_H
#define TWILL_PRODUCT_H

#include "kernel/codes.h"

enum {
    TILE_ROWS = 6, /* the rows of a result that `multiply` holds in registers */
    DOT_ROWS = 4,  /* likewise for `dot` */
    DOT_UNIT = 32, /* a depth that `dot` takes in every encoding */
};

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

/* A right operand, which is read by whole vectors, even past its last column. Element
 * (k, j) is at k * depth_step + j / panel_width * panel_step + j % panel_width. */
typedef struct {
    const void *data;
    size_t depth_step, panel_step;
} Panels;

typedef enum { AS_F64, AS_F32, AS_BF16, AS_F16, AS_INT8, AS_INT4 } Encoding;

/* Rows of consecutive elements. An integer code stands for code * scale, with the scale
 * and the product each rounded to a real. quantize.h says how codes are laid out. */
typedef struct {
    const void *data;
    Encoding encoding;
    size_t row_bytes;
    const double *scales; /* one a row for AS_INT8, one a group for AS_INT4 */
    size_t row_scales;
} Rows;

typedef struct ProductKernels {
    size_t vector_width, panel_width; /* in reals; both are powers of two */

    /* Adds the terms of a @ b to the chains. */
    void (*multiply)(const Chains *out, const Scalars *a, const Panels *b);

    /* Adds the terms of a @ transpose(b), from column `first` of b on, without copying b. a has
     * at most DOT_ROWS rows and a depth_step of 1. b's elements are no wider than reals; if they
     * are narrower, the depth and `first` are multiples of DOT_UNIT. */
    void (*dot)(const Chains *out, const Scalars *a, const Rows *b, size_t first);

    /* Lays x [depth, columns] out as Panels whose depth_step is panel_width. */
    void (*pack)(void *out, size_t panel_step, const void *x, size_t x_step, size_t depth,
                 size_t columns);

    /* out [columns, rows] = transpose(x [rows, columns]) */
    void (*transpose)(void *out, size_t out_step, const void *x, size_t x_step, size_t rows,
                      size_t columns);

    /* The reals that `count` integer codes of a row stand for, from column `first` on. */
    void (*decode)(void *out, const Rows *x, size_t row, size_t first, size_t count);

    /* out[i][j * stride] += x[i][j], for x [rows, columns] of consecutive rows. */
    void (*add_rows)(void *out, size_t out_step, size_t stride, const void *x, size_t rows,
                     size_t columns);

    const CodeKernels *codes; /* for quantised weights */
} ProductKernels;

/* The integer code at a column of a row that is AS_INT8 or AS_INT4. */
static inline int code_at(const uint8_t *row, Encoding encoding, size_t column) {
    if (encoding == AS_INT8)
        return (row[column] ^ 0x80) - 0x80;
    int half = row[column / 2] >> (column % 2 * 4) & 0xf;
    return (half ^ 8) - 8;
}

#endif
