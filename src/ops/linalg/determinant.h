/* determinant.h: determinants of square matrices of any dtype and batch, from their LU factors. */
#ifndef TWILL_OPS_LINALG_DETERMINANT_H
#define TWILL_OPS_LINALG_DETERMINANT_H

#include "ops/op.h"

Array *tensor_determinant(Array *a);

/* The sign, and the logarithm of the magnitude. */
void tensor_log_determinant(Array *a, Array *results[2]);

extern const Op determinant_op, log_determinant_op;

#endif
