/* operator.h: what the binary operators mean.
 *
 * The rules for scalars are inline, so that the evaluator gets a copy for each
 * operator. operate() applies the same rules, and all the others. */
#ifndef TWILL_VM_OPERATOR_H
#define TWILL_VM_OPERATOR_H

#include <math.h>

#include "kernel/kernel.h"
#include "vm/literal.h"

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
typedef enum __attribute__((packed)) { OPERATORS(AS_OPERATOR) OPERATOR_COUNT } Operator;
#undef AS_OPERATOR

ALWAYS_INLINE OperatorFamily operator_family(Operator op) {
#define AS_FAMILY(name, token, family) [OPERATOR_##name] = OPERATORS_##family,
    static const OperatorFamily families[] = {OPERATORS(AS_FAMILY)};
#undef AS_FAMILY
    return families[op];
}
// clang-format on

/* An operator at one place in the source. Between integers and floats, what it does depends on how
 * its operands are written there. */
typedef struct {
    Operator op;
    LiteralForm left, right;
    bool in_systems_mode;
} OperatorUse;

/* Of a binary node, or of a compound assignment such as `+=`, in the file with this tree. */
OperatorUse operator_use(const Node *node, const Tree *tree);
const char *operator_sign(Operator op);

/* These give a temporary. */
Value operate(OperatorUse use, Value a, Value b);
Value negate(Value a);

MapKind operator_map(Operator op); /* the function that it applies to elements */

static inline bool has_lean_form(Operator op) {
    return op <= OPERATOR_DIVIDE || op == OPERATOR_POWER;
}

/* For operands that the caller is about to drop: the result by value/lean.h, or else ABSENT. */
Value operate_leanly(Operator op, Value a, Value b);

/* `and` or `or`, once both sides have run. A mask and a bool tensor broadcast to a mask. */
Value operate_logically(bool is_or, Value a, Value b);

/* An operand, as the run or the checker describes it. The kind is KIND_ABSENT if it is unknown. */
typedef struct {
    Kind kind;
    const char *text;
} OperandText;

/* Why the operator cannot take these, and what might serve instead. A temporary. */
const char *operator_refusal(Operator op, OperandText a, OperandText b);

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

/* Small whole numbers are the usual operands, and need no kernel. */
ALWAYS_INLINE double remainder_of_numbers(double a, double b) {
    if (a >= 0 && a < 0x1p32 && b >= 1 && b < 0x1p32 && a == (uint32_t)a && b == (uint32_t)b)
        return (uint32_t)a % (uint32_t)b;
    return map_number(MAP_MOD, a, b);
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
        return number_value(remainder_of_numbers(a, b));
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

/* Whether a number, written in this form, counts as an integer when it meets an I64. */
ALWAYS_INLINE bool acts_as_integer(Operator op, double number, LiteralForm form) {
    if (operator_family(op) == OPERATORS_BITWISE)
        return true;
    if (op == OPERATOR_POWER ||
        (operator_family(op) == OPERATORS_ARITHMETIC && form == FLOAT_LITERAL))
        return false;
    return is_whole_i64(number);
}

/* Whether the operator works on two I64s as integers. */
ALWAYS_INLINE bool has_integer_form(OperatorUse use) {
    return use.op == OPERATOR_DIVIDE ? use.in_systems_mode : use.op != OPERATOR_POWER;
}

/* For an I64 and a number that is written in this form. Where a quotient could be meant as an
 * integer or as a float, the result is ABSENT. */
ALWAYS_INLINE Value operate_on_mixture(OperatorUse use, Value a, Value b, double number,
                                       LiteralForm form) {
    if (!has_integer_form(use) || !acts_as_integer(use.op, number, form))
        return operate_on_numbers(use.op, value_element(a), value_element(b));
    if (use.op == OPERATOR_DIVIDE && form == NOT_LITERAL)
        return ABSENT;
    return operate_on_integers(use.op, value_bits(a), value_bits(b));
}

/* The result for unboxed numbers and I64s, or ABSENT if it takes operate() to tell. */
ALWAYS_INLINE Value operate_on_scalars(OperatorUse use, Value a, Value b) {
    if (LIKELY(a.kind == KIND_NUMBER)) {
        if (LIKELY(b.kind == KIND_NUMBER))
            return operate_on_numbers(use.op, a.number, b.number);
        return b.kind == KIND_I64 ? operate_on_mixture(use, a, b, a.number, use.left) : ABSENT;
    }
    if (a.kind != KIND_I64)
        return ABSENT;
    if (b.kind == KIND_I64)
        return has_integer_form(use) ? operate_on_integers(use.op, a.i64, b.i64)
                                     : operate_on_numbers(use.op, (double)a.i64, (double)b.i64);
    return b.kind == KIND_NUMBER ? operate_on_mixture(use, a, b, b.number, use.right) : ABSENT;
}

#endif
