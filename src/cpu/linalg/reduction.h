/* reduction.h: Householder reductions of a square f64 matrix to two diagonals. */
#ifndef TWILL_CPU_LINALG_REDUCTION_H
#define TWILL_CPU_LINALG_REDUCTION_H

#include "cpu/linalg/block.h"
#include "kernel/spectral.h"

/* The diagonal d, and the one above it, e, whose last element is 0. */
typedef struct {
    double *d, *e;
    size_t n;
} Band;

/* A matrix of zeros whose size is n rounded up to whole spans, as the reductions need. */
Block padded_square(MatrixRoom *workspace, size_t n);

/* Multiplies a by the power of two that brings its greatest magnitude into [1, 2), and gives the
 * exponent that undoes it. Gives false if a is not finite. */
bool normalize_scale(Block a, int *exponent);

/* It includes a padded_square() and the Band. */
size_t reduction_workspace(size_t n);

Band band_new(MatrixRoom *workspace, size_t n);

/* Both use up a, which is padded. The first finds a = q T q' from its upper part, as
 * block_symmetrize() leaves it, and the second a = u B v'. */
void reduce_to_tridiagonal(Band band, Block q, Block a, MatrixRoom workspace);
void reduce_to_bidiagonal(Band band, Block u, Block v, Block a, MatrixRoom workspace);

#endif
