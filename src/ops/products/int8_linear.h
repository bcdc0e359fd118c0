/* int8_linear.h: linear with a weight that takes quantised activations. */
#ifndef TWILL_OPS_PRODUCTS_INT8_LINEAR_H
#define TWILL_OPS_PRODUCTS_INT8_LINEAR_H

#include "cpu/quantize.h"
#include "ops/op.h"

/* x's last axis is as long as a row of w. Any derivative in x fails. */
Array *tensor_int8_linear(Array *x, Quantized *w);

extern const Op int8_linear_op;

#endif
