/* diagonals.h: the diagonals and triangles of matrices of any dtype, along the last two axes.
 *
 * Diagonal k holds the elements whose column less their row is k. */
#ifndef TWILL_OPS_LINALG_DIAGONALS_H
#define TWILL_OPS_LINALG_DIAGONALS_H

#include "ops/op.h"

Array *tensor_diagonal(Array *x, Dim k);

/* The square matrices that have these vectors as diagonal k, and else zeros. */
Array *tensor_diagonal_matrices(Array *vectors, Dim k);

/* x with zeros above diagonal k, and with zeros below it. */
Array *tensor_lower(Array *x, Dim k);
Array *tensor_upper(Array *x, Dim k);

/* The mask of the main diagonal of x's matrices. */
Array *diagonal_mask(const Array *x);

/* The identity matrix that has x's columns, in its dtype. */
Array *identity_like(const Array *x);

#endif
