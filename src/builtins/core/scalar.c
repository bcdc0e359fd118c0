/* Conversions, mathematics and bit operations on single numbers. No derivative follows them. */
#include <math.h>

#include "builtins/core/args.h"
#include "vm/operator.h"

static Value i64_body(const Args *args) {
    return i64_value(value_truncated(args->values[0], "x"));
}

static Value f64_body(const Args *args) {
    return number_value(arg_number(args, 0));
}

static Value trunc_body(const Args *args) {
    return number_value(trunc(arg_number(args, 0)));
}

/* The variant is a MapKind, so that a number gets the bits that a tensor's element gets. */
static Value kernel_body(const Args *args) {
    double second = args->count > 1 ? arg_number(args, 1) : 0;
    return number_value(map_number((MapKind)args->builtin->variant, arg_number(args, 0), second));
}

static Value mod_body(const Args *args) {
    return number_value(fmod(arg_number(args, 0), arg_number(args, 1)));
}

static Value fma_body(const Args *args) {
    return number_value(fma(arg_number(args, 0), arg_number(args, 1), arg_number(args, 2)));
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
     .doc = "The nearest float, as a constant.",
     .body = f64_body,
     .traits = PURE | DROPS_UNITS,
     .derivative = NO_DERIVATIVE},
    {.name = "f64_of_i64",
     .params = "x: Number",
     .result = "Number",
     .doc = "Another name for f64.",
     .body = f64_body,
     .traits = PURE | DROPS_UNITS,
     .derivative = NO_DERIVATIVE},
    {.name = "f64_trunc",
     .params = "x: Number",
     .result = "Number",
     .doc = "Drops the fraction, as a constant. The result is a float, not an I64.",
     .body = trunc_body,
     .traits = PURE,
     .derivative = NO_DERIVATIVE},
    {.name = "int",
     .params = "x: Number",
     .result = "Number",
     .doc = "Another name for f64_trunc: the result is a float.",
     .body = trunc_body,
     .traits = PURE | DROPS_UNITS,
     .derivative = NO_DERIVATIVE},
    {.name = "i64_of_f64",
     .params = "x: Number",
     .result = "Number",
     .doc = "Another name for f64_trunc: the result is a float.",
     .body = trunc_body,
     .traits = PURE | DROPS_UNITS,
     .derivative = NO_DERIVATIVE},
    {.name = "f64_floor",
     .params = "x: Number",
     .result = "Number",
     .doc = "Rounds down, as a constant.",
     .body = kernel_body,
     .variant = MAP_FLOOR,
     .traits = PURE,
     .derivative = NO_DERIVATIVE},
    {.name = "f64_ceil",
     .params = "x: Number",
     .result = "Number",
     .doc = "Rounds up, as a constant.",
     .body = kernel_body,
     .variant = MAP_CEIL,
     .traits = PURE,
     .derivative = NO_DERIVATIVE},
    {.name = "f64_round",
     .params = "x: Number",
     .result = "Number",
     .doc = "The nearest whole number, halves away from zero, as a constant.",
     .body = kernel_body,
     .variant = MAP_ROUND,
     .traits = PURE,
     .derivative = NO_DERIVATIVE},
    {.name = "f64_sqrt",
     .params = "x: Number",
     .result = "Number",
     .doc = "The square root, as a constant.",
     .body = kernel_body,
     .variant = MAP_SQRT,
     .traits = PURE,
     .derivative = NO_DERIVATIVE},
    {.name = "f64_exp",
     .params = "x: Number",
     .result = "Number",
     .doc = "e to the power x, as a constant.",
     .body = kernel_body,
     .variant = MAP_EXP,
     .traits = PURE,
     .derivative = NO_DERIVATIVE},
    {.name = "f64_log",
     .params = "x: Number",
     .result = "Number",
     .doc = "The natural logarithm, as a constant.",
     .body = kernel_body,
     .variant = MAP_LOG,
     .traits = PURE,
     .derivative = NO_DERIVATIVE},
    {.name = "f64_sin",
     .params = "x: Number",
     .result = "Number",
     .doc = "The sine of x radians, as a constant.",
     .body = kernel_body,
     .variant = MAP_SIN,
     .traits = PURE,
     .derivative = NO_DERIVATIVE},
    {.name = "f64_cos",
     .params = "x: Number",
     .result = "Number",
     .doc = "The cosine of x radians, as a constant.",
     .body = kernel_body,
     .variant = MAP_COS,
     .traits = PURE,
     .derivative = NO_DERIVATIVE},
    {.name = "f64_tanh",
     .params = "x: Number",
     .result = "Number",
     .doc = "The hyperbolic tangent, as a constant.",
     .body = kernel_body,
     .variant = MAP_TANH,
     .traits = PURE,
     .derivative = NO_DERIVATIVE},
    {.name = "f64_pow",
     .params = "x: Number, y: Number",
     .result = "Number",
     .doc = "x to the power y, as a constant.",
     .body = kernel_body,
     .variant = MAP_POW,
     .traits = PURE,
     .derivative = NO_DERIVATIVE},
    {.name = "f64_mod",
     .params = "x: Number, y: Number",
     .result = "Number",
     .doc = "The exact remainder of x / y, with the sign of x, as a constant.",
     .body = mod_body,
     .traits = PURE,
     .derivative = NO_DERIVATIVE},
    {.name = "f64_fma",
     .params = "a: Number, b: Number, c: Number",
     .result = "Number",
     .doc = "a * b + c rounded once, as a constant.",
     .body = fma_body,
     .traits = PURE,
     .derivative = NO_DERIVATIVE},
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
     .derivative = NO_DERIVATIVE},
    {.name = "f64_bits_lo",
     .params = "x: Number",
     .result = "Number",
     .doc = "The lower 32 bits of the float's pattern, unsigned.",
     .body = half_body,
     .variant = 0,
     .traits = PURE,
     .derivative = NO_DERIVATIVE},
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
