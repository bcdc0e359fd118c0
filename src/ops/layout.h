/* layout.h: the same elements in another arrangement. Axes count from the front. */
#ifndef TWILL_OPS_LAYOUT_H
#define TWILL_OPS_LAYOUT_H

#include "ops/op.h"

Array *tensor_reshape(Array *x, Shape shape);
Array *tensor_unsqueeze(Array *x, int axis);
Array *tensor_squeeze(Array *x, int axis);

/* To exactly this shape. */
Array *tensor_broadcast(Array *x, Shape shape);

/* Axis i of the result is axis order[i] of x. order is a permutation. */
Array *tensor_permute(Array *x, const int *order);

/* The inverse of permuting by that order. */
Array *tensor_unpermute(Array *x, const int *order);

Array *tensor_flip(Array *x, int axis);

extern const Op reshape_op, broadcast_op, permute_op;

#endif
