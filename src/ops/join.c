#include "ops/join.h"

#include <inttypes.h>

#include "base/error.h"
#include "ops/elementwise.h"
#include "ops/index.h"
#include "ops/layout.h"
#include "ops/op.h"

typedef struct {
    int axis;
    bool stacks; /* each piece lacks the axis, and fills one position of it */
    Dim start[]; /* where each piece starts along the axis, and then where the last ends */
} Join;

static Form join_shape(const OpCall *call) {
    const Join *join = call->options;
    DType dtype = call->in[0]->dtype;
    for (size_t i = 1; i < call->count; i++)
        dtype = dtype_promote(dtype, call->in[i]->dtype);
    Shape first = call->in[0]->shape;
    Dim length = join->start[call->count];
    return (Form){(join->stacks ? shape_inserted : shape_with)(first, join->axis, length), dtype};
}

static const View *place_of_piece(const Join *join, Shape shape, size_t piece) {
    View *view = view_whole(shape);
    view_narrow(view, join->axis, join->start[piece], join->start[piece + 1] - join->start[piece],
                1);
    return view;
}

static Array *join_eval(const OpCall *call, Form form) {
    Array *out = array_new(form.dtype, form.shape);
    for (size_t i = 0; i < call->count; i++) {
        Mark mark = temporaries_mark();
        view_transfer(REPLACE, place_of_piece(call->options, form.shape, i), NULL, out,
                      tensor_cast(call->in[i], form.dtype));
        temporaries_cut(mark);
    }
    return out;
}

static Array *join_vjp(const OpCall *call, Array *g, size_t operand) {
    Selection place = {place_of_piece(call->options, g->shape, operand), NULL};
    return tensor_reshape(select_read(g, place), call->in[operand]->shape);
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

static const Op join_op = {
    .shape = join_shape, .eval = join_eval, .vjp = join_vjp, .jvp = join_jvp};

static bool equal_but_for_axis(Shape a, Shape b, int axis) {
    if (a.rank != b.rank)
        return false;
    for (int i = 0; i < a.rank; i++)
        if (i != axis && a.dim[i] != b.dim[i])
            return false;
    return true;
}

static Array *join_pieces(Array *const *pieces, size_t count, int axis, bool stacks) {
    size_t bytes = sizeof(Join) + (count + 1) * sizeof(Dim);
    Join *join = scratch(bytes, 1);
    join->axis = axis;
    join->stacks = stacks;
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
    return op_apply(&(OpCall){&join_op, pieces, count, join, bytes, NULL});
}

Array *tensor_concat(Array *const *pieces, size_t count, int axis) {
    return join_pieces(pieces, count, axis, false);
}

Array *tensor_stack(Array *const *pieces, size_t count, int axis) {
    return join_pieces(pieces, count, axis, true);
}

static Array *padding(const Array *x, int axis, Dim length, double value) {
    Shape shape = shape_with(x->shape, axis, length);
    return array_is_hollow(x) ? array_hollow(x->dtype, shape)
                              : array_filled(x->dtype, shape, value);
}

Array *tensor_pad(Array *x, int axis, Dim before, Dim after, double value) {
    if (before < 0 || after < 0)
        fail("expected counts of 0 or more, found %" PRId64 " and %" PRId64, before, after);
    Array *pieces[] = {padding(x, axis, before, value), x, padding(x, axis, after, value)};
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
