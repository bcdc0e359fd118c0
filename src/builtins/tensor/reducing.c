/* reducing.c: the builtins that add or multiply along axes. */
#include <float.h>

#include "builtins/tensor/args.h"
#include "builtins/tensor/complex.h"
#include "ops/elementwise.h"
#include "ops/index.h"
#include "ops/layout.h"
#include "ops/lazy/pending.h"
#include "ops/mask.h"
#include "ops/scan.h"
#include "ops/softmax.h"
#include "value/complex.h"

static Axes axes_argument(const Args *args, size_t index, const Array *x) {
    if (value_is_single(args->values[index]))
        return axis_bit(axis_argument(args, index, x));
    Value value = args->values[index];
    if (value.kind == KIND_TENSOR && value.tensor->array->count > MAX_RANK)
        fail_argument(args, index, scratch_text("at most %d axes", MAX_RANK));
    Counts listed = counts_argument(args, index, value_index);
    Axes axes = 0;
    for (size_t i = 0; i < listed.length; i++) {
        int axis = shape_axis(x->shape, listed.count[i]);
        if (axes & axis_bit(axis))
            fail("axis %d of the shape %s is named twice", axis, shape_text(x->shape));
        axes |= axis_bit(axis);
    }
    return axes;
}

/* From the arguments (x, [axis], keepdims). */
static Reduction reduction_arguments(const Args *args, const Array *x) {
    Axes axes = arg_given(args, 1) ? axes_argument(args, 1, x) : all_axes(x->shape.rank);
    return (Reduction){axes, arg_flag(args, 2)};
}

/* The first argument. If more than the call holds it, it has a name and may be read again. */
static Array *reduced_argument(const Args *args) {
    Array *x = arg_array(args, 0);
    if (is_object(args->values[0]) && !is_unshared(args->values[0].object))
        array_expect_read(x, DEMAND_LIKELY);
    return x;
}

enum { SUM, MEAN, PROD, MAX, MIN };

static Value reduce_body(const Args *args) {
    static Array *(*const reduce[])(Array *, Reduction) = {[SUM] = tensor_sum,
                                                           [MEAN] = tensor_mean,
                                                           [PROD] = tensor_prod,
                                                           [MAX] = tensor_max,
                                                           [MIN] = tensor_min};
    int which = args->builtin->variant;
    Array *x = reduced_argument(args);
    if ((which == MAX || which == MIN) && x->shape.rank == 0 && value_is_single(args->values[1]))
        fail("a scalar has no axis; to compare two values, call %s",
             which == MAX ? "maximum" : "minimum");
    return array_value(reduce[which](x, reduction_arguments(args, x)));
}

/* A bool scalar as a Bool, unless it has one for each member of a vmap. */
static Value truth_value(Array *truth) {
    return array_is_batched(truth) ? array_value(truth) : bool_value(array_get(truth, 0) != 0);
}

enum { ANY, ALL };

static Value quantifier_body(const Args *args) {
    Array *x = reduced_argument(args);
    Reduction reduction = reduction_arguments(args, x);
    Array *truth = (args->builtin->variant == ANY ? tensor_any : tensor_all)(x, reduction);
    return !arg_given(args, 1) && !reduction.keep ? truth_value(truth) : array_value(truth);
}

static ComplexParts parts_in_f64(Value value) {
    ComplexParts z = value_parts(value);
    return (ComplexParts){.re = tensor_cast(z.re, F64), .im = z.im ? tensor_cast(z.im, F64) : NULL};
}

static Array *magnitude(ComplexParts z) {
    return z.im ? complex_abs(z) : tensor_unary(MAP_ABS, z.re);
}

/* The bound is infinite beside an infinite b, and must not then admit every a. */
static Value allclose_body(const Args *args) {
    ComplexParts a = parts_in_f64(args->values[0]), b = parts_in_f64(args->values[1]);
    Array *gap = magnitude(complex_sub(a, b));
    Array *scaled = tensor_mul(magnitude(b), array_number(arg_number(args, 2)));
    Array *bound = tensor_add(scaled, array_number(arg_number(args, 3)));
    bound = tensor_binary(MAP_MINIMUM, bound, array_number(DBL_MAX));
    Array *is_near = tensor_binary(MAP_LESS_EQUAL, gap, bound);
    Array *is_close =
        a.im || b.im ? is_near : mask_or(is_near, tensor_binary(MAP_EQUAL, a.re, b.re));
    return truth_value(tensor_all(is_close, (Reduction){.axes = all_axes(gap->shape.rank)}));
}

/* (n - ddof) over itself: exactly 1, with the derivatives that a variance has in ddof. */
static Array *ddof_factor(double n, Array *ddof) {
    Array *freedom = tensor_sub(array_number(n), ddof);
    return tensor_div(tensor_stop_gradient(freedom), freedom);
}

