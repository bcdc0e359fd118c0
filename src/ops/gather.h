/* gather.h: gather and scatter: reading and writing through a view, with derivatives.
 *
 * The vjp of a gather adds into part of a cotangent, and that of a scatter reads
 * and clears part of one. Scatters happen in place whenever nothing else holds the
 * array, at every level of a derivative. So a loop over the n elements of a tensor
 * costs O(n) in all, forward and backward, at any order. */
#ifndef TWILL_OPS_GATHER_H
#define TWILL_OPS_GATHER_H

#include "ops/op.h"
#include "tensor/view.h"

typedef struct {
    const View *view;
    Array *ids; /* i32 and in range; or NULL */
} Selection;

Array *tensor_gather(Array *x, Selection selection);

/* Replace, or add to, the selected elements of the array that *slot owns. The value has the
 * selection's shape and the array's dtype. Of repeated ids the last replaces, but the vjp gives
 * each a share. Adding needs f32 or f64. */
void scatter_into(Array **slot, Selection selection, Array *value);
void scatter_add_into(Array **slot, Selection selection, Array *value);

/* The same as a new array. */
Array *tensor_scattered_sum(Array *x, Selection selection, Array *value);

/* The transpose of a gather: zeros of this shape with g, which is f32 or f64, added to them. */
Array *scatter_into_zeros(Shape shape, Selection selection, Array *g);

/* For vmap: the one scatter that does this one for every member. */
OpCall scatter_on_all_members(const OpCall *call, Batch batch);

extern const Op gather_op, scatter_op, scatter_add_op;

#endif
