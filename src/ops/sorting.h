/* sorting.h: sorting, argmax and the other operations that choose elements by their size.
 *
 * Each finds positions, which are i32 constants, and reads the elements there,
 * so a derivative goes to the elements chosen. Of equal elements the first wins
 * or comes first. NaN sorts above +Inf, and counts as either extreme. */
#ifndef TWILL_OPS_SORTING_H
#define TWILL_OPS_SORTING_H

#include "ops/op.h"

typedef enum { LEAST, GREATEST } Extreme;

/* The position of the extreme along an axis, which stays with length 1. */
Array *tensor_find_extreme(Array *x, int axis, Extreme extreme);

Array *tensor_running_extreme(Array *x, int axis, Extreme extreme);

/* The positions of the first `count` elements of a stable sort that starts at this extreme. */
Array *tensor_argsort(Array *x, int axis, Extreme first, Dim count);

/* The elements of x at such positions. */
Array *tensor_at_positions(Array *x, Array *positions, int axis);

/* The axis is dropped. */
Array *tensor_median(Array *x, int axis);

extern const Op find_extreme_op, track_extreme_op, argsort_op;

#endif
