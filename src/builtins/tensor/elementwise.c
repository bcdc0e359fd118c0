/* elementwise.c: the builtins that work on each element. A variant is a MapKind. */
#include "ops/elementwise.h"
#include "value/lean.h"

#include "builtins/tensor/args.h"
#include "builtins/tensor/complex.h"

/* A mask is a tensor even at rank 0, so it has no shortcut for numbers. */
static bool gives_number(const Args *args) {
    return !(args->builtin->traits & SETS_DTYPE) && args->values[0].kind == KIND_NUMBER &&
           args->values[args->count - 1].kind == KIND_NUMBER;
}

static Value unary_body(const Args *args) {
    MapKind kind = args->builtin->variant;
    if (gives_number(args))
        return number_value(map_number(kind, args->values[0].number, 0));
    Value lean = lean_apply(kind, args->values[0], number_value(0), false);
    return is_absent(lean) ? array_value(tensor_unary(kind, arg_array(args, 0))) : lean;
}

/* Two values of which one is chosen. A whole number beside an i64 tensor is an integer, since the
 * f64 that they would be promoted to cannot hold every choice. */
static void choices(const Value *values, Array **in) {
    value_arrays(values, 2, in);
    for (size_t i = 0; i < 2; i++)
        if (in[1 - i]->dtype == I64)
            in[i] = element_for(I64, values[i]);
}

static Value binary_body(const Args *args) {
    MapKind kind = args->builtin->variant;
    if (gives_number(args))
        return number_value(map_number(kind, args->values[0].number, args->values[1].number));
    Value lean = lean_apply(kind, args->values[0], args->values[1], false);
    if (!is_absent(lean))
        return lean;
    Array *in[2];
    if (kind == MAP_MAXIMUM || kind == MAP_MINIMUM)
        choices(args->values, in);
    else
        value_arrays(args->values, 2, in);
    return array_value(tensor_binary(kind, in[0], in[1]));
}

static Value ternary_body(const Args *args) {
    Array *in[3];
    value_arrays(args->values, 3, in);
    return array_value(tensor_ternary(args->builtin->variant, in[0], in[1], in[2]));
}

static Value where_body(const Args *args) {
    Array *in[2];
    choices(args->values + 1, in);
    return array_value(tensor_where(arg_array(args, 0), in[0], in[1]));
}

static Value clip_body(const Args *args) {
    Array *x = arg_array(args, 0), *low = element_argument(args, 1, x->dtype);
    return array_value(tensor_clip(x, low, element_argument(args, 2, x->dtype)));
}

/* A sample operand is tried as a tensor and as a number. The samples of two operands broadcast. */
#define BUILTIN_OF_1(word, kind, more_traits, slope, sample, text)                                 \
    {.name = word,                                                                                 \
     .params = "x: Tensor",                                                                        \
     .result = "Tensor",                                                                           \
     .doc = text,                                                                                  \
     .body = unary_body,                                                                           \
     .on_complex = complex_elementwise,                                                            \
     .variant = kind,                                                                              \
     .traits = SHAPED | BROADCASTS | (more_traits),                                                \
     .derivative = slope,                                                                          \
     .samples = "(fn(m) = " word "(" sample "))(s); " word "(" sample ")"},
#define BUILTIN_OF_2(word, kind, more_traits, slope, parameters, text)                             \
    {.name = word,                                                                                 \
     .params = parameters,                                                                         \
     .result = "Tensor",                                                                           \
     .doc = text,                                                                                  \
     .body = binary_body,                                                                          \
     .on_complex = complex_elementwise,                                                            \
     .variant = kind,                                                                              \
     .traits = SHAPED | BROADCASTS | (more_traits),                                                \
     .derivative = slope,                                                                          \
     .samples = word "(s, v[0]); " word "(m, s); " word "(c, v); " word "(m, t)"},

const Builtin elementwise_builtins[] = {
#define PRIMITIVE(...)
#define FUNCTION(NAME, name, arity, cost, kernel, op, builtin)                                     \
    EXPANDED(BUILTIN_OF_##arity, #name, MAP_##NAME, UNGROUP builtin)
#include "kernel/elementwise.inc"

    {.name = "gammainc",
     .params = "a: Tensor, x: Tensor",
     .result = "Tensor",
     .doc = "The regularised lower incomplete gamma function. It has a derivative in x only.",
     .body = binary_body,
     .variant = MAP_GAMMAINC,
     .traits = SHAPED | NEEDS_PLAIN,
     .derivative = DIFFERENTIABLE,
     .samples = "gammainc(2, s); gammainc(ceil(3 * c) / 2, 2 * v)"},
    {.name = "betainc",
     .params = "a: Tensor, b: Tensor, x: Tensor",
     .result = "Tensor",
     .doc = "The regularised incomplete beta function. It has a derivative in x only.",
     .body = ternary_body,
     .variant = MAP_BETAINC,
     .traits = SHAPED | NEEDS_PLAIN,
     .derivative = DIFFERENTIABLE,
     .samples = "betainc(2, 3, s / 2); betainc(ceil(3 * c) / 2, ceil(3 * v) / 2, t / 2)"},
    {.name = "where",
     .params = "c: Tensor, a: Tensor, b: Tensor",
     .result = "Tensor",
     .doc = "a where c is not 0, else b. All three broadcast.",
     .body = where_body,
     .on_complex = on_each_choice,
     .traits = SHAPED | BROADCASTS,
     .rule = RULE_WHERE,
     .derivative = DIFFERENTIABLE,
     .samples = "where(greater(t, 1), c, v); where(less(m, 1), s, m)"},
    {.name = "clip",
     .params = "x: Tensor, lo: Number, hi: Number",
     .result = "Tensor",
     .doc = "x held between two bounds.",
     .body = clip_body,
     .traits = SHAPED | KEEPS_UNITS,
     .rule = RULE_SAME_SHAPE,
     .derivative = DIFFERENTIABLE,
     .samples = "clip(t, 0.7, 1.3); clip(t, 0.4 * s, 0.8 + 0.4 * v[0]); clip(m, 2 + s, v[0])"},
    {0},
};
