/* product.h: the kernels of GEMM, C += A @ B, and the packing that feeds them.
 *
 * Vector lanes only ever hold different elements of C, and each element is one chain of fused
 * multiply-adds in ascending depth, which is the index k. A chain can be stored and resumed, so
 * callers may block a product in any way without changing a bit.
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

/* A block of C [rows, columns], and the depth of the product that is added to it. */
typedef struct {
    void *data;
    size_t row_step;
    size_t rows, columns, depth;
    bool resume; /* add to what data holds (beta = 1), or else start from +0 (beta = 0) */
} MatrixC;

/* A block of A, whose elements are broadcast one at a time. Element (i, k) is at
 * i * row_step + k * depth_step or, if A is indirect and has tables, row_at[i] + depth_at[k]. */
typedef struct {
    const void *data;
    size_t row_step, depth_step;
    const size_t *row_at, *depth_at;
    bool is_paired; /* its elements and B's are pairs, and the depth counts those */
} MatrixA;

/* A block of B in panels, which is read by vectors. Element (k, j) is at
 * k * depth_step + j / panel_width * panel_step + j % panel_width. A row-major B fits this form
 * with no copy, given a panel_step of panel_width. */
typedef struct {
    const void *data;
    size_t depth_step, panel_step;
    bool padded; /* it may be read past its last column, to the end of that vector */
} PackedB;

/* A B that is read once, without packing, and widened in registers. Its dtype is a float no wider
 * than a real. Row i starts at i * row_step or, for `sweep` with a table, at row_at[i]. */
typedef struct {
    const void *data;
    DType dtype;
    size_t row_step;
    const size_t *row_at;
} UnpackedB;

/* A matrix of vectors, of which (i, j) starts at row_at[i] + column_at[j]. */
typedef struct {
    void *data;
    const size_t *row_at, *column_at;
} LaneMatrix;

/* A chain starts from +0 and is stored in C, or continues from C, or starts from +0 and is then
 * added to C. */
typedef enum { CHAIN_STORED, CHAIN_RESUMED, CHAIN_ADDED } LaneChain;

/* A product c [rows, columns] = a @ b in each lane. No two elements of c overlap. */
typedef struct {
    LaneMatrix c, a, b;
    size_t rows, columns, depth;
    LaneChain chain;
} LaneProduct;

typedef void UnpackedKernel(const MatrixC *c, const MatrixA *a, const UnpackedB *b);

/* Packs x [depth, columns] as a padded PackedB whose depth_step is panel_width. */
typedef void PackKernel(void *out, size_t panel_step, const void *x, size_t x_step, size_t depth,
                        size_t columns);

/* `count` runs of `length` consecutive reals, which start `step` apart. */
typedef struct {
    const void *data;
    size_t step, count, length;
} RealLines;

typedef struct {
    size_t begin, end;
} LineExtent;

/* A pair is two bf16 terms of one chain in the place of one f32, the earlier in the high half. One
 * instruction adds both products, as two fused multiply-adds would, except that it takes every
 * subnormal number for zero. A last term that has no partner gets a zero.
 *
 * These kernels pair up x [lines, length], and write consecutive lines. They return the least
 * exponent field of an element that is not zero, or more than any field if there is none. */
typedef unsigned PairKernel(void *out, const void *x, size_t x_step, size_t lines, size_t length);

typedef struct {
    PairKernel *along;  /* neighbours in a line */
    PairKernel *across; /* neighbouring lines */
} PairKernels;

/* Whether this processor has that instruction, and is known to gain by it. */
bool processor_multiplies_pairs(void);

typedef struct ProductKernels {
    size_t vector_width, panel_width; /* in reals */
    size_t block_bytes;               /* the size of a packed block of B, which should stay in L2 */

    /* The macro-kernel: c += a @ b, one register tile at a time. If a has tables, b must be
     * padded. The depth may be 0. */
    void (*multiply)(const MatrixC *c, const MatrixA *a, const PackedB *b);

    /* c += a @ b, for an a of at most SWEEP_ROWS rows, without tables. */
    UnpackedKernel *sweep;

    /* c += a @ transpose(b). a has at most DOT_ROWS rows and a depth_step of 1. The depth is at
     * most SUM_BLOCK, and a multiple of DOT_UNIT if b is narrower than reals. */
    UnpackedKernel *dot;

    /* out[t] = a[t] @ b[t] in scalar arithmetic, for matrices too small to gain from vectors. */
    void (*multiply_tiny)(void *out, const Matrix *a, const Matrix *b, ProductSize size);

    void (*multiply_lanes)(const LaneProduct *product);

    PackKernel *pack;         /* for an x that is stored by rows */
    PackKernel *pack_columns; /* and by columns */

    /* out [columns, rows] = transpose(x [rows, columns]). Only bits are moved. */
    void (*transpose)(void *out, size_t out_step, const void *x, size_t x_step, size_t rows,
                      size_t columns);

    /* out[i][j * stride] += x[i][j], for x [rows, columns]. */
    void (*add_rows)(void *out, size_t out_step, size_t stride, const void *x, size_t x_step,
                     size_t rows, size_t columns);

    /* Outside this extent, every line has only zeros, of either sign. It may be a little wider than
     * it need be. */
    LineExtent (*nonzero_extent)(RealLines x);

    bool (*holds_nonfinite)(RealLines x);
    bool (*holds_negative_zero)(RealLines x);

    const CodeKernels *codes; /* for quantised weights */
    const PairKernels *pairs; /* NULL if `multiply` takes none */
} ProductKernels;

#endif
