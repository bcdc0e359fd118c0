/* making.c: the builtins that make a tensor. */
#include <math.h>

#include "base/text/number_text.h"
#include "base/text/unicode.h"
#include "builtins/tensor/args.h"
#include "builtins/tensor/complex.h"
#include "ops/elementwise.h"
#include "ops/fill.h"
#include "ops/integer.h"
#include "ops/join.h"
#include "ops/layout.h"

static bool holds_only_plain_numbers(const List *list) {
    for (size_t i = 0; i < list->count; i++) {
        Value item = list->items[i];
        if (item.kind != KIND_NUMBER && !(item.kind == KIND_I64 && fits_f64(item.i64)))
            return false;
    }
    return true;
}

/* Elements in the dtype that the call asks for. Without one, no integer is rounded. */
static Array *stored_part(const Args *args, Array *part) {
    if (!args->has_dtype && !array_is_hollow(part))
        check_elements_fit(part, F64);
    return tensor_store_as(part, args->dtype);
}

static Array *stack_nested(const Args *args, Value value, size_t depth) {
    if (value_is_numeric(value))
        return stored_part(args, value_array(value));
    if (value.kind == KIND_BOOL && args->dtype == BOOL)
        return array_filled(BOOL, SCALAR_SHAPE, (double)value.i64);
    if (value.kind == KIND_BOOL)
        fail(
            "each item must be a number, a tensor or a list, but is Bool; tensor(xs, bool) makes a "
            "mask of Bools");
    if (value.kind == KIND_STR)
        fail("each item must be a number, a tensor or a list, but is Str; str_to_f64 reads a "
             "number, and is_in of std/frame compares a column of text");
    if (value.kind != KIND_LIST)
        fail_expected("each item", "a number, a tensor or a list", value);
    shape_check_rank(depth + 1);
    const List *list = value.list;
    if (holds_only_plain_numbers(list))
        return stored_part(args, list_vector(list));
    Mark mark = temporaries_mark();
    Array **rows = scratch(list->count, sizeof(Array *));
    for (size_t i = 0; i < list->count; i++)
        rows[i] = stack_nested(args, list->items[i], depth + 1);
    return temporaries_keep(mark, tensor_stack(rows, list->count, 0));
}

static Value tensor_body(const Args *args) {
    Value value = args->values[0];
    if (holds_complex(value))
        return on_each_part(args);
    if (value.kind != KIND_TENSOR)
        return array_value(stack_nested(args, value, 0));
    Array *array = value.tensor->array;
    return array_value(args->has_dtype ? tensor_store_as(array, args->dtype) : array);
}

static Value scalar_body(const Args *args) {
    return array_value(stored_part(args, tensor_reshape(arg_array(args, 0), SCALAR_SHAPE)));
}

static Value constant_body(const Args *args) {
    return array_value(tensor_fill(args->dtype, shape_argument(args, 0), args->builtin->variant,
                                   args->shapes_only));
}

static Value constant_like_body(const Args *args) {
    const Array *x = arg_array(args, 0);
    return array_value(tensor_fill(x->dtype, x->shape, args->builtin->variant, args->shapes_only));
}

static Value fill_body(const Args *args) {
    Array *value = stored_part(args, tensor_reshape(arg_array(args, 0), SCALAR_SHAPE));
    Shape shape = shape_argument(args, 1);
    if (args->shapes_only)
        return array_value(array_hollow(args->dtype, shape));
    return array_value(tensor_broadcast(value, shape));
}

static Value eye_body(const Args *args) {
    return array_value(tensor_eye(args->dtype, (Dim)arg_size(args, 0), args->shapes_only));
}

/* tensor_range() in operations that derivatives pass through. The bits are the same. */
static Array *traced_range(Array *start, Array *step, Dim count) {
    return tensor_add(start, tensor_mul(tensor_range(0, 1, count, false), step));
}

static Array *traced_linspace(Array *start, Array *stop, Dim count) {
    if (count < 2)
        return tensor_broadcast(start, SHAPE(count));
    Array *step = tensor_div(tensor_sub(stop, start), array_number((double)count - 1));
    Array *before = traced_range(start, step, count - 1);
    return tensor_concat((Array *[]){before, tensor_reshape(stop, SHAPE(1))}, 2, 0);
}

static Value linspace_body(const Args *args) {
    Dim count = (Dim)arg_size(args, 2);
    if (!any_arg_is_followed(args))
        return array_value(
            tensor_linspace(arg_number(args, 0), arg_number(args, 1), count, args->shapes_only));
    Array *first = arg_scalar(args, 0);
    return array_value(traced_linspace(first, arg_scalar(args, 1), count));
}

static Value arange_body(const Args *args) {
    double start = arg_number(args, 0), stop = arg_number(args, 1), step = arg_number(args, 2);
    if (step == 0)
        fail_argument(args, 2, "other than 0");
    double count = ceil((stop - start) / step);
    if (!(count < 0x1p63))
        fail("cannot count from %s to %s in steps of %s", number_string(start), number_string(stop),
             number_string(step));
    Dim length = count > 0 ? (Dim)count : 0;
    if (!any_arg_is_followed(args))
        return array_value(tensor_range(start, step, length, args->shapes_only));
    Array *first = arg_scalar(args, 0);
    return array_value(traced_range(first, arg_scalar(args, 2), length));
}

