/* operator.h: what the binary operators mean, except `and` and `or`, which short-circuit.
 *
 * The rules for scalars are inline, so that the evaluator gets a copy for each
 * operator. operate() applies the same rules, and all the others. */
#ifndef TWILL_VM_OPERATOR_H
#define TWILL_VM_OPERATOR_H

#include <math.h>

#include "kernel/kernel.h"
#include "syntax/token.h"
#include "value/value.h"

typedef enum { OPERATORS_ARITHMETIC, OPERATORS_COMPARISON, OPERATORS_BITWISE } OperatorFamily;

/* A row is X(operator, token, family). The token's row has the sign and the precedence. */
// clang-format off
#define OPERATORS(X) \
    X(ADD,           PLUS,          ARITHMETIC) \
    X(SUBTRACT,      MINUS,         ARITHMETIC) \
    X(MULTIPLY,      STAR,          ARITHMETIC) \
    X(DIVIDE,        SLASH,         ARITHMETIC) \
    X(QUOTIENT,      SLASH_SLASH,   ARITHMETIC) \
    X(REMAINDER,     PERCENT,       ARITHMETIC) \
    X(POWER,         CARET,         ARITHMETIC) \
    X(MATMUL,        AT,            ARITHMETIC) \
    X(EQUAL,         EQUAL,         COMPARISON) \
    X(UNEQUAL,       UNEQUAL,       COMPARISON) \
    X(LESS,          LESS,          COMPARISON) \
    X(LESS_EQUAL,    LESS_EQUAL,    COMPARISON) \
    X(GREATER,       GREATER,       COMPARISON) \
    X(GREATER_EQUAL, GREATER_EQUAL, COMPARISON) \
    X(BAND,          BAND,          BITWISE) \
    X(BOR,           BOR,           BITWISE) \
    X(XOR,           XOR,           BITWISE) \
    X(SHL,           SHL,           BITWISE) \
    X(SHR,           SHR,           BITWISE)

#define AS_OPERATOR(op, ...) OPERATOR_##op,
typedef enum { OPERATORS(AS_OPERATOR) OPERATOR_COUNT } Operator;
#undef AS_OPERATOR

ALWAYS_INLINE OperatorFamily operator_family(Operator op) {
#define AS_FAMILY(name, token, family) [OPERATOR_##name] = OPERATORS_##family,
    static const OperatorFamily families[] = {OPERATORS(AS_FAMILY)};
#undef AS_FAMILY
    return families[op];
}
// clang-format on

/* The operator of a binary node's token, or of a compound assignment's, such as `+=`. */
Operator operator_of(TokenKind token);
const char *operator_sign(Operator op);

/* These give a temporary. */
Value operate(Operator op, Value a, Value b);
Value negate(Value a);

/* The operator ==. Fails only on a value that contains itself. */
bool value_equal(Value a, Value b);

/* Wraps round on overflow. ABSENT for a divisor of zero, and for ^ and @. */
ALWAYS_INLINE Value operate_on_integers(Operator op, int64_t a, int64_t b) {
    uint64_t x = (uint64_t)a, y = (uint64_t)b;
    switch (op) {
    case OPERATOR_ADD:
        return i64_value((int64_t)(x + y));
    case OPERATOR_SUBTRACT:
        return i64_value((int64_t)(x - y));
    case OPERATOR_MULTIPLY:
        return i64_value((int64_t)(x * y));
    case OPERATOR_DIVIDE:
    case OPERATOR_QUOTIENT:
        return b == 0 ? ABSENT : i64_value(b == -1 ? (int64_t)(0 - x) : a / b);
    case OPERATOR_REMAINDER:
        return b == 0 ? ABSENT : i64_value(b == -1 ? 0 : a % b);
    case OPERATOR_EQUAL:
        return bool_value(a == b);
    case OPERATOR_UNEQUAL:
        return bool_value(a != b);
    case OPERATOR_LESS:
        return bool_value(a < b);
    case OPERATOR_LESS_EQUAL:
        return bool_value(a <= b);
    case OPERATOR_GREATER:
        return bool_value(a > b);
    case OPERATOR_GREATER_EQUAL:
        return bool_value(a >= b);
    case OPERATOR_BAND:
        return i64_value(a & b);
    case OPERATOR_BOR:
        return i64_value(a | b);
    case OPERATOR_XOR:
        return i64_value(a ^ b);
    case OPERATOR_SHL:
        return i64_value((int64_t)(x << (y & 63)));
    case OPERATOR_SHR:
        return i64_value(a >> (y & 63));
    default:
        return ABSENT;
    }
}

/* ABSENT for // by zero, and for @. */
ALWAYS_INLINE Value operate_on_numbers(Operator op, double a, double b) {
    switch (op) {
    case OPERATOR_ADD:
        return number_value(a + b);
    case OPERATOR_SUBTRACT:
        return number_value(a - b);
    case OPERATOR_MULTIPLY:
        return number_value(a * b);
    case OPERATOR_DIVIDE:
        return number_value(a / b);
    case OPERATOR_QUOTIENT:
        return b == 0 ? ABSENT : number_value(trunc(a / b));
    case OPERATOR_REMAINDER:
        return number_value(a - floor(a / b) * b);
    case OPERATOR_POWER:
        return number_value(map_number(MAP_POW, a, b));
    case OPERATOR_MATMUL:
        return ABSENT;
    case OPERATOR_EQUAL:
        return bool_value(a == b);
    case OPERATOR_UNEQUAL:
        return bool_value(a != b);
    case OPERATOR_LESS:
        return bool_value(a < b);
    case OPERATOR_LESS_EQUAL:
        return bool_value(a <= b);
    case OPERATOR_GREATER:
        return bool_value(a > b);
    case OPERATOR_GREATER_EQUAL:
        return bool_value(a >= b);
    default:
        return operate_on_integers(op, value_bits(number_value(a)), value_bits(number_value(b)));
    }
}

/* Whether the number counts as an integer when it meets an I64. */
ALWAYS_INLINE bool acts_as_integer(Operator op, double number) {
    return operator_family(op) == OPERATORS_BITWISE ||
           (fits_i64(number) && (double)(int64_t)number == number);
}

/* The result for unboxed numbers and I64s. ABSENT for other operands, and for a failure. */
ALWAYS_INLINE Value operate_on_scalars(Operator op, Value a, Value b) {
    bool has_integer_form = op != OPERATOR_POWER;
    if (LIKELY(a.kind == KIND_NUMBER)) {
        if (LIKELY(b.kind == KIND_NUMBER))
            return operate_on_numbers(op, a.number, b.number);
        if (b.kind != KIND_I64)
            return ABSENT;
        if (has_integer_form && acts_as_integer(op, a.number))
            return operate_on_integers(op, value_bits(a), b.i64);
        return operate_on_numbers(op, a.number, (double)b.i64);
    }
    if (a.kind != KIND_I64 || (b.kind != KIND_I64 && b.kind != KIND_NUMBER))
        return ABSENT;
    if (has_integer_form && (b.kind == KIND_I64 || acts_as_integer(op, b.number)))
        return operate_on_integers(op, a.i64, value_bits(b));
    return operate_on_numbers(op, (double)a.i64, value_element(b));
}

#endif
