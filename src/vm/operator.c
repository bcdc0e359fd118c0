#include "vm/operator.h"

#include "base/error.h"
#include "ops/elementwise.h"
#include "ops/mask.h"
#include "ops/products/matmul.h"
#include "value/complex.h"
#include "value/lean.h"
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
    [OPERATOR_ADD] = MAP_ADD,
    [OPERATOR_SUBTRACT] = MAP_SUB,
    [OPERATOR_MULTIPLY] = MAP_MUL,
    [OPERATOR_DIVIDE] = MAP_DIV,
    [OPERATOR_QUOTIENT] = MAP_QUOTIENT,
    [OPERATOR_REMAINDER] = MAP_MOD,
    [OPERATOR_POWER] = MAP_POW,
    [OPERATOR_LESS] = MAP_LESS,
    [OPERATOR_LESS_EQUAL] = MAP_LESS_EQUAL,
    [OPERATOR_GREATER] = MAP_GREATER,
    [OPERATOR_GREATER_EQUAL] = MAP_GREATER_EQUAL,
};

/* Refusals */

static const char *operands_needed(Operator op) {
    if (operator_family(op) == OPERATORS_BITWISE)
        return "two numbers";
    if (op == OPERATOR_MATMUL)
        return "two tensors that each have an axis";
    bool takes_strs = op == OPERATOR_ADD || operator_family(op) == OPERATORS_COMPARISON;
    return takes_strs ? "numbers, tensors or two Strs" : "numbers or tensors";
}

static bool may_be_numeric(Kind kind) {
    return kind == KIND_ABSENT || value_is_numeric((Value){.kind = kind});
}

static const char *operator_advice(Operator op, Kind a, Kind b) {
    if (operator_family(op) == OPERATORS_BITWISE)
        return "";
    if (op == OPERATOR_ADD && (a == KIND_STR || b == KIND_STR))
        return "; str(...) makes a Str of anything";
    if (op == OPERATOR_MATMUL && may_be_numeric(a) && may_be_numeric(b))
        return "; `*` multiplies by a scalar";
    return advice_for_tensor(may_be_numeric(a) ? b : a);
}

const char *operator_refusal(Operator op, OperandText a, OperandText b) {
    return scratch_text("`%s` needs %s, but has %s and %s%s", operator_sign(op),
                        operands_needed(op), a.text, b.text, operator_advice(op, a.kind, b.kind));
}

static OperandText operand_text(Value value) {
    return (OperandText){.kind = value.kind, .text = value_description(value)};
}

static _Noreturn void fail_operands(Operator op, Value a, Value b) {
    fail("%s", operator_refusal(op, operand_text(a), operand_text(b)));
}

/* Scalars */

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
    Value result = operate_on_scalars(use, value_unboxed(a), value_unboxed(b));
    if (!is_absent(result))
        return result;
    if (value_element(b) == 0)
        fail("cannot divide %s by zero", value_description(a));
    return agreed_quotient(a, b);
}

/* A recording that read the numbers below would hold only for those values. So each test is made by
 * an operation, and only its outcome is read. */

static bool holds(MapKind comparison, Array *a, Array *b) {
    return array_get(tensor_binary(comparison, a, b), 0) != 0;
}

static bool is_recorded_fraction(Value value) {
    if (!value_is_recorded(value) || !value_is_number(value))
        return false;
    Array *x = value.tensor->array;
    return !holds(MAP_EQUAL, tensor_unary(MAP_FLOOR, x), x);
}

/* Whether one of two scalars is recorded, and f64 holds both. */
static bool are_recorded_reals(Value a, Value b) {
    return (value_is_recorded(a) || value_is_recorded(b)) && value_array(a)->dtype != I64 &&
           value_array(b)->dtype != I64;
}

static Array *as_f64(Value scalar) {
    return tensor_cast(tensor_stop_gradient(value_array(scalar)), F64);
}

