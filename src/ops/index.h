/* index.h: reading and writing parts of a tensor, as NumPy's brackets do. */
#ifndef TWILL_OPS_INDEX_H
#define TWILL_OPS_INDEX_H

#include "ops/gather.h"

typedef enum { INDEX_AT, INDEX_SLICE, INDEX_IDS, INDEX_MASK } IndexKind;

/* What one bracket asks of one axis. Positions are already counted from the front
 * and in range, and a step is at least 1; only ids and masks are checked here. */
typedef struct {
    IndexKind kind;
    Dim start;      /* at, slice */
    Dim stop, step; /* slice */

    /* The shape of ids takes the place of the axis. A mask stands for as many axes as it has, and
     * one axis takes their place. */
    Array *ids;
} Index;

/* One index for each of the first `count` axes. Several ids broadcast together and are taken in
 * pairs. Their shape stands where they do, or first if a slice parts them. */
Selection bracket_selection(Shape shape, const Index *index, int count);
Array *tensor_index(Array *x, const Index *index, int count);

/* x[row] and x[start:stop] along one axis, in range. */
Array *tensor_row(Array *x, Dim row);
Array *tensor_slice(Array *x, int axis, Dim start, Dim stop);

/* x[:, ..., ids], with the ids on this axis. */
Selection selection_of_ids(Shape shape, Array *ids, int axis);

/* NumPy's take_along_axis: ids has x's rank, and the other axes broadcast. */
Array *tensor_take_along(Array *x, Array *ids, int axis);

/* The same for positions that are known to be i32 and in range. */
Selection selection_along(Shape shape, Array *positions, int axis);

/* ids as i32 positions along an axis of this length. Fails on any that is not one. */
Array *checked_positions(Array *ids, Dim length);

/* The value, broadcast to the shape of a selection that it is to be stored in. */
Array *stretched_for(Selection selection, Array *value);

/* Positions along an axis are i32, so this fails on an axis that is too long for them. */
void check_positions_fit(Dim length);

/* Fails with "WHAT must be a whole number". */
_Noreturn void fail_fraction(const char *what, double number);

/* (*slot)[index] = value, where the last of a repeated id wins. The slot owns a reference. The
 * write is in place, under a derivative too, if that is the only one; otherwise the slot gets a
 * copy. */
void tensor_assign(Array **slot, const Index *index, int count, Array *value);

extern const Op positions_op;

#endif
