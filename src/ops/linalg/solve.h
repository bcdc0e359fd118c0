/* solve.h: square linear systems, and the Cholesky and LU factorisations behind them.
 *
 * With `checks`, a matrix that does not suit is an error. Without, its results are NaN. */
#ifndef TWILL_OPS_LINALG_SOLVE_H
#define TWILL_OPS_LINALG_SOLVE_H

#include "ops/op.h"

/* These take any dtypes. b is one vector, or matrices whose batch broadcasts with a's. */
Array *tensor_solve(Array *a, Array *b, bool checks);
Array *tensor_solve_triangular(Array *a, Array *b, bool lower, bool checks);
Array *tensor_inverse(Array *a, bool checks);

/* The rest take square matrices of reals. */

/* The constant factorisation of cpu/linalg/direct.h, and one of its extra rows. */
Array *lu_of(Array *a);
Array *lu_extra_row(Array *lu, int row);

/* The transposed inverse of a, given lu_of(a). */
Array *inverse_transposed(Array *a, Array *lu);

/* For rules: t^-1 b and b t^-1, where t is a triangle of a, or with TRANSPOSED its transpose. The
 * batches are alike. */
enum { UPPER = 0, LOWER = 1, TRANSPOSED = 2 };
Array *left_divided(Array *a, int triangle, Array *b);
Array *right_divided(Array *b, Array *a, int triangle);

extern const Op lu_op, lu_solve_op, triangular_solve_op;

#endif
