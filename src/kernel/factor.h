/* factor.h: the innermost steps of the factorisations in cpu/linalg/. Steps count elements.
 *
 * Lanes hold different elements, or partial sums whose order is fixed here, so no result depends
 * on the width of a vector. */
#ifndef TWILL_KERNEL_FACTOR_H
#define TWILL_KERNEL_FACTOR_H

#include "kernel/element.h"

/* The most rows or columns that a factorisation takes in one call. */
enum { PANEL = 16 };

/* A part of a row-major matrix of reals. */
typedef struct {
    void *data;
    size_t step, rows, columns;
    DType real;
} Block;

/* One triangle of a square block, perhaps read transposed. The other is never read. */
typedef struct {
    Block block;
    bool is_lower; /* as it is read */
    bool is_transposed;
    bool has_unit_diagonal; /* which is then not read either */
} Triangle;

/* The greatest magnitudes among a matrix's elements, and among its differences from its transpose.
 */
typedef struct {
    double size, gap;
} Asymmetry;

typedef struct {
    /* As ProductKernels.pack, for -x. x_step may be negative. */
    void (*pack_negated)(void *out, size_t panel_step, const void *x, ptrdiff_t x_step,
                         size_t depth, size_t columns);

    /* Overwrites b with the X for which t X = b. t has at most PANEL rows. */
    void (*substitute)(const Triangle *t, const Block *b);

    /* Overwrites the upper triangle with the U for which U' U = a, and may spoil the lower. Gives
     * the count of pivots that come before the first one that is not positive. */
    size_t (*cholesky)(const Block *a);

    /* LU with partial pivoting of the panel whose columns are the rows of this block. Step j
     * exchanges positions j and pivots[j]. */
    void (*eliminate)(const Block *columns, int32_t *pivots);

    /* The same for a whole matrix of at most PANEL rows, which is not transposed. */
    void (*eliminate_square)(const Block *a, int32_t *pivots);

    /* Householder QR of a panel whose elements are of moderate size. It leaves R on and above the
     * diagonal, and each v below it. A reflection is I - v v' / divisor, where v starts with 1.
     * `column` is room for a column. */
    void (*reflect)(const Block *panel, void *divisors, void *column);

    /* out = the mean of out and x, which have one shape. It widens *seen. */
    void (*average)(const Block *out, const Block *x, Asymmetry *seen);

    /* peaks[j] = the greatest magnitude in column j that is no NaN. */
    void (*column_peaks)(void *peaks, const Block *x);
} FactorKernels;

/* As kernels_for(). */
const FactorKernels *factor_kernels_for(DType real);

#endif
