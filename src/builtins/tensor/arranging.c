/* arranging.c: the builtins that move a tensor's elements without changing them. */
#include <inttypes.h>
#include <math.h>

#include "builtins/tensor/args.h"
#include "builtins/tensor/complex.h"
#include "ops/elementwise.h"
#include "ops/index.h"
#include "ops/join.h"
#include "ops/layout.h"

static Shape with_inferred_size(Shape shape, const Array *x) {
    int open = -1;
    for (int i = 0; i < shape.rank; i++) {
        if (shape.dim[i] == -1 && open >= 0)
            fail("only one size can be -1, but the shape is %s", shape_text(shape));
        if (shape.dim[i] == -1)
            open = i;
    }
    if (open < 0)
        return shape;
    size_t others = shape_count(shape_with(shape, open, 1));
    if (others == 0 || x->count % others != 0)
        fail("no one size for the -1 in %s gives the %zu elements of %s", shape_text(shape),
             x->count, shape_text(x->shape));
    return shape_with(shape, open, (Dim)(x->count / others));
}

static Value reshape_body(const Args *args) {
    Array *x = arg_array(args, 0);
    return array_value(tensor_reshape(x, with_inferred_size(shape_argument(args, 1), x)));
}

static Value broadcast_to_body(const Args *args) {
    return array_value(tensor_broadcast(arg_array(args, 0), shape_argument(args, 1)));
}

static Value transpose_body(const Args *args) {
    Array *x = arg_array(args, 0);
    int rank = x->shape.rank, order[MAX_RANK] = {0};
    size_t given = args->count - 1;
    if (given != 0 && given != (size_t)rank)
        fail("expected %d axes for the shape %s, found %zu", rank, shape_text(x->shape), given);
    Axes seen = 0;
    for (int i = 0; i < rank; i++) {
        int64_t axis = given ? arg_index(args, i + 1) : rank - 1 - i;
        if (axis < 0 || axis >= rank || (seen & axis_bit((int)axis)))
            fail("expected each axis from 0 to %d once, found %" PRId64 " in place %d", rank - 1,
                 axis, i + 1);
        order[i] = (int)axis;
        seen |= axis_bit(order[i]);
    }
    return array_value(tensor_permute(x, order));
}

static Value swapaxes_body(const Args *args) {
    Array *x = arg_array(args, 0);
    int a = axis_argument(args, 1, x);
    return array_value(tensor_swap_axes(x, a, axis_argument(args, 2, x)));
}

static Value squeeze_body(const Args *args) {
    Array *x = arg_array(args, 0);
    return array_value(tensor_squeeze(x, axis_argument(args, 1, x)));
}

static Value unsqueeze_body(const Args *args) {
    Array *x = arg_array(args, 0);
    return array_value(tensor_unsqueeze(x, new_axis_argument(args, 1, x)));
}

static Value flip_body(const Args *args) {
    Array *x = arg_array(args, 0);
    return array_value(tensor_flip(x, axis_argument(args, 1, x)));
}

/* Whole turns move nothing, so a shift may be too large to be a count. */
static Dim shift_argument(const Args *args, size_t index, Dim length) {
    double shift = arg_number(args, index);
    if (args->values[index].kind == KIND_I64 || fits_i64(shift) || !isfinite(shift))
        return arg_count(args, index);
    return length > 0 ? (Dim)fmod(shift, (double)length) : 0;
}

static Value roll_body(const Args *args) {
    Array *x = arg_array(args, 0);
    int axis = axis_argument(args, 2, x);
    return array_value(tensor_roll(x, axis, shift_argument(args, 1, x->shape.dim[axis])));
}

static Value pad_body(const Args *args) {
    Array *x = arg_array(args, 0), *value = element_argument(args, 4, x->dtype);
    if (dtype_is_integer(x->dtype))
        x = tensor_cast(x, value->dtype);
    return array_value(
        tensor_pad(x, axis_argument(args, 1, x), arg_count(args, 2), arg_count(args, 3), value));
}

