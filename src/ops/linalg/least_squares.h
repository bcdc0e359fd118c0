/* least_squares.h: the pseudo-inverse, and least squares, for matrices of any shape and rank.
 *
 * A singular value of at most rtol times the greatest counts as 0. A negative rtol stands for the
 * longer side times the dtype's epsilon. Derivatives are those at a constant rank. */
#ifndef TWILL_OPS_LINALG_LEAST_SQUARES_H
#define TWILL_OPS_LINALG_LEAST_SQUARES_H

#include "ops/op.h"

Array *tensor_pseudo_inverse(Array *a, double rtol, bool checks);

/* The shortest x that brings a x nearest to b, which is as for tensor_solve(). */
Array *tensor_least_squares(Array *a, Array *b, double rtol, bool checks);

extern const Op pseudo_inverse_op;

#endif
