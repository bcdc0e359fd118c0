/* spectral.h: eigenvalues and singular values, of matrices of any dtype and batch.
 *
 * Both are computed in f64. With `checks`, a matrix that does not suit is an error. Without, its
 * results are NaN. */
#ifndef TWILL_OPS_LINALG_SPECTRAL_H
#define TWILL_OPS_LINALG_SPECTRAL_H

#include "ops/op.h"

/* The ascending values of a symmetric matrix, and its vectors as columns. */
void tensor_eigh(Array *a, bool checks, Array *results[2]);

/* The reduced u, the descending values, and v'. */
enum { SVD_U, SVD_S, SVD_VT, SVD_RESULTS };
void tensor_svd(Array *a, bool checks, Array *results[SVD_RESULTS]);

extern const Op eigh_op, svd_op;

#endif
