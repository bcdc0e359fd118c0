/* order.c: the builtins that choose a tensor's elements by their size. */
#include "builtins/order.h"

#include <inttypes.h>

#include "builtins/tensor_args.h"
#include "tensor/layout.h"
#include "tensor/order.h"

static Value find_extreme_body(const Args *args) {
    Array *x = arg_array(args, 0);
    int axis = axis_argument(args, 1, x);
    return array_value(tensor_squeeze(tensor_find_extreme(x, axis, args->builtin->variant), axis));
}

static Value running_extreme_body(const Args *args) {
    int axis;
    Array *x = flat_or_along(args, &axis);
    Array *y = tensor_running_extreme(x, axis, args->builtin->variant);
    return array_value(tensor_reshape(y, arg_array(args, 0)->shape));
}

static Value median_body(const Args *args) {
    int axis;
    Array *x = flat_or_along(args, &axis);
    return array_value(tensor_median(x, axis));
}

typedef enum { ELEMENTS, POSITIONS } Wanted;

static Value sorted(Array *x, int axis, Extreme first, Dim count, Wanted wanted) {
    Array *positions = tensor_argsort(x, axis, first, count);
    return array_value(wanted == POSITIONS ? positions : tensor_at_positions(x, positions, axis));
}

static Value sort_whole_axis(const Args *args, Wanted wanted) {
    Array *x = arg_array(args, 0);
    int axis = axis_argument(args, 1, x);
    return sorted(x, axis, arg_flag(args, 2) ? GREATEST : LEAST, x->shape.dim[axis], wanted);
}

Value sort_tensor(const Args *args) {
    return sort_whole_axis(args, ELEMENTS);
}

static Value argsort_body(const Args *args) {
    return sort_whole_axis(args, POSITIONS);
}

static Value topk_body(const Args *args) {
    Array *x = arg_array(args, 0);
    int axis = axis_argument(args, 2, x);
    Dim k = arg_count(args, 1), length = x->shape.dim[axis];
    if (k < 1 || k > length)
        fail_argument(args, 1,
                      scratch_text("from 1 to %" PRId64 ", the length of the axis", length));
    return sorted(x, axis, arg_flag(args, 3) ? LEAST : GREATEST, k, args->builtin->variant);
}

#define TOP_K "x: Tensor, k: Count, axis: Count = -1, smallest: Flag = false"

const Builtin order_builtins[] = {
    {.name = "argmax",
     .params = "x: Tensor, axis: Count = -1",
     .result = "Tensor",
     .doc = "The i32 position of the first greatest element along an axis.",
     .body = find_extreme_body,
     .variant = GREATEST,
     .derivative = NO_DERIVATIVE,
     .samples = "argmax(t, axis)"},
    {.name = "argmin",
     .params = "x: Tensor, axis: Count = -1",
     .result = "Tensor",
     .doc = "The i32 position of the first least element along an axis.",
     .body = find_extreme_body,
     .variant = LEAST,
     .derivative = NO_DERIVATIVE,
     .samples = "argmin(t, axis)"},
    {.name = "cummax",
     .params = "x: Tensor, [axis: Count]",
     .result = "Tensor",
     .doc = "The running maximum along an axis, or through all the elements.",
     .body = running_extreme_body,
     .variant = GREATEST,
     .derivative = DIFFERENTIABLE,
     .samples = "cummax(m); cummax(t, axis)"},
    {.name = "cummin",
     .params = "x: Tensor, [axis: Count]",
     .result = "Tensor",
     .doc = "The running minimum along an axis, or through all the elements.",
     .body = running_extreme_body,
     .variant = LEAST,
     .derivative = DIFFERENTIABLE,
     .samples = "cummin(m); cummin(t, axis)"},
    {.name = "median",
     .params = "x: Tensor, [axis: Count]",
     .result = "Tensor",
     .doc = "The middle element, or the mean of the middle two, of all or along an axis.",
     .body = median_body,
     .derivative = DIFFERENTIABLE,
     .samples = "median(m); median(t, axis)"},
    {.name = "argsort",
     .params = "x: Tensor, axis: Count = -1, descending: Flag = false",
     .result = "Tensor",
     .doc = "The i32 positions that a stable sort takes its elements from.",
     .body = argsort_body,
     .derivative = NO_DERIVATIVE,
     .samples = "argsort(t, axis)"},
    {.name = "topk",
     .params = TOP_K,
     .result = "Tensor",
     .doc = "The k greatest or smallest elements along an axis, in that order.",
     .body = topk_body,
     .variant = ELEMENTS,
     .derivative = DIFFERENTIABLE,
     .samples = "topk(t, 2, axis); topk(m, 3, smallest = true)"},
    {.name = "argtopk",
     .params = TOP_K,
     .result = "Tensor",
     .doc = "The i32 positions of the elements that topk gives.",
     .body = topk_body,
     .variant = POSITIONS,
     .derivative = NO_DERIVATIVE,
     .samples = "argtopk(t, 2, axis)"},
    {0},
};
