/* view.h: a description of some of an array's elements, and the loops that move them.
 *
 * Element (i, j, ...) of a view lies in the array at
 *
 *     origin + i * stride_i + j * stride_j + ... + lookup * ids[i * id_i + j * id_j + ...]
 *
 * Strides alone give slices, transposes, diagonals, flips and broadcasts. The
 * last term, for a view that comes with ids, gives gathers and sorted orders.
 * A view is plain data, so a graph node can keep a copy. */
#ifndef TWILL_TENSOR_VIEW_H
#define TWILL_TENSOR_VIEW_H

#include "tensor/array.h"
#include "tensor/walk.h"

/* The tracks of a view's axes. */
enum { IN_ARRAY, IN_IDS };

typedef struct {
    Dim origin, lookup;
    int rank;
    WalkAxis axis[];
} View;

/* In scratch memory, with every field but the rank 0. */
View *view_new(int rank);

/* All of a packed array, in order. */
View *view_whole(Shape shape);

/* Narrows one axis to `count` positions from `start`, `step` apart. */
void view_narrow(View *view, int axis, Dim start, Dim count, Dim step);

Shape view_shape(const View *view);

static inline size_t view_bytes(const View *view) {
    return sizeof(View) + (size_t)view->rank * sizeof(WalkAxis);
}

typedef enum {
    READ,    /* packed = array[view] */
    REPLACE, /* array[view] = packed */
    ADD,     /* array[view] += packed, in the view's order; for f32 and f64 */
} Transfer;

/* packed has the view's shape and the array's dtype. ids are i32 and in range, or NULL. A view
 * that is written through names no element twice, unless by its ids. */
void view_transfer(Transfer transfer, const View *view, const Array *ids, Array *array,
                   Array *packed);

#endif
