#include "ops/index.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>

#include "base/error.h"
#include "base/pool.h"
#include "base/text/number_text.h"
#include "gpu/kernels/kernels.h"
#include "kernel/kernel.h"
#include "ops/elementwise.h"
#include "ops/join.h"
#include "ops/layout.h"
#include "ops/lazy/placement.h"
#include "ops/mask.h"
#include "ops/sorting.h"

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

static int32_t position_of(double id, Dim length) {
    if (!(id > -1 && id < (double)length) || length == 0)
        fail("the index %s is out of range for an axis of length %" PRId64, number_string(id),
             length);
    if ((int32_t)id != id)
        fail_fraction("an index", id);
    return (int32_t)id;
}

/* Many ids are converted and checked in blocks, by vectors. */
enum { ID_BLOCK = 512 };

typedef struct {
    const Array *ids;
    Dim length;
    int32_t *positions;
    atomic_bool is_in_doubt;
} IdBlocks;

/* An id that is out of range is negative, or so is the last position less the id. */
static bool block_is_in_range(const int32_t *positions, Dim length) {
    uint32_t last = (uint32_t)(length - 1), signs = 0;
    for (size_t i = 0; i < ID_BLOCK; i++)
        signs |= (uint32_t)positions[i] | (last - (uint32_t)positions[i]);
    return signs >> 31 == 0;
}

/* Ids are whole if they come back from i32 as they were. A -0 does not, and is left in doubt. */
static bool convert_block(int32_t *positions, const void *ids, DType dtype) {
    const Kernels *kernels = kernels_for(F64);
    double given[ID_BLOCK], back[ID_BLOCK];
    if (dtype != F64) {
        kernels->load(given, ids, dtype, ID_BLOCK);
        ids = given;
    }
    kernels->store(positions, I32, ids, ID_BLOCK);
    kernels->load(back, positions, I32, ID_BLOCK);
    return memcmp(ids, (const void *)back, sizeof back) == 0;
}

static void convert_blocks(void *shared, size_t begin, size_t end) {
    IdBlocks *job = shared;
    DType dtype = job->ids->dtype;
    for (size_t at = begin * ID_BLOCK; at < end * ID_BLOCK; at += ID_BLOCK) {
        const void *ids = element_address(array_read(job->ids), dtype, at);
        bool is_whole =
            ids == job->positions + at || convert_block(job->positions + at, ids, dtype);
        if (!is_whole || !block_is_in_range(job->positions + at, job->length))
            job->is_in_doubt = true;
    }
}

/* Many i32 ids serve as they are, unless they are borrowed, and so might change once checked. */
static bool serve_as_positions(Array *ids) {
    return ids->dtype == I32 && ids->count >= ID_BLOCK && !array_source(ids)->buffer->lender;
}

/* Whatever the blocks leave over, or leave in doubt, is taken one by one. */
static Array *positions_eval(const OpCall *call, Form form) {
    Array *ids = call->in[0];
    bool serve = serve_as_positions(ids);
    Array *out = serve ? array_alias(ids, form.shape) : array_new(I32, form.shape);
    IdBlocks job = {.ids = ids,
                    .length = *(const Dim *)call->attributes,
                    .positions = serve ? (int32_t *)array_read(ids) : array_write(out)};
    if (ids->count >= ID_BLOCK)
        pool_for(convert_blocks, &job, ids->count / ID_BLOCK, ID_BLOCK);
    for (size_t i = job.is_in_doubt ? 0 : ids->count / ID_BLOCK * ID_BLOCK; i < ids->count; i++) {
        int32_t position = position_of(array_get(ids, i), job.length);
        if (!serve)
            job.positions[i] = position;
    }
    return out;
}

/* Ids that the host has are checked there, with no wait. So are ids that fail, for the message. */
static Array *positions_on_device(const OpCall *call, UNUSED Form form) {
    Array *ids = call->in[0];
    return array_is_on_device(ids) ? gpu_positions(ids, *(const Dim *)call->attributes) : NULL;
}

const Op positions_op = {.name = "positions",
                         .attributes = "length",
                         .shape = positions_shape,
                         .eval = positions_eval,
                         .eval_on_device = positions_on_device,
                         .takes_batches = true,
                         .constant = ALL_IN};

Array *checked_positions(Array *ids, Dim length) {
    return op_apply(
        &(OpCall){.op = &positions_op, .in = &ids, .count = 1, WITH_ATTRIBUTES(length)});
}

static Selection masked_selection(Shape shape, const Index *index, int count, int at);

/* All the ids of a bracket, as one lookup. */
typedef struct {
    Array *positions; /* NULL if there are no ids */
    int axis;         /* they count in the stride of this one, the last that has ids */
    int stands_at;    /* the axis whose place their shape takes; or -1, for the front */
} PairedIds;

/* The positions so far, in the stride of a later axis, plus that axis's own. */
static Array *paired(Shape shape, const PairedIds *lookup, Array *positions, int axis) {
    Shape both;
    if (!shape_broadcast(lookup->positions->shape, positions->shape, &both))
        fail("indices are taken in pairs, but the shapes %s and %s do not broadcast",
             shape_text(lookup->positions->shape), shape_text(positions->shape));
    check_positions_fit((Dim)shape_count(shape_part(shape, 0, axis + 1)));
    double apart = (double)shape_count(shape_part(shape, lookup->axis + 1, axis + 1));
    Array *earlier = tensor_mul(lookup->positions, array_number(apart));
    return tensor_cast(tensor_add(earlier, positions), I32);
}

