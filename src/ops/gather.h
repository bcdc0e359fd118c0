/* gather.h: reading and writing through a view, with derivatives.
 *
 * The derivative of a read adds into part of a cotangent, and that of a write
 * reads and clears part of one. Writes happen in place whenever nothing else
 * holds the array, at every level of a derivative. So a loop over the n elements
 * of a tensor costs O(n) in all, forward and backward, at any order. */
#ifndef TWILL_OPS_GATHER_H
#define TWILL_OPS_GATHER_H

#include "tensor/view.h"

typedef struct {
    const View *view;
    Array *ids; /* constant, i32 and in range; or NULL */
} Selection;

Array *select_read(Array *x, Selection selection);

/* Replaces or adds to the selected elements of the array that *slot owns. The value has the
 * selection's shape and the array's dtype. REPLACE takes no ids. */
void select_write(Array **slot, Selection selection, Array *value, Transfer transfer);

/* The transpose of select_read: zeros of this shape with g added at the selected elements. */
Array *select_spread(Shape shape, Selection selection, Array *g);

#endif
