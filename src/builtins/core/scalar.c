/* Conversions, mathematics and bit operations on single numbers. */
#include <math.h>

#include "builtins/core/args.h"
#include "ops/elementwise.h"
#include "value/lean.h"
#include "vm/operator.h"

static Value i64_body(const Args *args) {
    return i64_value(value_truncated(args->values[0], "x"));
}

static Value f64_body(const Args *args) {
    if (value_is_followed(args->values[0]))
        return array_value(arg_scalar(args, 0));
    return number_value(arg_number(args, 0));
}

static Value trunc_body(const Args *args) {
    if (value_is_batched(args->values[0]) || value_is_recorded(args->values[0]))
        return array_value(tensor_binary(MAP_QUOTIENT, arg_scalar(args, 0), array_number(1)));
    return number_value(trunc(arg_number(args, 0)));
}

/* The variant is a MapKind, so that a number gets the bits that a tensor's element gets. */
static Value kernel_body(const Args *args) {
    MapKind kind = (MapKind)args->builtin->variant;
    if (!any_arg_is_followed(args))
        return number_value(
            map_number(kind, arg_number(args, 0), args->count > 1 ? arg_number(args, 1) : 0));
    Value lean = lean_apply(kind, args->values[0],
                            args->count > 1 ? args->values[1] : number_value(0), false);
    if (!is_absent(lean))
        return lean;
    Array *x = arg_scalar(args, 0);
    return array_value(args->count > 1 ? tensor_binary(kind, x, arg_scalar(args, 1))
                                       : tensor_unary(kind, x));
}

/* `%` of the magnitudes is as exact as fmod. */
static Value mod_body(const Args *args) {
    if (!value_is_traced(args->values[0]) && !value_is_traced(args->values[1]))
        return number_value(fmod(arg_number(args, 0), arg_number(args, 1)));
    Array *x = arg_scalar(args, 0), *divisor = tensor_unary(MAP_ABS, arg_scalar(args, 1));
    Array *is_negative = tensor_binary(MAP_LESS, x, array_number(0));
    Array *sign = tensor_where(is_negative, array_number(-1), array_number(1));
    return array_value(tensor_mul(sign, tensor_binary(MAP_MOD, tensor_mul(sign, x), divisor)));
}

static Value fma_body(const Args *args) {
    if (!any_arg_is_followed(args))
        return number_value(fma(arg_number(args, 0), arg_number(args, 1), arg_number(args, 2)));
    Array *a = arg_scalar(args, 0), *b = arg_scalar(args, 1);
    return array_value(tensor_fma(a, b, arg_scalar(args, 2)));
}

static uint64_t pattern_argument(const Args *args) {
    double x = arg_number(args, 0);
    uint64_t pattern;
    memcpy(&pattern, &x, sizeof pattern);
    return pattern;
}

static Value number_of_pattern(uint64_t pattern) {
    double x;
    memcpy(&x, &pattern, sizeof x);
    return number_value(x);
}

static Value signbit_body(const Args *args) {
    return bool_value(pattern_argument(args) >> 63);
}

static Value bits_body(const Args *args) {
    return i64_value((int64_t)pattern_argument(args));
}

/* The variant is the place of the half's lowest bit. */
static Value half_body(const Args *args) {
    return number_value((uint32_t)(pattern_argument(args) >> args->builtin->variant));
}

static Value from_bits_body(const Args *args) {
    return number_of_pattern((uint64_t)arg_count(args, 0));
}

static Value from_halves_body(const Args *args) {
    return number_of_pattern((uint64_t)arg_low_bits(args, 0) << 32 | arg_low_bits(args, 1));
}

/* The variant is the Operator that is written between the same operands. */
static Value bitwise_body(const Args *args) {
    return operate_on_integers((Operator)args->builtin->variant, value_bits(args->values[0]),
                               value_bits(args->values[1]));
}

static Value bnot_body(const Args *args) {
    return i64_value(~value_bits(args->values[0]));
}