/* Ids with no axis, as each member of a vmap has, stand nowhere, like a plain position. */
static PairedIds lookup_of(Shape shape, const Index *index, int count) {
    PairedIds lookup = {.stands_at = -1};
    bool has_place = false, is_parted = false;
    for (int i = 0; i < count; i++) {
        is_parted |= has_place && index[i].kind == INDEX_SLICE;
        if (index[i].kind != INDEX_IDS)
            continue;
        Array *positions = checked_positions(index[i].ids, shape.dim[i]);
        if (positions->shape.rank > 0) {
            lookup.stands_at = is_parted ? -1 : has_place ? lookup.stands_at : i;
            has_place = true;
        }
        lookup.positions = lookup.positions ? paired(shape, &lookup, positions, i) : positions;
        lookup.axis = i;
    }
    return lookup;
}

/* Fills in the axes of a view that step through the positions, and gives the one after them. */
static WalkAxis *lookup_axes(WalkAxis *next, const Array *positions) {
    walk_broadcast(next, positions->shape.rank, IN_IDS, positions->shape);
    for (int i = 0; i < positions->shape.rank; i++)
        next++->size = positions->shape.dim[i];
    return next;
}

Selection bracket_selection(Shape shape, const Index *index, int count) {
    int rank = shape.rank;
    for (int i = 0; i < count; i++) {
        if (index[i].kind == INDEX_MASK)
            return masked_selection(shape, index, count, i);
        rank -= index[i].kind != INDEX_SLICE;
    }
    PairedIds lookup = lookup_of(shape, index, count);
    View *whole = view_whole(shape);
    View *view = view_new(rank + (lookup.positions ? lookup.positions->shape.rank : 0));
    WalkAxis *next = view->axis;
    if (lookup.positions) {
        view->lookup = whole->axis[lookup.axis].stride[IN_ARRAY];
        next = lookup.stands_at < 0 ? lookup_axes(next, lookup.positions) : next;
    }
    for (int i = 0; i < shape.rank; i++) {
        if (i >= count) {
            *next++ = whole->axis[i];
        } else if (index[i].kind == INDEX_AT) {
            view_narrow(whole, i, index[i].start, 1, 1);
        } else if (index[i].kind == INDEX_SLICE) {
            Dim span = index[i].stop - index[i].start, step = index[i].step;
            view_narrow(whole, i, index[i].start, span > 0 ? (span - 1) / step + 1 : 0, step);
            *next++ = whole->axis[i];
        } else if (i == lookup.stands_at) {
            next = lookup_axes(next, lookup.positions);
        }
    }
    view->origin = whole->origin;
    return (Selection){.view = view, .ids = lookup.positions};
}

static void require_lone_mask(const Index *index, int count, int at) {
    for (int i = 0; i < count; i++)
        if (i != at && index[i].kind >= INDEX_IDS && index[i].ids->shape.rank > 0)
            fail("a bracket with a mask may hold no other mask, and no list or tensor of indices");
}

/* The axes of the mask at index[at] are merged into one, along which its positions are ids. */
static Selection masked_selection(Shape shape, const Index *index, int count, int at) {
    Array *mask = index[at].ids;
    int end = at + mask->shape.rank;
    require_lone_mask(index, count, at);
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

Selection selection_of_ids(Shape shape, Array *ids, int axis) {
    Index *index = scratch((size_t)axis + 1, sizeof *index);
    for (int i = 0; i < axis; i++)
        index[i] = (Index){.kind = INDEX_SLICE, .stop = shape.dim[i], .step = 1};
    index[axis] = (Index){.kind = INDEX_IDS, .ids = ids};
    return bracket_selection(shape, index, axis + 1);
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

Array *stretched_for(Selection selection, Array *value) {
    Shape target = view_shape(selection.view);
    if (!shape_stretches_to(value->shape, target))
        fail("cannot store a value of shape %s in a target of shape %s", shape_text(value->shape),
             shape_text(target));
    return tensor_broadcast(value, target);
}

/* The mask of the positions that no later one repeats. A stable sort puts each last in its run. */
static Array *is_last_mention(Array *positions) {
    Dim count = (Dim)positions->count;
    Array *flat = tensor_reshape(positions, SHAPE(count));
    Array *order = tensor_argsort(flat, 0, LEAST, count);
    Array *sorted = tensor_at_positions(flat, order, 0);
    Array *following = tensor_pad(tensor_slice(sorted, 0, 1, count), 0, 0, 1, array_number(-1));
    Array *ends_run = mask_not(tensor_binary(MAP_EQUAL, sorted, following));
    return tensor_at_positions(ends_run, tensor_argsort(order, 0, LEAST, count), 0);
}

/* What a later write to the same element replaces must get no derivative. */
static Array *without_overwritten(Selection selection, Array *value) {
    View *view =
        memcpy(view_new((int)selection.view->rank), selection.view, view_bytes(selection.view));
    view->origin = view->lookup = 0;
    for (Dim i = 0; i < view->rank; i++) {
        view->axis[i].stride[IN_ARRAY] = view->axis[i].stride[IN_IDS];
        view->axis[i].stride[IN_IDS] = 0;
    }
    Array *survives = tensor_gather(is_last_mention(selection.ids), (Selection){.view = view});
    return tensor_where(survives, value, tensor_stop_gradient(value));
}

static bool has_ids(const Index *index, int count) {
    for (int i = 0; i < count; i++)
        if (index[i].kind == INDEX_IDS)
            return true;
    return false;
}

void tensor_assign(Array **slot, const Index *index, int count, Array *value) {
    Mark mark = temporaries_mark();
    Selection selection = bracket_selection((*slot)->shape, index, count);
    value = stretched_for(selection, tensor_cast(value, (*slot)->dtype));
    if (selection.ids && selection.ids->count > 1 && array_is_differentiated(value) &&
        has_ids(index, count))
        value = without_overwritten(selection, value);
    scatter_into(slot, selection, value);
    temporaries_cut(mark);
}