static Value tile_body(const Args *args) {
    Array *x = arg_array(args, 0);
    Shape times = shape_argument(args, 1);
    while (x->shape.rank < times.rank)
        x = tensor_unsqueeze(x, 0);
    for (int back = 1; back <= times.rank; back++)
        x = tensor_tile(x, x->shape.rank - back, shape_from_end(times, back));
    return array_value(x);
}

/* Each position along an axis, as many times as its count says. */
static Array *repeated_positions(Counts counts, Dim length) {
    if (counts.length != (size_t)length)
        fail("expected one count, or one for each of the %" PRId64 " positions, found %zu", length,
             counts.length);
    Dim total = 0;
    for (size_t i = 0; i < counts.length; i++)
        if (counts.count[i] < 0 || __builtin_add_overflow(total, counts.count[i], &total))
            fail("cannot repeat an element %" PRId64 " times", counts.count[i]);
    Array *positions = array_new(F64, SHAPE(total));
    double *next = array_write(positions);
    for (size_t i = 0; i < counts.length; i++)
        for (Dim k = 0; k < counts.count[i]; k++)
            *next++ = (double)i;
    return positions;
}

static Value repeat_body(const Args *args) {
    Array *x = arg_array(args, 0);
    int axis = arg_given(args, 2) ? axis_argument(args, 2, x) : 0;
    x = arg_given(args, 2) ? x : tensor_reshape(x, SHAPE((Dim)x->count));
    Counts counts = counts_argument(args, 1, value_count);
    if (counts.length == 1)
        return array_value(tensor_repeat(x, axis, counts.count[0]));
    Array *ids = repeated_positions(counts, x->shape.dim[axis]);
    return array_value(tensor_gather(x, selection_of_ids(x->shape, ids, axis)));
}

enum { CONCAT, STACK };

static Value join_body(const Args *args) {
    const List *list = args->values[0].list;
    if (list->count == 0)
        fail_argument(args, 0, "a list of one or more tensors");
    if (holds_complex(args->values[0]))
        return on_each_part(args);
    Array **pieces = arrays_of(list->items, list->count, "each piece");
    if (args->builtin->variant == STACK)
        return array_value(tensor_stack(pieces, list->count, new_axis_argument(args, 1, *pieces)));
    return array_value(tensor_concat(pieces, list->count, axis_argument(args, 1, *pieces)));
}

static Counts equal_sizes(int64_t pieces, Dim length) {
    if (pieces < 1 || length % pieces != 0)
        fail("cannot cut a length of %" PRId64 " into %" PRId64 " equal pieces", length, pieces);
    Counts sizes = {scratch(pieces, sizeof(Dim)), pieces};
    for (size_t i = 0; i < sizes.length; i++)
        sizes.count[i] = length / pieces;
    return sizes;
}

static Counts listed_sizes(Counts sizes, Dim length) {
    double total = 0;
    for (size_t i = 0; i < sizes.length; i++) {
        if (sizes.count[i] < 0)
            fail("expected sizes of 0 or more, found %" PRId64, sizes.count[i]);
        total += (double)sizes.count[i];
    }
    if (total != (double)length)
        fail("expected sizes that add up to the length %" PRId64 ", found %zu that make %.0f",
             length, sizes.length, total);
    return sizes;
}

static Value split_body(const Args *args) {
    enum { X, N, AXIS, SIZES };
    if (arg_given(args, N) == arg_given(args, SIZES))
        fail("expected either a number of pieces or their sizes");
    size_t how = arg_given(args, N) ? N : SIZES;
    Array *x = arg_array(args, X);
    int axis = axis_argument(args, AXIS, x);
    Counts sizes = value_is_single(args->values[N])
                       ? equal_sizes(arg_count(args, N), x->shape.dim[axis])
                       : listed_sizes(counts_argument(args, how, value_count), x->shape.dim[axis]);
    List *pieces = list_new(sizes.length);
    Dim start = 0;
    for (size_t i = 0; i < sizes.length; start += sizes.count[i++]) {
        Mark mark = temporaries_mark();
        list_push(pieces, array_value(tensor_slice(x, axis, start, start + sizes.count[i])));
        temporaries_cut(mark);
    }
    return list_value(pieces);
}

