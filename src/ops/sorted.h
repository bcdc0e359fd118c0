/* sorted.h: what follows from putting elements in order. NaN comes last, as in sorting.h. */
#ifndef TWILL_OPS_SORTED_H
#define TWILL_OPS_SORTED_H

#include "ops/op.h"

/* The distinct elements, ascending, as a vector. It reads x on the host, for its length. */
Array *tensor_unique(Array *x);

/* For each element of v, how many of an ascending vector are less, or with `right`, not greater. */
Array *tensor_search_sorted(Array *sorted, Array *v, bool right);

/* Interpolates between the order statistics along an axis. The shape of q, whose elements lie in
 * [0, 1], comes first, and the axis is dropped. */
Array *tensor_quantile(Array *x, Array *q, int axis);

extern const Op search_sorted_op;

#endif
