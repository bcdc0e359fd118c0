/* factors.h: factorisations into triangular and orthogonal matrices, of any dtype and batch. */
#ifndef TWILL_OPS_LINALG_FACTORS_H
#define TWILL_OPS_LINALG_FACTORS_H

#include "ops/op.h"

/* The lower L with L L' = a. Without `checks`, it is NaN for a matrix that has none. */
Array *tensor_cholesky(Array *a, bool checks);

/* U and, below its diagonal, L; and the i32 row of a that each row of L U is. */
void tensor_lu(Array *a, Array *results[2]);

/* The reduced q and r. */
void tensor_qr(Array *a, Array *results[2]);

/* The same for reals, with at least as many rows as columns. */
void qr_of_tall(Array *a, Array *results[2]);

extern const Op cholesky_op, lu_factors_op, qr_op;

#endif