static Value cast_body(const Args *args) {
    Chars name = arg_text(args, 1);
    DType dtype;
    if (!dtype_from_name(name.bytes, name.length, &dtype))
        fail("expected %s, found %s", dtype_names(), quoted(name));
    return array_value(tensor_store_as(arg_array(args, 0), dtype));
}

const Builtin making_builtins[] = {
    {.name = "tensor",
     .params = "v: Tensor|List",
     .result = "Tensor",
     .doc = "A copy of a tensor, or nested lists of numbers and tensors stacked as f64. With the "
            "dtype `bool`, Bools too.",
     .body = tensor_body,
     .traits = SHAPED | KEEPS_UNITS | TAKES_IDS,
     .rule = RULE_TENSOR,
     .takes_dtype = true,
     .derivative = DIFFERENTIABLE,
     .samples = "tensor(m); tensor([v, m[1]]); tensor([[s, 2], [v[0], s]])"},
    {.name = "scalar",
     .params = "v: Number",
     .result = "Tensor",
     .doc = "The one element of v as a scalar.",
     .body = scalar_body,
     .traits = SHAPED | DROPS_UNITS | NEVER_BARE,
     .rule = RULE_SCALAR,
     .takes_dtype = true,
     .derivative = DIFFERENTIABLE,
     .samples = "scalar(s); scalar(c[1])"},
    {.name = "zeros",
     .params = "[shape], more...",
     .result = "Tensor",
     .doc = "Zeros of a shape, given as sizes or as one list of them.",
     .body = constant_body,
     .variant = 0,
     .traits = SHAPED | GIVES_ZEROS | MAKES_TENSOR | NEVER_BARE,
     .rule = RULE_SIZED,
     .takes_dtype = true,
     .derivative = NO_DERIVATIVE,
     .samples = "zeros(4 * s)"},
    {.name = "ones",
     .params = "[shape], more...",
     .result = "Tensor",
     .doc = "Ones of a shape, given as sizes or as one list of them.",
     .body = constant_body,
     .variant = 1,
     .traits = SHAPED | DROPS_UNITS | MAKES_TENSOR | NEVER_BARE,
     .rule = RULE_SIZED,
     .takes_dtype = true,
     .derivative = NO_DERIVATIVE,
     .samples = "ones(4 * s)"},
    {.name = "fill",
     .params = "v: Number, [shape], more...",
     .result = "Tensor",
     .doc = "A tensor of a shape with v in every element.",
     .body = fill_body,
     .traits = SHAPED | KEEPS_UNITS | MAKES_TENSOR | NEVER_BARE,
     .rule = RULE_FILL,
     .takes_dtype = true,
     .derivative = DIFFERENTIABLE,
     .samples = "fill(s, 2, 3); fill(v[1:2], 4)"},
    {.name = "zeros_like",
     .params = "x: Tensor",
     .result = "Tensor",
     .doc = "Zeros of x's shape and dtype.",
     .body = constant_like_body,
     .on_complex = on_each_part,
     .variant = 0,
     .traits = SHAPED | GIVES_ZEROS,
     .derivative = NO_DERIVATIVE,
     .samples = "zeros_like(m)"},
    {.name = "ones_like",
     .params = "x: Tensor",
     .result = "Tensor",
     .doc = "Ones of x's shape and dtype.",
     .body = constant_like_body,
     .variant = 1,
     .traits = SHAPED,
     .derivative = NO_DERIVATIVE,
     .samples = "ones_like(m)"},
    {.name = "eye",
     .params = "n: Count",
     .result = "Tensor",
     .doc = "The identity matrix of shape [n, n].",
     .body = eye_body,
     .traits = SHAPED | DROPS_UNITS | MAKES_TENSOR | NEVER_BARE,
     .rule = RULE_EYE,
     .takes_dtype = true,
     .derivative = NO_DERIVATIVE},
    {.name = "linspace",
     .params = "start: Number, stop: Number, n: Count",
     .result = "Tensor",
     .doc = "n evenly spaced numbers from start to exactly stop.",
     .body = linspace_body,
     .traits = SHAPED | DROPS_UNITS | MAKES_TENSOR | NEVER_BARE,
     .rule = RULE_LINSPACE,
     .derivative = DIFFERENTIABLE,
     .samples = "linspace(s, v[0], 4); linspace(0, s, 2); linspace(s, v[0], 1)"},
    {.name = "arange",
     .params = "start: Number, stop: Number, step: Number",
     .result = "Tensor",
     .doc = "The numbers start + i * step that fall short of stop.",
     .body = arange_body,
     .traits = SHAPED | DROPS_UNITS | MAKES_TENSOR | NEVER_BARE | RULED_FIRST,
     .rule = RULE_ARANGE,
     .derivative = DIFFERENTIABLE,
     .samples = "arange(s, s + 3.5 * v[0], v[0]); arange(s, s + 2.5, 1)"},
    {.name = "cast",
     .params = "x: Tensor, name: Str",
     .result = "Tensor",
     .doc = "x stored in the dtype of that name, as x.to(f32) is.",
     .body = cast_body,
     .on_complex = on_each_part,
     .traits = SHAPED | KEEPS_UNITS | SETS_DTYPE,
     .rule = RULE_SAME_SHAPE,
     .derivative = DIFFERENTIABLE,
     .samples = "cast(m, \"f64\")"},
    {0},
};
