#include "ops/layout.h"

#include <inttypes.h>

#include "base/error.h"
#include "cpu/transfer.h"
#include "gpu/kernels/kernels.h"
#include "ops/gather.h"
#include "ops/lazy/map.h"
#include "ops/lazy/pending.h"
#include "ops/lazy/swapped.h"
#include "ops/rule.h"

static Form reshape_shape(const OpCall *call) {
    Shape shape = attribute_shape(call, 0);
    const Array *x = call->in[0];
    if (shape_count(shape) != x->count)
        fail("cannot arrange the %zu elements of %s as %s, which has %zu", x->count,
             shape_text(x->shape), shape_text(shape), shape_count(shape));
    return (Form){.shape = shape, .dtype = x->dtype};
}

static Array *reshape_eval(const OpCall *call, Form form) {
    return array_alias(call->in[0], form.shape);
}

static Array *reshape_vjp(const OpCall *call, Array *g, size_t operand) {
    return tensor_reshape(g, call->in[operand]->shape);
}

static Array *reshape_batch(const OpCall *call, Batch batch) {
    return tensor_reshape(call->in[0], shape_inserted(attribute_shape(call, 0), 0, batch.size));
}

const Op reshape_op = {.name = "reshape",
                       .attributes = "shape...",
                       .shape = reshape_shape,
                       .eval = reshape_eval,
                       .is_total = true,
                       .vjp = reshape_vjp,
                       .jvp = multilinear_jvp,
                       .batch = reshape_batch,
                       .fuses = true};

Array *tensor_reshape(Array *x, Shape shape) {
    if (shape_equal(x->shape, shape))
        return x;
    return op_apply(&(OpCall){.op = &reshape_op, .in = &x, .count = 1, WITH_SHAPE(shape)});
}

Array *tensor_unsqueeze(Array *x, int axis) {
    return tensor_reshape(x, shape_inserted(x->shape, axis, 1));
}

Array *tensor_squeeze(Array *x, int axis) {
    if (x->shape.dim[axis] != 1)
        fail("expected axis %d to have length 1, found the shape %s", axis, shape_text(x->shape));
    return tensor_reshape(x, shape_reduced(x->shape, axis_bit(axis), false));
}

static Form broadcast_shape(const OpCall *call) {
    Shape shape = attribute_shape(call, 0);
    const Array *x = call->in[0];
    if (!shape_stretches_to(x->shape, shape))
        fail("cannot broadcast %s to %s", shape_text(x->shape), shape_text(shape));
    return (Form){.shape = shape, .dtype = x->dtype};
}

/* For elements that no real can hold. */
static Array *broadcast_by_copying(Array *x, Shape shape) {
    View *view = view_whole(shape);
    walk_broadcast(view->axis, shape.rank, IN_ARRAY, x->shape);
    Array *out = array_new(x->dtype, shape);
    view_transfer(TRANSFER_GATHER, view, NULL, x, out);
    return out;
}

static Array *broadcast_eval(const OpCall *call, Form form) {
    Array *x = call->in[0];
    if (x->count == shape_count(form.shape))
        return array_alias(x, form.shape);
    return x->dtype == I64 ? broadcast_by_copying(x, form.shape) : map_broadcast(x, form.shape);
}

static Array *broadcast_batch(const OpCall *call, Batch batch) {
    Shape shape = attribute_shape(call, 0);
    Array *x = aligned_members(call, batch, 0, shape.rank);
    return tensor_broadcast(x, shape_inserted(shape, 0, batch.size));
}

const Op broadcast_op = {.name = "broadcast",
                         .attributes = "shape...",
                         .shape = broadcast_shape,
                         .eval = broadcast_eval,
                         .is_total = true,
                         .vjp = unchanged_vjp,
                         .jvp = multilinear_jvp,
                         .batch = broadcast_batch,
                         .fuses = true};

Array *tensor_broadcast(Array *x, Shape shape) {
    if (shape_equal(x->shape, shape))
        return x;
    return op_apply(&(OpCall){.op = &broadcast_op, .in = &x, .count = 1, WITH_SHAPE(shape)});
}

View *permuted_view(const OpCall *call) {
    const Dim *order = call->attributes;
    View *whole = view_whole(call->in[0]->shape), *view = view_new(call->in[0]->shape.rank);
    for (int i = 0; i < view->rank; i++)
        view->axis[i] = whole->axis[order[i]];
    return view;
}

static Form permute_shape(const OpCall *call) {
    return (Form){.shape = view_shape(permuted_view(call)), .dtype = call->in[0]->dtype};
}

