/* fill.h: the primitives with no operands, which make a tensor from sizes and numbers.
 *
 * With `hollow`, each runs only its shape rule, and gives a hollow array. */
#ifndef TWILL_OPS_FILL_H
#define TWILL_OPS_FILL_H

#include "ops/op.h"

Array *tensor_fill(DType dtype, Shape shape, double value, bool hollow);

/* The identity matrix of shape [n, n]. */
Array *tensor_eye(DType dtype, Dim n, bool hollow);

/* The f64 vector of start + i * step. */
Array *tensor_range(double start, double step, Dim count, bool hollow);

/* Evenly spaced f64s from start to exactly stop. A single one is start. */
Array *tensor_linspace(double start, double stop, Dim count, bool hollow);

extern const Op fill_op, eye_op, range_op;

#endif