const Builtin scalar_builtins[] = {
    {.name = "i64",
     .params = "x: Number",
     .result = "I64",
     .doc = "Truncates to a 64-bit integer. Fails on NaN and outside its range.",
     .body = i64_body,
     .traits = PURE | DROPS_UNITS,
     .derivative = NO_DERIVATIVE},
    {.name = "f64",
     .params = "x: Number",
     .result = "Number",
     .doc = "The nearest float.",
     .body = f64_body,
     .traits = PURE | DROPS_UNITS,
     .derivative = DIFFERENTIABLE,
     .samples = "f64(s); f64(v[1:2])"},
    {.name = "f64_of_i64",
     .params = "x: Number",
     .result = "Number",
     .doc = "Another name for f64.",
     .body = f64_body,
     .traits = PURE | DROPS_UNITS,
     .derivative = DIFFERENTIABLE,
     .samples = "f64_of_i64(s); f64_of_i64(v[1:2])"},
    {.name = "f64_trunc",
     .params = "x: Number",
     .result = "Number",
     .doc = "Drops the fraction. The result is a float, not an I64.",
     .body = trunc_body,
     .traits = PURE,
     .derivative = NO_DERIVATIVE,
     .samples = "f64_trunc(3 * s)"},
    {.name = "int",
     .params = "x: Number",
     .result = "Number",
     .doc = "Another name for f64_trunc: the result is a float.",
     .body = trunc_body,
     .traits = PURE | DROPS_UNITS,
     .derivative = NO_DERIVATIVE,
     .samples = "int(3 * s)"},
    {.name = "i64_of_f64",
     .params = "x: Number",
     .result = "Number",
     .doc = "Another name for f64_trunc: the result is a float.",
     .body = trunc_body,
     .traits = PURE | DROPS_UNITS,
     .derivative = NO_DERIVATIVE,
     .samples = "i64_of_f64(3 * s)"},
    {.name = "f64_floor",
     .params = "x: Number",
     .result = "Number",
     .doc = "Rounds down.",
     .body = kernel_body,
     .variant = MAP_FLOOR,
     .traits = PURE,
     .derivative = NO_DERIVATIVE,
     .samples = "f64_floor(3 * s)"},
    {.name = "f64_ceil",
     .params = "x: Number",
     .result = "Number",
     .doc = "Rounds up.",
     .body = kernel_body,
     .variant = MAP_CEIL,
     .traits = PURE,
     .derivative = NO_DERIVATIVE,
     .samples = "f64_ceil(3 * s)"},
    {.name = "f64_round",
     .params = "x: Number",
     .result = "Number",
     .doc = "The nearest whole number, halves away from zero.",
     .body = kernel_body,
     .variant = MAP_ROUND,
     .traits = PURE,
     .derivative = NO_DERIVATIVE,
     .samples = "f64_round(3 * s)"},
    {.name = "f64_sqrt",
     .params = "x: Number",
     .result = "Number",
     .doc = "The square root.",
     .body = kernel_body,
     .variant = MAP_SQRT,
     .traits = PURE,
     .derivative = DIFFERENTIABLE,
     .samples = "f64_sqrt(s); f64_sqrt(v[1:2])"},
    {.name = "f64_exp",
     .params = "x: Number",
     .result = "Number",
     .doc = "e to the power x.",
     .body = kernel_body,
     .variant = MAP_EXP,
     .traits = PURE,
     .derivative = DIFFERENTIABLE,
     .samples = "f64_exp(s); f64_exp(v[1:2])"},
    {.name = "f64_log",
     .params = "x: Number",
     .result = "Number",
     .doc = "The natural logarithm.",
     .body = kernel_body,
     .variant = MAP_LOG,
     .traits = PURE,
     .derivative = DIFFERENTIABLE,
     .samples = "f64_log(s); f64_log(v[1:2])"},
    {.name = "f64_sin",
     .params = "x: Number",
     .result = "Number",
     .doc = "The sine of x radians.",
     .body = kernel_body,
     .variant = MAP_SIN,
     .traits = PURE,
     .derivative = DIFFERENTIABLE,
     .samples = "f64_sin(s); f64_sin(v[1:2])"},
    {.name = "f64_cos",
     .params = "x: Number",
     .result = "Number",
     .doc = "The cosine of x radians.",
     .body = kernel_body,
     .variant = MAP_COS,
     .traits = PURE,
     .derivative = DIFFERENTIABLE,
     .samples = "f64_cos(s); f64_cos(v[1:2])"},
    {.name = "f64_tanh",
     .params = "x: Number",
     .result = "Number",
     .doc = "The hyperbolic tangent.",
     .body = kernel_body,
     .variant = MAP_TANH,
     .traits = PURE,
     .derivative = DIFFERENTIABLE,
     .samples = "f64_tanh(s); f64_tanh(v[1:2])"},
    {.name = "f64_pow",
     .params = "x: Number, y: Number",
     .result = "Number",
     .doc = "x to the power y.",
     .body = kernel_body,
     .variant = MAP_POW,
     .traits = PURE,
     .derivative = DIFFERENTIABLE,
     .samples = "f64_pow(s, v[0]); f64_pow(2, s)"},
    {.name = "f64_mod",
     .params = "x: Number, y: Number",
     .result = "Number",
     .doc = "The exact remainder of x / y, with the sign of x.",
     .body = mod_body,
     .traits = PURE,
     .derivative = DIFFERENTIABLE,
     .samples = "f64_mod(-9 * s, v[0]); f64_mod(s, 1 / 0)"},
    {.name = "f64_fma",
     .params = "a: Number, b: Number, c: Number",
     .result = "Number",
     .doc = "a * b + c rounded once.",
     .body = fma_body,
     .traits = PURE,
     .derivative = DIFFERENTIABLE,
     .samples = "f64_fma(s, v[0], v[1]); f64_fma(s, s, 1)"},
    {.name = "f64_signbit",
     .params = "x: Number",
     .result = "Bool",
     .doc = "Whether the sign bit is set, as it is in -0.0.",
     .body = signbit_body,
     .traits = PURE,
     .derivative = NO_DERIVATIVE},
    {.name = "f64_bits",
     .params = "x: Number",
     .result = "I64",
     .doc = "The float's 64-bit IEEE pattern.",
     .body = bits_body,
     .traits = PURE,
     .derivative = NO_DERIVATIVE},
    {.name = "f64_bits_hi",
     .params = "x: Number",
     .result = "Number",
     .doc = "The upper 32 bits of the float's pattern, unsigned.",
     .body = half_body,
     .variant = 32,
     .traits = PURE,
     .derivative = NO_DERIVATIVE,
     .samples = "f64_bits_hi(round(9 * s))"},
    {.name = "f64_bits_lo",
     .params = "x: Number",
     .result = "Number",
     .doc = "The lower 32 bits of the float's pattern, unsigned.",
     .body = half_body,
     .variant = 0,
     .traits = PURE,
     .derivative = NO_DERIVATIVE,
     .samples = "f64_bits_lo(round(9 * s))"},
    {.name = "f64_from_bits",
     .params = "n: Count",
     .result = "Number",
     .doc = "The float with that 64-bit pattern.",
     .body = from_bits_body,
     .traits = PURE,
     .derivative = NO_DERIVATIVE},
    {.name = "f64_from_halves",
     .params = "hi: Count, lo: Count",
     .result = "Number",
     .doc = "The float whose pattern has those halves, each taken modulo 2^32.",
     .body = from_halves_body,
     .traits = PURE,
     .derivative = NO_DERIVATIVE},
    {.name = "band",
     .params = "a: Number, b: Number",
     .result = "I64",
     .doc = "The bits set in both a and b.",
     .body = bitwise_body,
     .variant = OPERATOR_BAND,
     .traits = PURE,
     .derivative = NO_DERIVATIVE},
    {.name = "and",
     .params = "a: Number, b: Number",
     .result = "I64",
     .doc = "As a call, another name for band. Between its operands, and is logical.",
     .body = bitwise_body,
     .variant = OPERATOR_BAND,
     .traits = PURE,
     .derivative = NO_DERIVATIVE},
    {.name = "bor",
     .params = "a: Number, b: Number",
     .result = "I64",
     .doc = "The bits set in a or b.",
     .body = bitwise_body,
     .variant = OPERATOR_BOR,
     .traits = PURE,
     .derivative = NO_DERIVATIVE},
    {.name = "or",
     .params = "a: Number, b: Number",
     .result = "I64",
     .doc = "As a call, another name for bor. Between its operands, or is logical.",
     .body = bitwise_body,
     .variant = OPERATOR_BOR,
     .traits = PURE,
     .derivative = NO_DERIVATIVE},
    {.name = "xor",
     .params = "a: Number, b: Number",
     .result = "I64",
     .doc = "The bits set in just one of a and b.",
     .body = bitwise_body,
     .variant = OPERATOR_XOR,
     .traits = PURE,
     .derivative = NO_DERIVATIVE},
    {.name = "bnot",
     .params = "a: Number",
     .result = "I64",
     .doc = "Every bit of a, inverted.",
     .body = bnot_body,
     .traits = PURE,
     .derivative = NO_DERIVATIVE},
    {.name = "shl",
     .params = "a: Number, n: Number",
     .result = "I64",
     .doc = "Shifts left by n modulo 64, dropping the high bits.",
     .body = bitwise_body,
     .variant = OPERATOR_SHL,
     .traits = PURE,
     .derivative = NO_DERIVATIVE},
    {.name = "shr",
     .params = "a: Number, n: Number",
     .result = "I64",
     .doc = "Shifts right by n modulo 64, copying the sign bit.",
     .body = bitwise_body,
     .variant = OPERATOR_SHR,
     .traits = PURE,
     .derivative = NO_DERIVATIVE},
    {0},
};