/* Moving axes of length 1 moves no element. */
static bool keeps_elements_in_order(Shape shape, const Dim *order) {
    Dim previous = -1;
    for (int i = 0; i < shape.rank; i++) {
        if (shape.dim[order[i]] == 1)
            continue;
        if (order[i] < previous)
            return false;
        previous = order[i];
    }
    return true;
}

static int unmoved_axes(int rank, const Dim *order) {
    int unmoved = 0;
    while (unmoved < rank && order[unmoved] == unmoved)
        unmoved++;
    return unmoved;
}

/* The result, if it can be had with no copy for now; or NULL. */
static Array *permute_lazily(const OpCall *call, Form form) {
    Array *x = call->in[0];
    if (keeps_elements_in_order(x->shape, call->attributes))
        return array_alias(x, form.shape);
    if (unmoved_axes(x->shape.rank, call->attributes) == x->shape.rank - 2 &&
        fusion_defers(x->count))
        return swapped_new(x);
    return NULL;
}

static Array *permute_eval(const OpCall *call, Form form) {
    Array *out = permute_lazily(call, form);
    if (out)
        return out;
    out = array_new(form.dtype, form.shape);
    view_transfer(TRANSFER_GATHER, permuted_view(call), NULL, call->in[0], out);
    return out;
}

static Array *permute_on_device(const OpCall *call, Form form) {
    Array *x = array_compute(call->in[0]), *out = permute_lazily(call, form);
    return out ? out : gpu_gather(x, permuted_view(call), NULL, form.shape);
}

static Array *permute_apply(Array *x, const Dim *order) {
    if (unmoved_axes(x->shape.rank, order) == x->shape.rank)
        return x;
    size_t bytes = (size_t)x->shape.rank * sizeof *order;
    return op_apply(&(OpCall){
        .op = &permute_op, .in = &x, .count = 1, .attributes = order, .attribute_bytes = bytes});
}

static Array *permute_vjp(const OpCall *call, Array *g, UNUSED size_t operand) {
    const Dim *order = call->attributes;
    Dim inverse[MAX_RANK];
    for (int i = 0; i < g->shape.rank; i++)
        inverse[order[i]] = i;
    return permute_apply(g, inverse);
}

static Array *permute_batch(const OpCall *call, UNUSED Batch batch) {
    const Dim *order = call->attributes;
    Dim later[MAX_RANK] = {0};
    for (int i = 1; i < call->in[0]->shape.rank; i++)
        later[i] = order[i - 1] + 1;
    return permute_apply(call->in[0], later);
}

const Op permute_op = {.name = "permute",
                       .attributes = "order...",
                       .shape = permute_shape,
                       .eval = permute_eval,
                       .eval_on_device = permute_on_device,
                       .is_total = true,
                       .vjp = permute_vjp,
                       .jvp = multilinear_jvp,
                       .batch = permute_batch};

Array *tensor_permute(Array *x, const int *order) {
    Dim wide[MAX_RANK];
    for (int i = 0; i < x->shape.rank; i++)
        wide[i] = order[i];
    return permute_apply(x, wide);
}

Array *tensor_unpermute(Array *x, const int *order) {
    Dim inverse[MAX_RANK];
    for (int i = 0; i < x->shape.rank; i++)
        inverse[order[i]] = i;
    return permute_apply(x, inverse);
}

Array *tensor_move_axis(Array *x, int from, int to) {
    Dim order[MAX_RANK];
    for (int i = 0, other = 0; i < x->shape.rank; i++) {
        other += i != to && other == from;
        order[i] = i == to ? from : other++;
    }
    return permute_apply(x, order);
}

Array *tensor_swap_axes(Array *x, int a, int b) {
    Dim order[MAX_RANK];
    for (int i = 0; i < x->shape.rank; i++)
        order[i] = i;
    order[a] = b;
    order[b] = a;
    return permute_apply(x, order);
}

/* Broadcasts along a new axis at `beside`, which is then merged with the given one. */
static Array *copies(Array *x, int axis, int beside, Dim times) {
    if (times < 0)
        fail("expected a count of 0 or more, found %" PRId64, times);
    Array *many =
        tensor_broadcast(tensor_unsqueeze(x, beside), shape_inserted(x->shape, beside, times));
    Dim length = (Dim)shape_count(SHAPE(x->shape.dim[axis], times));
    return tensor_reshape(many, shape_with(x->shape, axis, length));
}

Array *tensor_tile(Array *x, int axis, Dim times) {
    return copies(x, axis, axis, times);
}

Array *tensor_repeat(Array *x, int axis, Dim times) {
    return copies(x, axis, axis + 1, times);
}

Array *tensor_flip(Array *x, int axis) {
    Dim length = x->shape.dim[axis];
    View *view = view_whole(x->shape);
    view_narrow(view, axis, length - 1, length, -1);
    return tensor_gather(x, (Selection){.view = view});
}
