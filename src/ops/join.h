/* join.h: tensors made by putting others side by side. Axes count from the front. */
#ifndef TWILL_OPS_JOIN_H
#define TWILL_OPS_JOIN_H

#include "ops/op.h"
#include "tensor/view.h"

/* count is at least 1. The dtype is that of all the pieces, promoted. */
Array *tensor_concat(Array *const *pieces, size_t count, int axis);
Array *tensor_stack(Array *const *pieces, size_t count, int axis);

Array *tensor_pad(Array *x, int axis, Dim before, Dim after, Array *value);
Array *tensor_roll(Array *x, int axis, Dim shift);

extern const Op concat_op, stack_op;

/* Where an operand of such a call lies in its result, which has this shape. */
const View *place_of_piece(const OpCall *call, Shape shape, size_t piece);

#endif
