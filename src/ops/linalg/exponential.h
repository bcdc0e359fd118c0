/* exponential.h: the matrix exponential, of square matrices of any dtype and batch. */
#ifndef TWILL_OPS_LINALG_EXPONENTIAL_H
#define TWILL_OPS_LINALG_EXPONENTIAL_H

#include "ops/op.h"

Array *tensor_matrix_exp(Array *a);

#endif
