/* spectral.h: the passes over a matrix that eigh and svd make, in f64.
 *
 * A row's length is a multiple of SPAN, with zeros to fill it. A dot product has a chain of
 * multiply-adds for each column mod SPAN, and adds them by halves: i to i + 4, i + 2 and i + 1. */
#ifndef TWILL_KERNEL_SPECTRAL_H
#define TWILL_KERNEL_SPECTRAL_H

#include "base/common.h"

enum { SPAN = 8 };

/* One step of the reduction to tridiagonal form. The matrix is stored on and above its diagonal
 * blocks of SPAN by SPAN. */
typedef struct {
    double *a;
    size_t length;
    const double *v, *w; /* the last step's update, a -= v w' + w v', which has not been made yet */
    const double *u;     /* this step's reflector */
} SymmetricStep;

/* One step of the reduction to bidiagonal form. */
typedef struct {
    double *a;
    size_t length;
    size_t column;       /* the first that is left. The vectors along a row are 0 before it. */
    const double *u, *y; /* the last step's update, a -= u y', which has not been made yet */
    const double *v;     /* this step's reflector from the right, I - v v' / divisor */
    double divisor;
} BidiagonalStep;

/* Of two rows x and y, it makes c x + s y and c y - s x. */
typedef struct {
    double c, s;
} Rotation;

/* Rotations of rows first and first + 1, then of the next two, and so on. */
typedef struct {
    size_t first, count;
} Sweep;

typedef struct {
    /* Makes the update in the SPAN rows from `row` on, and adds their part of a u to `product`. */
    void (*symmetric_rows)(const SymmetricStep *step, size_t row, double *product);

    /* Makes the update and the reflection in `count` rows. It adds each row, times its element in
     * the step's column, to `product`. */
    void (*bidiagonal_rows)(const BidiagonalStep *step, size_t row, size_t count, double *product);

    /* Applies the sweeps, whose rotations follow one another, to packed rows of strip_width. */
    void (*rotate)(double *strip, const Sweep *sweeps, size_t count, const Rotation *rotations);
    size_t strip_width;
} SpectralKernels;

const SpectralKernels *spectral_kernels(void);

#endif