static Array *row_numbers(const Args *args, size_t index) {
    Array *ids = tensor_stop_gradient(tensor_or_list_argument(args, index));
    if (ids->shape.rank > 1)
        fail_argument(args, index, "a list, a vector or one number");
    ids = tensor_reshape(ids, SHAPE((Dim)ids->count));
    return ids->dtype == BOOL ? tensor_cast(ids, I32) : ids;
}

static Value gather_body(const Args *args) {
    Array *x = arg_array(args, 0);
    if (x->shape.rank == 0)
        fail_argument(args, 0, "a tensor with rows");
    return array_value(
        tensor_index(x, &(Index){.kind = INDEX_IDS, .ids = row_numbers(args, 1)}, 1));
}

static Value take_along_body(const Args *args) {
    Array *x = arg_array(args, 0);
    return array_value(tensor_take_along(x, arg_array(args, 1), axis_argument(args, 2, x)));
}

const Builtin arranging_builtins[] = {
    {.name = "reshape",
     .params = "x: Tensor, shape, more...",
     .result = "Tensor",
     .doc = "The same elements in another shape. One size may be -1, and is inferred.",
     .body = reshape_body,
     .on_complex = on_each_part,
     .traits = SHAPED | DIVIDES_SIZES | KEEPS_UNITS,
     .rule = RULE_RESHAPE,
     .derivative = DIFFERENTIABLE,
     .samples = "reshape(t, 4, -1)"},
    {.name = "broadcast_to",
     .params = "x: Tensor, shape, more...",
     .result = "Tensor",
     .doc = "x repeated to exactly this shape.",
     .body = broadcast_to_body,
     .on_complex = on_each_part,
     .traits = SHAPED | KEEPS_UNITS,
     .rule = RULE_RESHAPE,
     .derivative = DIFFERENTIABLE,
     .samples = "broadcast_to(c, 2, 3, 4); broadcast_to(s, 3); broadcast_to(v, 1, 4)"},
    {.name = "transpose",
     .params = "x: Tensor, axes...: Count",
     .result = "Tensor",
     .doc = "x with its axes in the order given, or else all reversed.",
     .body = transpose_body,
     .on_complex = on_each_part,
     .traits = SHAPED | RULED_FIRST | KEEPS_UNITS,
     .rule = RULE_TRANSPOSE,
     .derivative = DIFFERENTIABLE,
     .samples = "transpose(t); transpose(t, 1, 2, 0); transpose(c)"},
    {.name = "swapaxes",
     .params = "x: Tensor, a: Count, b: Count",
     .result = "Tensor",
     .doc = "x with two axes exchanged.",
     .body = swapaxes_body,
     .on_complex = on_each_part,
     .traits = SHAPED | KEEPS_UNITS,
     .derivative = DIFFERENTIABLE,
     .samples = "swapaxes(t, axis, 1)"},
    {.name = "squeeze",
     .params = "x: Tensor, axis: Count",
     .result = "Tensor",
     .doc = "x without an axis of length 1.",
     .body = squeeze_body,
     .on_complex = on_each_part,
     .traits = SHAPED | KEEPS_UNITS,
     .derivative = DIFFERENTIABLE,
     .samples = "squeeze(c, 1)"},
    {.name = "unsqueeze",
     .params = "x: Tensor, axis: Count",
     .result = "Tensor",
     .doc = "x with a new axis of length 1.",
     .body = unsqueeze_body,
     .on_complex = on_each_part,
     .traits = SHAPED | KEEPS_UNITS,
     .derivative = DIFFERENTIABLE,
     .samples = "unsqueeze(m, axis)"},
    {.name = "flip",
     .params = "x: Tensor, axis: Count = -1",
     .result = "Tensor",
     .doc = "x reversed along one axis.",
     .body = flip_body,
     .on_complex = on_each_part,
     .traits = SHAPED | KEEPS_UNITS,
     .rule = RULE_SAME_FORM,
     .derivative = DIFFERENTIABLE,
     .samples = "flip(t, axis)"},
    {.name = "roll",
     .params = "x: Tensor, shift: Count, axis: Count = -1",
     .result = "Tensor",
     .doc = "Each element moved on by shift along an axis, wrapping round.",
     .body = roll_body,
     .on_complex = on_each_part,
     .traits = SHAPED | KEEPS_UNITS,
     .rule = RULE_ROLL,
     .derivative = DIFFERENTIABLE,
     .samples = "roll(t, -5, axis)"},
    {.name = "pad",
     .params = "x: Tensor, axis: Count, before: Count, after: Count, value: Number = 0",
     .result = "Tensor",
     .doc = "x with a value added at both ends of one axis.",
     .body = pad_body,
     .traits = SHAPED | KEEPS_UNITS,
     .rule = RULE_PAD,
     .derivative = DIFFERENTIABLE,
     .samples = "pad(t, axis, 1, 2, value = 3); pad(m, 1, 2, 1, s); pad(ones(2), 0, 0, 1, s)"},
    {.name = "tile",
     .params = "x: Tensor, times, more...",
     .result = "Tensor",
     .doc = "Copies of the whole of x, so many along each of its last axes.",
     .body = tile_body,
     .on_complex = on_each_part,
     .traits = SHAPED | KEEPS_UNITS,
     .derivative = DIFFERENTIABLE,
     .samples = "tile(m, 2); tile(v, [2, 1, 3])"},
    {.name = "repeat",
     .params = "x: Tensor, times, [axis: Count]",
     .result = "Tensor",
     .doc =
         "Each element, or each slice along an axis, so many times. times may list a count each.",
     .body = repeat_body,
     .on_complex = on_each_part,
     .traits = SHAPED | KEEPS_UNITS,
     .derivative = DIFFERENTIABLE,
     .samples = "repeat(m, 2); repeat(t, 3, axis); repeat(m, [2, 0, 1], 0)"},
    {.name = "concat",
     .params = "xs: List, axis: Count",
     .result = "Tensor",
     .doc = "The tensors of a list, joined along an axis that they have.",
     .body = join_body,
     .variant = CONCAT,
     .traits = SHAPED | JOINS_PIECES,
     .rule = RULE_CONCAT,
     .derivative = DIFFERENTIABLE,
     .samples = "concat([t, ones(2, 3, 4), t * v], axis); concat([m, c], 1)"},
    {.name = "stack",
     .params = "xs: List, axis: Count = 0",
     .result = "Tensor",
     .doc = "The tensors or numbers of a list, joined along a new axis.",
     .body = join_body,
     .variant = STACK,
     .traits = SHAPED | JOINS_PIECES,
     .rule = RULE_STACK,
     .derivative = DIFFERENTIABLE,
     .samples = "stack([m, ones(3, 4), t[1]], axis); stack([s, 2, s])"},
    {.name = "split",
     .params = "x: Tensor, [n], axis: Count = 0; [sizes]",
     .result = "List[Tensor]",
     .doc = "A list of n equal pieces of x along an axis, or of pieces of the sizes listed.",
     .body = split_body,
     .on_complex = on_each_part,
     .traits = SHAPED | DIVIDES_SIZES | RULED_FIRST | GIVES_PIECES | KEEPS_UNITS,
     .rule = RULE_SPLIT,
     .derivative = DIFFERENTIABLE,
     .samples = "split(t, 2, 2); split(t, list(1, shape(t)[axis % 3] - 1), axis)"},
    {.name = "gather",
     .params = "x: Tensor, indices: Tensor|List",
     .result = "Tensor",
     .doc = "The rows of x at these indices, which may repeat.",
     .body = gather_body,
     .on_complex = on_each_part,
     .traits = RULED_FIRST | SHAPED | TAKES_IDS | KEEPS_UNITS,
     .rule = RULE_GATHER,
     .derivative = DIFFERENTIABLE,
     .samples = "gather(t, [1, 0, 1]); gather(v, list(3, 3, 0)); gather(m, floor(v))"},
    {.name = "take_along",
     .params = "x: Tensor, ids: Tensor, axis: Count",
     .result = "Tensor",
     .doc = "The elements at positions ids along an axis; the other axes broadcast.",
     .body = take_along_body,
     .on_complex = on_each_part,
     .traits = SHAPED | KEEPS_UNITS,
     .derivative = DIFFERENTIABLE,
     .samples = "take_along(t, argsort(t, axis) // 2, axis); take_along(c, [[0, 2, 2]], 0)"},
    {0},
};