static Array *variance_of(const Args *args, Array *x) {
    Reduction reduction = reduction_arguments(args, x);
    double n = (double)shape_count_over(x->shape, reduction.axes), ddof = arg_number(args, 3);
    Array *variance = tensor_var(x, reduction, ddof);
    if (!value_is_differentiated(args->values[3]) || ddof >= n)
        return variance;
    Array *factor = ddof_factor(n, arg_scalar(args, 3));
    return tensor_mul(variance, tensor_cast(factor, variance->dtype));
}

static Value var_body(const Args *args) {
    return array_value(variance_of(args, arg_array(args, 0)));
}

static Value std_body(const Args *args) {
    Array *x = arg_array(args, 0);
    DType dtype = dtype_fractional(x->dtype);
    Array *variance = variance_of(args, tensor_cast(x, dtype_real(dtype)));
    return array_value(tensor_cast(tensor_unary(MAP_SQRT, variance), dtype));
}

static Value logsumexp_body(const Args *args) {
    Array *x = reduced_argument(args);
    Reduction reduction = reduction_arguments(args, x);
    if (!arg_given(args, 1))
        reduction.axes = axis_bit(shape_axis(x->shape, -1));
    return array_value(tensor_logsumexp(x, reduction));
}

static Value softmax_body(const Args *args) {
    Array *x = arg_array(args, 0);
    return array_value(tensor_softmax(x, axis_argument(args, 1, x)));
}

static Value log_softmax_body(const Args *args) {
    Array *x = arg_array(args, 0);
    return array_value(tensor_log_softmax(x, axis_argument(args, 1, x)));
}

static Value scan_body(const Args *args) {
    int axis;
    Array *x = flat_or_along(args, &axis);
    Array *y = args->builtin->variant == SUM ? tensor_cumsum(x, axis) : tensor_cumprod(x, axis);
    return array_value(tensor_reshape(y, arg_array(args, 0)->shape));
}

static Value recurrence_body(const Args *args) {
    Array *x = arg_array(args, 0);
    return array_value(tensor_recurrence(x, arg_array(args, 1), axis_argument(args, 2, x)));
}

static Value diff_body(const Args *args) {
    Array *x = arg_array(args, 0);
    int axis = axis_argument(args, 1, x);
    Dim length = x->shape.dim[axis];
    if (length < 2)
        fail("expected 2 or more elements along axis %d, found the shape %s", axis,
             shape_text(x->shape));
    Array *earlier = tensor_slice(x, axis, 0, length - 1);
    return array_value(tensor_sub(tensor_slice(x, axis, 1, length), earlier));
}

#define OVER_AXES "x: Tensor, [axis], keepdims: Flag = false"
#define REDUCTION(word, ...)                                                                       \
    {                                                                                              \
        .name = word, .result = "Tensor", .derivative = DIFFERENTIABLE,                            \
        .samples = word "(t); " word "(t, axis); " word "(t, [0, 2], keepdims = true)",            \
        __VA_ARGS__                                                                                \
    }

