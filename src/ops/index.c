#include "ops/index.h"

#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "base/text/number_text.h"
#include "ops/elementwise.h"
#include "ops/layout.h"
#include "ops/mask.h"

void check_positions_fit(Dim length) {
    if (length > INT32_MAX)
        fail("an axis of %" PRId64 " elements is too long for i32 positions", length);
}

void fail_fraction(const char *what, double number) {
    fail("%s must be a whole number, but is %s; use `//`, floor(...) or round(...)", what,
         number_string(number));
}

static Form positions_shape(const OpCall *call) {
    check_positions_fit(*(const Dim *)call->attributes);
    return (Form){.shape = call->in[0]->shape, .dtype = I32};
}

static Array *positions_eval(const OpCall *call, Form form) {
    Dim length = *(const Dim *)call->attributes;
    Array *out = array_new(I32, form.shape);
    int32_t *positions = array_write(out);
    for (size_t i = 0; i < out->count; i++) {
        double id = array_get(call->in[0], i);
        if (!(id > -1 && id < (double)length) || length == 0)
            fail("the index %s is out of range for an axis of length %" PRId64, number_string(id),
                 length);
        positions[i] = (int32_t)id;
        if (positions[i] != id)
            fail_fraction("an index", id);
    }
    return out;
}

const Op positions_op = {.name = "positions",
                         .attributes = "length",
                         .shape = positions_shape,
                         .eval = positions_eval,
                         .constant = ALL_IN};

/* ids as positions along an axis of this length. */
static Array *checked_positions(Array *ids, Dim length) {
    return op_apply(
        &(OpCall){.op = &positions_op, .in = &ids, .count = 1, WITH_ATTRIBUTES(length)});
}

static Selection masked_selection(Shape shape, const Index *index, int count, int at);

static Selection bracket_selection(Shape shape, const Index *index, int count) {
    int rank = shape.rank;
    for (int i = 0; i < count; i++) {
        if (index[i].kind == INDEX_MASK)
            return masked_selection(shape, index, count, i);
        if (index[i].kind != INDEX_SLICE)
            rank += (index[i].kind == INDEX_IDS ? index[i].ids->shape.rank : 0) - 1;
    }
    View *whole = view_whole(shape), *view = view_new(rank);
    WalkAxis *next = view->axis;
    Array *positions = NULL;
    for (int i = 0; i < shape.rank; i++) {
        if (i >= count) {
            *next++ = whole->axis[i];
        } else if (index[i].kind == INDEX_AT) {
            view_narrow(whole, i, index[i].start, 1, 1);
        } else if (index[i].kind == INDEX_SLICE) {
            Dim span = index[i].stop - index[i].start, step = index[i].step;
            view_narrow(whole, i, index[i].start, span > 0 ? (span - 1) / step + 1 : 0, step);
            *next++ = whole->axis[i];
        } else {
            positions = checked_positions(index[i].ids, shape.dim[i]);
            view->lookup = whole->axis[i].stride[IN_ARRAY];
            walk_broadcast(next, positions->shape.rank, IN_IDS, positions->shape);
            for (int j = 0; j < positions->shape.rank; j++)
                next++->size = positions->shape.dim[j];
        }
    }
    view->origin = whole->origin;
    return (Selection){.view = view, .ids = positions};
}

/* The axes of the mask at index[at] are merged into one, along which its positions are ids. */
static Selection masked_selection(Shape shape, const Index *index, int count, int at) {
    Array *mask = index[at].ids;
    int end = at + mask->shape.rank;
    if (mask->shape.rank > 1 && at < count - 1)
        fail("a mask with several axes must come last in its bracket");
    if (end > shape.rank || !shape_equal(mask->shape, shape_part(shape, at, end)))
        fail("a mask of shape %s does not fit the shape %s%s", shape_text(mask->shape),
             shape_text(shape), at > 0 ? scratch_text(" from axis %d on", at) : "");
    Shape others = shape_join(shape_part(shape, 0, at), shape_part(shape, end, shape.rank));
    Index *by_ids = memcpy(scratch((size_t)count, sizeof *index), index, count * sizeof *index);
    by_ids[at] = (Index){.kind = INDEX_IDS, .ids = mask_positions(mask)};
    return bracket_selection(shape_inserted(others, at, (Dim)mask->count), by_ids, count);
}

Array *tensor_index(Array *x, const Index *index, int count) {
    Mark mark = temporaries_mark();
    return temporaries_keep(mark, tensor_gather(x, bracket_selection(x->shape, index, count)));
}

Array *tensor_row(Array *x, Dim row) {
    return tensor_index(x, &(Index){.kind = INDEX_AT, .start = row}, 1);
}

Array *tensor_slice(Array *x, int axis, Dim start, Dim stop) {
    if (stop - start == x->shape.dim[axis])
        return x;
    View *view = view_whole(x->shape);
    view_narrow(view, axis, start, stop - start, 1);
    return tensor_gather(x, (Selection){.view = view});
}

Selection selection_along(Shape shape, Array *positions, int axis) {
    Shape both;
    if (positions->shape.rank != shape.rank ||
        !shape_broadcast(shape_with(shape, axis, 1), positions->shape, &both))
        fail("ids of shape %s do not fit the shape %s: the ranks must be equal, and every axis "
             "but %d must broadcast",
             shape_text(positions->shape), shape_text(shape), axis);
    View *view = view_whole(shape);
    for (int i = 0; i < both.rank; i++)
        view->axis[i].size = both.dim[i];
    walk_broadcast(view->axis, shape.rank, IN_IDS, positions->shape);
    view->lookup = view->axis[axis].stride[IN_ARRAY];
    view->axis[axis].stride[IN_ARRAY] = 0;
    return (Selection){.view = view, .ids = positions};
}

Array *tensor_take_along(Array *x, Array *ids, int axis) {
    Array *positions = checked_positions(ids, x->shape.dim[axis]);
    return tensor_gather(x, selection_along(x->shape, positions, axis));
}

void tensor_assign(Array **slot, const Index *index, int count, Array *value) {
    Mark mark = temporaries_mark();
    Selection selection = bracket_selection((*slot)->shape, index, count);
    Shape target = view_shape(selection.view);
    if (!shape_stretches_to(value->shape, target))
        fail("cannot store a value of shape %s in a target of shape %s", shape_text(value->shape),
             shape_text(target));
    value = tensor_broadcast(tensor_cast(value, (*slot)->dtype), target);
    scatter_into(slot, selection, value);
    temporaries_cut(mark);
}
