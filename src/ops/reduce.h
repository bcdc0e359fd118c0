/* reduce.h: reductions: one value from all the elements along some axes. */
#ifndef TWILL_OPS_REDUCE_H
#define TWILL_OPS_REDUCE_H

#include "ops/op.h"

typedef struct {
    Axes axes;
    int64_t keep; /* 1 if the axes stay, with length 1; or 0 */
} Reduction;

#define REDUCTION_ATTRIBUTES "axes: Axes, keep"

/* Along one axis, which stays so that the result broadcasts against x. */
static inline Reduction keeping_axis(int axis) {
    return (Reduction){.axes = axis_bit(axis), .keep = true};
}

Array *tensor_sum(Array *x, Reduction reduction);
Array *tensor_mean(Array *x, Reduction reduction);
Array *tensor_prod(Array *x, Reduction reduction);
Array *tensor_max(Array *x, Reduction reduction);
Array *tensor_min(Array *x, Reduction reduction);
Array *tensor_var(Array *x, Reduction reduction, double ddof);

/* Undoes broadcasting: x summed down to a shape that stretches to x's. */
Array *tensor_sum_to(Array *x, Shape shape);

/* For an Op whose attributes are a Reduction: applying it, its shape and batching rules, and the
 * cotangent g with the reduced axes put back. */
Array *reduction_apply(const Op *op, Array *x, Reduction reduction);
Form reduction_shape(const OpCall *call);
Array *reduction_batch(const OpCall *call, Batch batch);
Array *reduction_unsqueeze(const OpCall *call, Array *g);

/* Whether these axes are neighbours. If so, *runs are those that a reduction over them takes. */
bool neighbouring_runs(Shape shape, Axes axes, Runs *runs);

/* Fails if there is nothing along these axes to choose from. */
void check_not_empty(Shape shape, Axes axes);

extern const Op sum_op, exact_mean_op, max_op, min_op;

#endif