static Value recorded_comparison(Operator op, Value a, Value b) {
    bool is_equality = op == OPERATOR_EQUAL || op == OPERATOR_UNEQUAL;
    Array *left = as_f64(a);
    bool outcome = holds(is_equality ? MAP_EQUAL : elementwise[op], left, as_f64(b));
    return bool_value(outcome != (op == OPERATOR_UNEQUAL));
}

/* On scalars, // gives a number whatever their dtypes, and has no derivative. */
static Value scalar_quotient(OperatorUse use, Value a, Value b) {
    if (are_recorded_reals(a, b) && a.kind != KIND_I64 && b.kind != KIND_I64 &&
        !holds(MAP_EQUAL, as_f64(b), array_number(0))) {
        Array *dividend = as_f64(a);
        return array_value(tensor_binary(MAP_QUOTIENT, dividend, as_f64(b)));
    }
    if (value_is_differentiated(a) || value_is_differentiated(b))
        return operate_unboxed(use, number_value(value_element(a)), number_value(value_element(b)));
    return operate_unboxed(use, a, b);
}

/* Whether the value can be unboxed for this operation without changing the result. */
static bool acts_unboxed(OperatorUse use, Value value, Value other) {
    if (value.kind != KIND_TENSOR)
        return true;
    if (!value_is_scalar(value) || value_is_traced(value))
        return false;
    if (value_is_recorded(value) && (other.kind != KIND_I64 || is_recorded_fraction(value)))
        return false;
    /* `/` of an integer tensor is real in every mode. */
    if (value_is_integer_tensor(value))
        return use.op != OPERATOR_DIVIDE && other.kind == KIND_I64;
    return value_is_number(value) || (other.kind == KIND_I64 && has_integer_form(use) &&
                                      acts_as_integer(use.op, value_element(value), NOT_LITERAL));
}

/* Tensors */

/* Beside an integer tensor, a literal of digits alone is an integer. So is any whole number that
 * is not written as a float, beside a scalar that no number holds. */
static Value as_written(Value value, LiteralForm form, Value other) {
    if (!value_is_plain_number(value) || !value_is_integer_tensor(other))
        return value;
    bool is_exact = form == INTEGER_LITERAL ||
                    (form == NOT_LITERAL && value_is_scalar(other) &&
                     !array_is_hollow(other.tensor->array) && !value_is_batched(other) &&
                     !fits_f64(value_bits(other)) && is_whole_i64(value_element(value)));
    return is_exact ? i64_value(value_bits(value)) : value;
}

static Value operate_on_elements(OperatorUse use, Value a, Value b) {
    Array *in[2];
    value_arrays((Value[]){as_written(a, use.left, b), as_written(b, use.right, a)}, 2, in);
    return array_value(tensor_binary(elementwise[use.op], in[0], in[1]));
}

/* Any operands */

static bool are_readable_scalars(Value a, Value b) {
    return value_is_scalar(a) && value_is_scalar(b) && !value_is_batched(a) && !value_is_batched(b);
}

static Value complex_arithmetic(Operator op, Value a, Value b) {
    static ComplexParts (*const functions[OPERATOR_COUNT])(ComplexParts, ComplexParts) = {
        [OPERATOR_ADD] = complex_add,       [OPERATOR_SUBTRACT] = complex_sub,
        [OPERATOR_MULTIPLY] = complex_mul,  [OPERATOR_DIVIDE] = complex_div,
        [OPERATOR_MATMUL] = complex_matmul, [OPERATOR_POWER] = complex_pow};
    if (!functions[op] || !is_complex_or_real(a) || !is_complex_or_real(b))
        fail_operands(op, a, b);
    return complex_value(functions[op](value_parts(a), value_parts(b)));
}

static Value arithmetic(OperatorUse use, Value a, Value b) {
    Operator op = use.op;
    if (op == OPERATOR_ADD && a.kind == KIND_STR && b.kind == KIND_STR)
        return str_value(str_concat(a.str, b.str));
    if (!value_is_numeric(a) || !value_is_numeric(b))
        return complex_arithmetic(op, a, b);
    if (op == OPERATOR_MATMUL && (value_is_scalar(a) || value_is_scalar(b)))
        fail_operands(op, a, b);
    if (op == OPERATOR_MATMUL)
        return array_value(tensor_matmul(value_array(a), value_array(b)));

    if (op == OPERATOR_QUOTIENT && are_readable_scalars(a, b))
        return scalar_quotient(use, a, b);
    if (acts_unboxed(use, a, b) && acts_unboxed(use, b, a))
        return operate_unboxed(use, a, b);
    return operate_on_elements(use, a, b);
}

