#include "vm/operator.h"

#include "base/error.h"
#include "ops/elementwise.h"
#include "ops/matmul.h"
#include "value/str.h"

#define TOKEN_BY_OPERATOR(op, token, ...) [OPERATOR_##op] = TOKEN_##token,
#define OPERATOR_BY_TOKEN(op, token, ...) [TOKEN_##token] = OPERATOR_##op,

const char *operator_sign(Operator op) {
    static const TokenKind tokens[OPERATOR_COUNT] = {OPERATORS(TOKEN_BY_OPERATOR)};
    return token_spelling(tokens[op]);
}

OperatorUse operator_use(const Node *node, const Tree *tree) {
    static const Operator operators[TOKEN_KINDS] = {OPERATORS(OPERATOR_BY_TOKEN)};
    bool is_update = node->kind == NODE_ASSIGN;
    return (OperatorUse){.op = operators[node->op],
                         .left = is_update ? NOT_LITERAL : literal_form(node->binary.left),
                         .right = literal_form(is_update ? node->assign.value : node->binary.right),
                         .in_systems_mode = is_systems_mode(tree)};
}

static const MapKind elementwise[] = {
    [OPERATOR_ADD] = MAP_ADD,    [OPERATOR_SUBTRACT] = MAP_SUB,      [OPERATOR_MULTIPLY] = MAP_MUL,
    [OPERATOR_DIVIDE] = MAP_DIV, [OPERATOR_QUOTIENT] = MAP_QUOTIENT, [OPERATOR_REMAINDER] = MAP_MOD,
    [OPERATOR_POWER] = MAP_POW,
};

static _Noreturn void fail_operands(Operator op, Value a, Value b, const char *needs,
                                    const char *advice) {
    fail("`%s` needs %s, but has %s and %s%s", operator_sign(op), needs, value_description(a),
         value_description(b), advice);
}

/* A scalar or a single element, without its dtype or derivative. */
static Value unboxed(Value value) {
    return value.kind == KIND_TENSOR ? number_value(value_element(value)) : value;
}

/* In systems mode, an I64 and a whole number may be meant to divide as integers or as floats.
 * The quotient is a number, so that its kind does not depend on the data. */
static Value agreed_quotient(Value a, Value b) {
    int64_t x = value_bits(a), y = value_bits(b);
    Value real = number_value(value_element(a) / value_element(b));
    Value whole = operate_on_integers(OPERATOR_QUOTIENT, x, y);
    if (operate_on_integers(OPERATOR_REMAINDER, x, y).i64 != 0 || value_bits(real) != whole.i64)
        fail("`/` of %s and %s has two readings in systems mode; write `//` for the integer "
             "quotient, or put f64(...) round the I64 for the real one",
             value_description(a), value_description(b));
    return real;
}

static Value operate_unboxed(OperatorUse use, Value a, Value b) {
    Value result = operate_on_scalars(use, unboxed(a), unboxed(b));
    if (!is_absent(result))
        return result;
    if (value_element(b) == 0)
        fail("cannot divide %s by zero", value_description(a));
    return agreed_quotient(a, b);
}

static bool is_differentiated(Value value) {
    return value.kind == KIND_TENSOR && array_is_differentiated(value.tensor->array);
}

/* On scalars, // gives a number whatever their dtypes, and has no derivative. */
static Value scalar_quotient(OperatorUse use, Value a, Value b) {
    if (is_differentiated(a) || is_differentiated(b))
        return operate_unboxed(use, number_value(value_element(a)), number_value(value_element(b)));
    return operate_unboxed(use, a, b);
}

/* Whether the value can be unboxed for this operation without changing the result. */
static bool acts_unboxed(OperatorUse use, Value value, Value other) {
    if (value.kind != KIND_TENSOR)
        return true;
    if (!value_is_scalar(value) || is_differentiated(value))
        return false;
    return value_is_number(value) || (other.kind == KIND_I64 && has_integer_form(use) &&
                                      acts_as_integer(use.op, value_element(value), NOT_LITERAL));
}

static const char *arithmetic_advice(Operator op, Value a, Value b) {
    if (a.kind == KIND_LIST || b.kind == KIND_LIST)
        return "; tensor(...) makes a tensor of a list";
    if (op == OPERATOR_ADD && (a.kind == KIND_STR || b.kind == KIND_STR))
        return "; str(...) makes a Str of anything";
    return "";
}

static Value arithmetic(OperatorUse use, Value a, Value b) {
    Operator op = use.op;
    if (op == OPERATOR_ADD && a.kind == KIND_STR && b.kind == KIND_STR)
        return str_value(str_concat(a.str, b.str));
    if (!value_is_numeric(a) || !value_is_numeric(b))
        fail_operands(op, a, b,
                      op == OPERATOR_ADD ? "numbers, tensors or two Strs" : "numbers or tensors",
                      arithmetic_advice(op, a, b));
    if (op == OPERATOR_MATMUL)
        return array_value(tensor_matmul(value_array(a), value_array(b)));

    if (op == OPERATOR_QUOTIENT && value_is_scalar(a) && value_is_scalar(b))
        return scalar_quotient(use, a, b);
    if (acts_unboxed(use, a, b) && acts_unboxed(use, b, a))
        return operate_unboxed(use, a, b);
    return array_value(tensor_binary(elementwise[op], value_array(a), value_array(b)));
}

static Value comparison(OperatorUse use, Value a, Value b) {
    Operator op = use.op;
    if (value_is_scalar(a) && value_is_scalar(b))
        return operate_unboxed(use, a, b);
    if (op == OPERATOR_EQUAL || op == OPERATOR_UNEQUAL)
        return bool_value(value_equal(a, b) == (op == OPERATOR_EQUAL));
    if (a.kind == KIND_STR && b.kind == KIND_STR)
        return operate_on_integers(op, chars_compare(str_chars(a.str), str_chars(b.str)), 0);
    bool of_tensors = value_is_numeric(a) && value_is_numeric(b);
    fail_operands(op, a, b, "two scalars or two Strs",
                  of_tensors ? "; less(...) and greater(...) compare element by element" : "");
}

Value operate(OperatorUse use, Value a, Value b) {
    if (operator_family(use.op) == OPERATORS_ARITHMETIC)
        return arithmetic(use, a, b);
    if (operator_family(use.op) == OPERATORS_COMPARISON)
        return comparison(use, a, b);
    if (!value_is_single(a) || !value_is_single(b))
        fail_operands(use.op, a, b, "two numbers", "");
    return operate_unboxed(use, a, b);
}

Value negate(Value a) {
    if (a.kind == KIND_NUMBER)
        return number_value(-a.number);
    if (a.kind == KIND_I64)
        return operate_on_integers(OPERATOR_SUBTRACT, 0, a.i64);
    if (a.kind != KIND_TENSOR)
        fail_expected("the operand of `-`", "a number or a tensor", a);
    return array_value(tensor_unary(MAP_NEG, a.tensor->array));
}