const Builtin reducing_builtins[] = {
    REDUCTION("sum", .params = OVER_AXES, .body = reduce_body, .on_complex = on_each_part,
              .variant = SUM, .traits = SHAPED | KEEPS_UNITS, .rule = RULE_REDUCTION,
              .doc = "The sum of all the elements, or along one axis or a list of axes."),
    REDUCTION("mean", .params = OVER_AXES, .body = reduce_body, .on_complex = on_each_part,
              .variant = MEAN, .traits = SHAPED | KEEPS_UNITS, .rule = RULE_REDUCTION,
              .doc = "The mean, with axes as for sum."),
    REDUCTION("prod", .params = OVER_AXES, .body = reduce_body, .variant = PROD,
              .traits = SHAPED | KEEPS_UNITS, .rule = RULE_REDUCTION,
              .doc = "The product, with axes as for sum."),
    REDUCTION("max", .params = OVER_AXES, .body = reduce_body, .variant = MAX,
              .traits = SHAPED | KEEPS_UNITS, .rule = RULE_REDUCTION,
              .doc = "The greatest element, with axes as for sum. To compare two, use maximum."),
    REDUCTION("min", .params = OVER_AXES, .body = reduce_body, .variant = MIN,
              .traits = SHAPED | KEEPS_UNITS, .rule = RULE_REDUCTION,
              .doc = "The least element, with axes as for sum. To compare two, use minimum."),
    {.name = "var",
     .params = OVER_AXES ", ddof: Number = 0",
     .result = "Tensor",
     .doc = "The sum of squared deviations over n - ddof, with axes as for sum.",
     .body = var_body,
     .traits = SHAPED | SQUARES,
     .rule = RULE_VAR,
     .derivative = DIFFERENTIABLE,
     .samples = "var(t); var(t, axis); var(t, [0, 2], keepdims = true); var(m, 1, ddof = s)"},
    {.name = "std",
     .params = OVER_AXES ", ddof: Number = 0",
     .result = "Tensor",
     .doc = "The standard deviation: the square root of var.",
     .body = std_body,
     .traits = SHAPED | KEEPS_UNITS,
     .rule = RULE_VAR,
     .derivative = DIFFERENTIABLE,
     .samples = "std(t); std(t, axis, keepdims = true); std(m, 1, ddof = s)"},
    REDUCTION("logsumexp", .params = OVER_AXES, .body = logsumexp_body, .traits = SHAPED,
              .doc = "log(sum(exp(x))) without overflow, along the last axis by default."),
    {.name = "allclose",
     .params = "a: Tensor|Complex, b: Tensor|Complex, rtol: Number = 1e-05, atol: Number = 1e-08",
     .result = "Bool",
     .doc = "Whether each element of a equals b's, or is within atol + rtol * abs(b) of it.",
     .body = allclose_body,
     .traits = SHAPED | DROPS_UNITS,
     .derivative = NO_DERIVATIVE},
    {.name = "any",
     .params = OVER_AXES,
     .result = "Bool|Tensor",
     .doc = "Whether some element is not 0: a Bool, or a mask if there are axes as for sum.",
     .body = quantifier_body,
     .variant = ANY,
     .traits = SHAPED | DROPS_UNITS | SETS_DTYPE,
     .rule = RULE_QUANTIFIER,
     .derivative = NO_DERIVATIVE,
     .samples = "any(greater(t, 1), axis)"},
    {.name = "all",
     .params = OVER_AXES,
     .result = "Bool|Tensor",
     .doc = "Whether no element is 0: a Bool, or a mask if there are axes as for sum.",
     .body = quantifier_body,
     .variant = ALL,
     .traits = SHAPED | DROPS_UNITS | SETS_DTYPE,
     .rule = RULE_QUANTIFIER,
     .derivative = NO_DERIVATIVE,
     .samples = "all(greater(t, 1), axis)"},
    {.name = "softmax",
     .params = "x: Tensor, axis: Count = -1",
     .result = "Tensor",
     .doc = "exp(x) over its sum along an axis, without overflow.",
     .body = softmax_body,
     .traits = SHAPED | KEEPS_UNITS,
     .rule = RULE_SAME_SHAPE,
     .derivative = DIFFERENTIABLE,
     .samples = "softmax(t, axis)"},
    {.name = "log_softmax",
     .params = "x: Tensor, axis: Count = -1",
     .result = "Tensor",
     .doc = "log(softmax(x)) without underflow.",
     .body = log_softmax_body,
     .traits = SHAPED,
     .rule = RULE_SAME_SHAPE,
     .derivative = DIFFERENTIABLE,
     .samples = "log_softmax(t, axis)"},
    {.name = "cumsum",
     .params = "x: Tensor, [axis: Count]",
     .result = "Tensor",
     .doc = "The running sum along an axis, or through all the elements.",
     .body = scan_body,
     .on_complex = on_each_part,
     .variant = SUM,
     .traits = SHAPED | KEEPS_UNITS,
     .rule = RULE_SAME_SHAPE,
     .derivative = DIFFERENTIABLE,
     .samples = "cumsum(m); cumsum(t, axis)"},
    {.name = "cumprod",
     .params = "x: Tensor, [axis: Count]",
     .result = "Tensor",
     .doc = "The running product along an axis, or through all the elements.",
     .body = scan_body,
     .variant = PROD,
     .traits = SHAPED | KEEPS_UNITS,
     .rule = RULE_SAME_SHAPE,
     .derivative = DIFFERENTIABLE,
     .samples = "cumprod(m); cumprod(t, axis)"},
    {.name = "recurrence",
     .params = "x: Tensor, a: Tensor, axis: Count = 0",
     .result = "Tensor",
     .doc = "y[i] = a[i] * y[i - 1] + x[i] along an axis, from y[0] = x[0]. a broadcasts to x.",
     .body = recurrence_body,
     .traits = SHAPED,
     .derivative = DIFFERENTIABLE,
     .samples = "recurrence(m, s); recurrence(t, sin(t), axis)"},
    {.name = "diff",
     .params = "x: Tensor, axis: Count = -1",
     .result = "Tensor",
     .doc = "Each element less the one before it, along an axis.",
     .body = diff_body,
     .on_complex = on_each_part,
     .traits = SHAPED | KEEPS_UNITS,
     .derivative = DIFFERENTIABLE,
     .samples = "diff(t, axis)"},
    {0},
};