/* Under vmap, two scalars give a Bool for each member. */
static Value equality(Operator op, Value a, Value b) {
    if (!value_is_scalar(a) || !value_is_scalar(b))
        return bool_value(value_equal(a, b) == (op == OPERATOR_EQUAL));
    Array *in[2];
    value_arrays((Value[]){a, b}, 2, in);
    Array *equal = tensor_binary(MAP_EQUAL, in[0], in[1]);
    return array_value(op == OPERATOR_EQUAL ? equal : mask_not(equal));
}

static Value comparison(OperatorUse use, Value a, Value b) {
    Operator op = use.op;
    if (are_readable_scalars(a, b))
        return are_recorded_reals(a, b) ? recorded_comparison(op, a, b)
                                        : operate_unboxed(use, a, b);
    if (op == OPERATOR_EQUAL || op == OPERATOR_UNEQUAL)
        return equality(op, a, b);
    if (a.kind == KIND_STR && b.kind == KIND_STR)
        return operate_on_integers(op, chars_compare(str_chars(a.str), str_chars(b.str)), 0);
    if (!value_is_numeric(a) || !value_is_numeric(b))
        fail_operands(op, a, b);
    return operate_on_elements(use, a, b);
}

Value operate(OperatorUse use, Value a, Value b) {
    if (operator_family(use.op) == OPERATORS_ARITHMETIC)
        return arithmetic(use, a, b);
    if (operator_family(use.op) == OPERATORS_COMPARISON)
        return comparison(use, a, b);
    if (!value_is_single(a) || !value_is_single(b))
        fail_operands(use.op, a, b);
    return operate_unboxed(use, a, b);
}

MapKind operator_map(Operator op) {
    return elementwise[op];
}

Value operate_leanly(Operator op, Value a, Value b) {
    if (has_lean_form(op))
        return lean_apply(elementwise[op], a, b, true);
    ScalarOperand left, right;
    if (operator_family(op) != OPERATORS_COMPARISON || !is_lean_value(a, &left) ||
        !is_lean_value(b, &right))
        return ABSENT;
    return operate_on_numbers(op, left.value, right.value);
}

Value operate_logically(bool is_or, Value a, Value b) {
    if (value_is_batched(a) && value_is_scalar(a) && b.kind == KIND_BOOL)
        b = array_value(array_filled(BOOL, SCALAR_SHAPE, (double)b.i64));
    if (value_acts_as_mask(a) && b.kind == KIND_TENSOR && b.tensor->array->dtype == BOOL)
        return array_value((is_or ? mask_or : mask_and)(a.tensor->array, b.tensor->array));
    if (a.kind == KIND_TENSOR && !value_is_single(a))
        fail("`%s` needs two masks or two conditions, but has %s and %s; a comparison or "
             ".to(bool) makes a mask, and any(...) or all(...) a condition",
             is_or ? "or" : "and", value_description(a), value_description(b));
    return value_is_true(a) == is_or ? a : b;
}

Value negate(Value a) {
    if (a.kind == KIND_NUMBER)
        return number_value(-a.number);
    if (a.kind == KIND_I64)
        return operate_on_integers(OPERATOR_SUBTRACT, 0, a.i64);
    if (a.kind == KIND_COMPLEX)
        return complex_value(complex_negated(value_parts(a)));
    if (a.kind != KIND_TENSOR)
        fail_expected("the operand of `-`", "a number or a tensor", a);
    Value lean = lean_apply(MAP_NEG, a, number_value(0), false);
    return is_absent(lean) ? array_value(tensor_unary(MAP_NEG, a.tensor->array)) : lean;
}
