#include "ops/join.h"

#include <inttypes.h>

#include "base/error.h"
#include "cpu/transfer.h"
#include "gpu/kernels/kernels.h"
#include "ops/elementwise.h"
#include "ops/index.h"
#include "ops/integer.h"
#include "ops/layout.h"
#include "ops/rule.h"

typedef struct {
    Dim axis;
    Dim start[]; /* where each piece starts along the axis, and then where the last ends */
} JoinAttributes;

static Form join_shape(const OpCall *call) {
    const JoinAttributes *join = call->attributes;
    DType dtype = call->in[0]->dtype;
    for (size_t i = 1; i < call->count; i++)
        dtype = dtype_promote(dtype, call->in[i]->dtype);
    Shape first = call->in[0]->shape;
    Dim length = join->start[call->count];
    Shape shape =
        (call->op == &stack_op ? shape_inserted : shape_with)(first, (int)join->axis, length);
    return (Form){.shape = shape, .dtype = dtype};
}

const View *place_of_piece(const OpCall *call, Shape shape, size_t piece) {
    const JoinAttributes *join = call->attributes;
    View *view = view_whole(shape);
    view_narrow(view, (int)join->axis, join->start[piece],
                join->start[piece + 1] - join->start[piece], 1);
    return view;
}

static Array *join_eval(const OpCall *call, Form form) {
    Array *out = array_new(form.dtype, form.shape);
    for (size_t i = 0; i < call->count; i++) {
        Mark mark = temporaries_mark();
        check_elements_fit(call->in[i], form.dtype);
        view_transfer(TRANSFER_SCATTER, place_of_piece(call, form.shape, i), NULL, out,
                      tensor_cast(call->in[i], form.dtype));
        temporaries_cut(mark);
    }
    return out;
}

static Array *join_on_device(const OpCall *call, Form form) {
    Array *out = array_unplaced(form.dtype, form.shape);
    for (size_t i = 0; i < call->count; i++) {
        Mark mark = temporaries_mark();
        check_elements_fit(call->in[i], form.dtype);
        Array *piece = tensor_cast(call->in[i], form.dtype);
        if (!gpu_transfer(TRANSFER_SCATTER, place_of_piece(call, form.shape, i), NULL, out, piece))
            return NULL;
        temporaries_cut(mark);
    }
    return out;
}

static Array *join_vjp(const OpCall *call, Array *g, size_t operand) {
    Selection place = {.view = place_of_piece(call, g->shape, operand)};
    return tensor_reshape(tensor_gather(g, place), call->in[operand]->shape);
}

static Array *join_jvp(const OpCall *call, Array *const *tangent) {
    Array **pieces = scratch(call->count, sizeof(Array *));
    DType real = dtype_real(call->out->dtype);
    for (size_t i = 0; i < call->count; i++)
        pieces[i] = tangent[i] ? tangent[i] : array_filled(real, call->in[i]->shape, 0);
    OpCall joined = *call;
    joined.in = pieces;
    return op_apply(&joined);
}

#define JOIN_RULES                                                                                 \
    .attributes = "axis, starts...", .shape = join_shape, .eval = join_eval,                       \
    .eval_on_device = join_on_device, .is_total = true, .vjp = join_vjp, .jvp = join_jvp,          \
    .batch = axis_batch

const Op concat_op = {.name = "concat", JOIN_RULES};

/* Each piece lacks the axis, and fills one position of it. */
const Op stack_op = {.name = "stack", JOIN_RULES};

static bool equal_but_for_axis(Shape a, Shape b, int axis) {
    if (a.rank != b.rank)
        return false;
    for (int i = 0; i < a.rank; i++)
        if (i != axis && a.dim[i] != b.dim[i])
            return false;
    return true;
}

static Array *join_pieces(const Op *op, Array *const *pieces, size_t count, int axis) {
    bool stacks = op == &stack_op;
    size_t bytes = sizeof(JoinAttributes) + (count + 1) * sizeof(Dim);
    JoinAttributes *join = scratch(bytes, 1);
    join->axis = axis;
    join->start[0] = 0;
    Shape first = pieces[0]->shape;
    for (size_t i = 0; i < count; i++) {
        Shape shape = pieces[i]->shape;
        if (stacks && !shape_equal(shape, first))
            fail("the pieces must have one shape, but piece 0 is %s and piece %zu is %s",
                 shape_text(first), i, shape_text(shape));
        if (!equal_but_for_axis(shape, first, axis))
            fail("the pieces may differ only along axis %d, but piece 0 is %s and piece %zu is %s",
                 axis, shape_text(first), i, shape_text(shape));
        if (__builtin_add_overflow(join->start[i], stacks ? 1 : shape.dim[axis],
                                   &join->start[i + 1]))
            fail("the pieces together are too long for any memory");
    }
    return op_apply(&(OpCall){
        .op = op, .in = pieces, .count = count, .attributes = join, .attribute_bytes = bytes});
}

Array *tensor_concat(Array *const *pieces, size_t count, int axis) {
    return join_pieces(&concat_op, pieces, count, axis);
}

Array *tensor_stack(Array *const *pieces, size_t count, int axis) {
    return join_pieces(&stack_op, pieces, count, axis);
}

static Array *padding(const Array *x, int axis, Dim length, Array *value) {
    Shape shape = shape_with(x->shape, axis, length);
    return array_is_hollow(x) ? array_hollow(x->dtype, shape)
                              : tensor_broadcast(tensor_cast(value, x->dtype), shape);
}

Array *tensor_pad(Array *x, int axis, Dim before, Dim after, Array *value) {
    if (before < 0 || after < 0)
        fail("expected counts of 0 or more, found %" PRId64 " and %" PRId64, before, after);
    Array *first = padding(x, axis, before, value);
    Array *pieces[] = {first, x, padding(x, axis, after, value)};
    return tensor_concat(pieces, COUNT_OF(pieces), axis);
}

Array *tensor_roll(Array *x, int axis, Dim shift) {
    Dim length = x->shape.dim[axis];
    if (length == 0 || shift % length == 0)
        return x;
    Dim cut = length - (shift % length + length) % length;
    Array *wrapped = tensor_slice(x, axis, cut, length);
    Array *pieces[] = {wrapped, tensor_slice(x, axis, 0, cut)};
    return tensor_concat(pieces, COUNT_OF(pieces), axis);
}
