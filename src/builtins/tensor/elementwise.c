/* elementwise.c: the builtins that work on each element. A variant is a MapKind. */
#include "ops/elementwise.h"

#include "ops/layout.h"
#include "vm/builtin.h"

static Value unary_body(const Args *args) {
    MapKind kind = args->builtin->variant;
    if (args->values[0].kind == KIND_NUMBER)
        return number_value(map_number(kind, args->values[0].number, 0));
    return array_value(tensor_unary(kind, arg_array(args, 0)));
}

static Value binary_body(const Args *args) {
    MapKind kind = args->builtin->variant;
    if (args->values[0].kind == KIND_NUMBER && args->values[1].kind == KIND_NUMBER)
        return number_value(map_number(kind, args->values[0].number, args->values[1].number));
    Array *b = arg_array(args, 1);
    if (kind == MAP_POW && b->count == 1)
        b = tensor_reshape(b, SCALAR_SHAPE);
    return array_value(tensor_binary(kind, arg_array(args, 0), b));
}

static Value where_body(const Args *args) {
    return array_value(tensor_where(arg_array(args, 0), arg_array(args, 1), arg_array(args, 2)));
}

static Value clip_body(const Args *args) {
    return array_value(tensor_clip(arg_array(args, 0), arg_number(args, 1), arg_number(args, 2)));
}

/* The samples of these reach both signs, or only the positive numbers, and broadcast. */
#define UNARY(word, kind, slope, sample, ...)                                                      \
    {                                                                                              \
        .name = word, .params = "x: Tensor", .result = "Tensor", .body = unary_body,               \
        .variant = kind, .derivative = slope, .samples = word "(s); " word "(" sample ")",         \
        __VA_ARGS__                                                                                \
    }
#define BINARY(word, kind, parameters, slope, ...)                                                 \
    {                                                                                              \
        .name = word, .params = parameters, .result = "Tensor", .body = binary_body,               \
        .variant = kind, .derivative = slope,                                                      \
        .samples = word "(s, v[0]); " word "(m, s); " word "(c, v); " word "(m, t)", __VA_ARGS__   \
    }
#define A_AND_B "a: Tensor, b: Tensor"

const Builtin elementwise_builtins[] = {
    UNARY("square", MAP_SQUARE, DIFFERENTIABLE, "m - 1", .doc = "x * x."),
    UNARY("sqrt", MAP_SQRT, DIFFERENTIABLE, "m", .doc = "The square root; NaN below 0."),
    UNARY("abs", MAP_ABS, DIFFERENTIABLE, "m - 1", .doc = "The magnitude. Its slope at 0 is 0."),
    UNARY("relu", MAP_RELU, DIFFERENTIABLE, "m - 1",
          .doc = "x where it is positive or NaN, else 0."),
    UNARY("exp", MAP_EXP, DIFFERENTIABLE, "m - 1", .doc = "e to the power x."),
    UNARY("expm1", MAP_EXPM1, DIFFERENTIABLE, "m - 1", .added = true,
          .doc = "exp(x) - 1, accurate near 0."),
    UNARY("log", MAP_LOG, DIFFERENTIABLE, "m", .doc = "The natural logarithm."),
    UNARY("log1p", MAP_LOG1P, DIFFERENTIABLE, "m - 1", .added = true,
          .doc = "log(1 + x), accurate near 0."),
    UNARY("sin", MAP_SIN, DIFFERENTIABLE, "m - 1", .doc = "The sine of x radians."),
    UNARY("cos", MAP_COS, DIFFERENTIABLE, "m - 1", .doc = "The cosine of x radians."),
    UNARY("tan", MAP_TAN, DIFFERENTIABLE, "m - 1", .added = true,
          .doc = "The tangent of x radians."),
    UNARY("tanh", MAP_TANH, DIFFERENTIABLE, "m - 1", .doc = "The hyperbolic tangent."),
    UNARY("sigmoid", MAP_SIGMOID, DIFFERENTIABLE, "m - 1", .doc = "1 / (1 + exp(-x))."),
    UNARY("erf", MAP_ERF, DIFFERENTIABLE, "m - 1", .added = true, .doc = "The error function."),
    UNARY("lgamma", MAP_LGAMMA, DIFFERENTIABLE, "stack([m, m / 2 - 2, m * 9])", .added = true,
          .doc = "The logarithm of the magnitude of the gamma function."),
    UNARY("floor", MAP_FLOOR, NO_DERIVATIVE, "m", .doc = "Rounds down."),
    UNARY("ceil", MAP_CEIL, NO_DERIVATIVE, "m", .doc = "Rounds up."),
    UNARY("round", MAP_ROUND, NO_DERIVATIVE, "m", .doc = "Rounds to nearest, halves away from 0."),
    UNARY("sign", MAP_SIGN, NO_DERIVATIVE, "m - 1", .added = true, .doc = "-1, 0, 1 or NaN."),
    UNARY("isnan", MAP_ISNAN, NO_DERIVATIVE, "m", .added = true, .doc = "1 at a NaN, else 0."),

    BINARY("pow", MAP_POW, "x: Tensor, p: Tensor", DIFFERENTIABLE,
           .doc = "x to the power p, also written x ^ p."),
    BINARY("atan2", MAP_ATAN2, "y: Tensor, x: Tensor", DIFFERENTIABLE, .added = true,
           .doc = "The angle of the point (x, y), from -pi to pi."),
    BINARY("maximum", MAP_MAXIMUM, A_AND_B, DIFFERENTIABLE,
           .doc = "The greater of each pair. A tie gives its derivative to a."),
    BINARY("minimum", MAP_MINIMUM, A_AND_B, DIFFERENTIABLE,
           .doc = "The lesser of each pair. A tie gives its derivative to a."),
    BINARY("greater", MAP_GREATER, A_AND_B, NO_DERIVATIVE, .doc = "1 where a > b, else 0."),
    BINARY("greater_equal", MAP_GREATER_EQUAL, A_AND_B, NO_DERIVATIVE,
           .doc = "1 where a >= b, else 0."),
    BINARY("less", MAP_LESS, A_AND_B, NO_DERIVATIVE, .doc = "1 where a < b, else 0."),
    BINARY("less_equal", MAP_LESS_EQUAL, A_AND_B, NO_DERIVATIVE, .doc = "1 where a <= b, else 0."),
    BINARY("equal", MAP_EQUAL, A_AND_B, NO_DERIVATIVE, .doc = "1 where a equals b, else 0."),

    {.name = "where",
     .params = "c: Tensor, a: Tensor, b: Tensor",
     .result = "Tensor",
     .doc = "a where c is not 0, else b. All three broadcast.",
     .body = where_body,
     .derivative = DIFFERENTIABLE,
     .samples = "where(greater(t, 1), c, v); where(less(m, 1), s, m)"},
    {.name = "clip",
     .params = "x: Tensor, lo: Number, hi: Number",
     .result = "Tensor",
     .doc = "x held between two constant bounds.",
     .body = clip_body,
     .derivative = DIFFERENTIABLE,
     .samples = "clip(t, 0.7, 1.3)"},
    {0},
};
