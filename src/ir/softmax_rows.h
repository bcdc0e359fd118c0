/* softmax_rows.h: softmax and its relatives along rows, in one pass over memory.
 *
 * A few rows at a time go through every step while they are in the first-level
 * cache. The steps are the kernels that softmax.c composes for any other axis, so
 * the bits are the same. */
#ifndef TWILL_IR_SOFTMAX_ROWS_H
#define TWILL_IR_SOFTMAX_ROWS_H

#include "tensor/array.h"

typedef enum { SOFTMAX, LOG_SOFTMAX, LOGSUMEXP } SoftmaxKind;

/* The length of the rows along these axes, or 0 if they are not the last ones, or too long. */
size_t softmax_row_length(Shape shape, Axes axes);

/* x is f32 or f64, not traced, and perhaps pending. The result has its dtype and this shape. */
Array *softmax_rows(SoftmaxKind kind, Array *x, size_t length, Shape result);

#endif
