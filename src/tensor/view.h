/* view.h: a strided description of some of an array's elements.
 *
 * Element (i, j, ...) of a view lies in the array at
 *
 *     origin + i * stride_i + j * stride_j + ... + lookup * ids[i * id_i + j * id_j + ...]
 *
 * Strides alone give slices, transposes, diagonals, flips and broadcasts. The
 * last term, for a view that comes with ids, gives gathers and sorted orders.
 * A view is flat, so it serves as an op's attributes. cpu/transfer.h moves its elements. */
#ifndef TWILL_TENSOR_VIEW_H
#define TWILL_TENSOR_VIEW_H

#include "tensor/walk.h"

/* The tracks of a view's axes. */
enum { IN_ARRAY, IN_IDS };

typedef struct {
    Dim origin, lookup;
    Dim rank;
    WalkAxis axis[];
} View;

/* In scratch memory, with every field 0 but the rank. */
View *view_new(int rank);

/* All of a packed array, in order. */
View *view_whole(Shape shape);

/* Narrows one axis to `count` positions from `start`, `step` apart. */
void view_narrow(View *view, int axis, Dim start, Dim count, Dim step);

Shape view_shape(const View *view);

static inline size_t view_bytes(const View *view) {
    return sizeof(View) + (size_t)view->rank * sizeof(WalkAxis);
}

#endif
