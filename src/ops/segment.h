/* segment.h: combining the slices of a tensor that have one id. An id may come any number of times.
 */
#ifndef TWILL_OPS_SEGMENT_H
#define TWILL_OPS_SEGMENT_H

#include "ops/op.h"

/* A copy of x with v added at the ids along an axis, in the order of the ids. v broadcasts to the
 * shape that indexing there would give. */
Array *tensor_scatter_add(Array *x, Array *ids, Array *v, int axis);

/* The shape of v starts with that of the ids. Row i of the result combines the slices whose id is
 * i. With no such slice, a maximum is the least value of its dtype. */
Array *tensor_segment_sum(Array *v, Array *ids, Dim count);
Array *tensor_segment_max(Array *v, Array *ids, Dim count);

extern const Op segment_argmax_op;

#endif
