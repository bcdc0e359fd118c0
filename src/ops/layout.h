/* layout.h: the same elements in another arrangement. Axes count from the front. */
#ifndef TWILL_OPS_LAYOUT_H
#define TWILL_OPS_LAYOUT_H

#include "ops/op.h"
#include "tensor/view.h"

Array *tensor_reshape(Array *x, Shape shape);
Array *tensor_unsqueeze(Array *x, int axis);
Array *tensor_squeeze(Array *x, int axis);

/* To exactly this shape. */
Array *tensor_broadcast(Array *x, Shape shape);

/* Axis i of the result is axis order[i] of x. order is a permutation. */
Array *tensor_permute(Array *x, const int *order);

/* The inverse of permuting by that order. */
Array *tensor_unpermute(Array *x, const int *order);

/* Axis `from` becomes axis `to`, and the others keep their order. */
Array *tensor_move_axis(Array *x, int from, int to);

Array *tensor_swap_axes(Array *x, int a, int b);

/* The transpose of each matrix. */
static inline Array *tensor_transposed(Array *x) {
    return tensor_swap_axes(x, x->shape.rank - 2, x->shape.rank - 1);
}

/* Along an axis: all of x so many times over, and each slice so many times in a row. */
Array *tensor_tile(Array *x, int axis, Dim times);
Array *tensor_repeat(Array *x, int axis, Dim times);

Array *tensor_flip(Array *x, int axis);

extern const Op reshape_op, broadcast_op, permute_op;

/* How a call of permute_op reads its operand. */
View *permuted_view(const OpCall *call);

#endif
