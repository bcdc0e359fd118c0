/* segment.h: reducing groups of a tensor's rows: those that have one id, which may come any number
 * of times, or those that lie between two bounds. */
#ifndef TWILL_OPS_SEGMENT_H
#define TWILL_OPS_SEGMENT_H

#include "cpu/slices.h"
#include "ops/op.h"

/* A copy of x with v added at the ids along an axis, in the order of the ids. v broadcasts to the
 * shape that indexing there would give. */
Array *tensor_scatter_add(Array *x, Array *ids, Array *v, int axis);

/* The shape of v starts with that of the ids. Row i of the result combines the slices whose id is
 * i. With no such slice, a maximum is the least value of its dtype. */
Array *tensor_segment_sum(Array *v, Array *ids, Dim count);
Array *tensor_segment_max(Array *v, Array *ids, Dim count);

/* Element i is the reduction of all of x[starts[i]:stops[i]], with the bits that it has alone. */
Array *tensor_reduce_slices(Array *x, Array *starts, Array *stops, SliceReduction reduction);

extern const Op segment_argmax_op, reduce_slices_op;

#endif
