/* Operators. Each binary one has a function for each way of finding its operands, so that
 * `i + 1` on a local number is a load, a test and an add. */
#include "runtime/compiler.h"

typedef struct {
    Code code;
    Code *left, *right;
} Binary;

typedef enum { FROM_CODE, FROM_SLOT, FROM_NUMBER, OPERAND_FORMS } OperandForm;

ALWAYS_INLINE Value operand(Code *code, Frame *frame, OperandForm form) {
    if (form == FROM_NUMBER)
        return number_value(((Constant *)code)->value.number);
    return form == FROM_SLOT ? value_retain(frame->slots[code->slot]) : run(code, frame);
}

/* Takes over the references to both operands. */
static NO_INLINE Value operate_slowly(Value a, Value b, Operator op, const Span *at) {
    if (is_jump(b))
        return release_then(a, b);
    context.at = at;
    Mark mark = temporaries_mark();
    Value result = value_claim(mark, operate(op, a, b));
    value_release(a);
    return release_then(b, result);
}

ALWAYS_INLINE Value apply_operator(Operator op, Value a, Value b, const Span *at) {
    Value result = operate_on_scalars(op, a, b);
    if (LIKELY(!is_absent(result)))
        return result;
    if ((op == OPERATOR_EQUAL || op == OPERATOR_UNEQUAL) && a.kind == KIND_STR &&
        b.kind == KIND_STR) {
        result = bool_value(str_equal(a.str, b.str) == (op == OPERATOR_EQUAL));
        return release_then(a, release_then(b, result));
    }
    return operate_slowly(a, b, op, at);
}

ALWAYS_INLINE Value run_binary(Code *code, Frame *frame, Operator op, OperandForm left,
                               OperandForm right) {
    Value a = operand(((Binary *)code)->left, frame, left);
    if (left == FROM_CODE && is_jump(a))
        return a;
    return apply_operator(op, a, operand(((Binary *)code)->right, frame, right), &code->span);
}

// clang-format off
#define EACH_OPERATOR(X) \
    X(ADD) X(SUBTRACT) X(MULTIPLY) X(DIVIDE) X(QUOTIENT) X(REMAINDER) X(POWER) X(MATMUL) \
    X(EQUAL) X(UNEQUAL) X(LESS) X(LESS_EQUAL) X(GREATER) X(GREATER_EQUAL) \
    X(BAND) X(BOR) X(XOR) X(SHL) X(SHR)

#define EACH_FORM(X, op) \
    X(op, CODE, CODE) X(op, CODE, SLOT) X(op, CODE, NUMBER) \
    X(op, SLOT, CODE) X(op, SLOT, SLOT) X(op, SLOT, NUMBER)

#define DEFINE(op, left, right) \
    static Value run_##op##_##left##_##right(Code *code, Frame *frame) { \
        return run_binary(code, frame, OPERATOR_##op, FROM_##left, FROM_##right); \
    }
#define MENTION(op, left, right) \
    [OPERATOR_##op][FROM_##left][FROM_##right] = run_##op##_##left##_##right,
#define DEFINE_FORMS(op) EACH_FORM(DEFINE, op)
#define MENTION_FORMS(op) EACH_FORM(MENTION, op)

EACH_OPERATOR(DEFINE_FORMS)

static RunFn *const binary_functions[OPERATOR_COUNT][FROM_NUMBER][OPERAND_FORMS] = {
    EACH_OPERATOR(MENTION_FORMS)
};
// clang-format on

Operator operator_of(TokenKind token) {
    static const uint8_t operators[TOKEN_KINDS] = {
        [TOKEN_PLUS] = OPERATOR_ADD,
        [TOKEN_MINUS] = OPERATOR_SUBTRACT,
        [TOKEN_STAR] = OPERATOR_MULTIPLY,
        [TOKEN_SLASH] = OPERATOR_DIVIDE,
        [TOKEN_SLASH_SLASH] = OPERATOR_QUOTIENT,
        [TOKEN_PERCENT] = OPERATOR_REMAINDER,
        [TOKEN_CARET] = OPERATOR_POWER,
        [TOKEN_AT] = OPERATOR_MATMUL,
        [TOKEN_EQUAL] = OPERATOR_EQUAL,
        [TOKEN_UNEQUAL] = OPERATOR_UNEQUAL,
        [TOKEN_LESS] = OPERATOR_LESS,
        [TOKEN_LESS_EQUAL] = OPERATOR_LESS_EQUAL,
        [TOKEN_GREATER] = OPERATOR_GREATER,
        [TOKEN_GREATER_EQUAL] = OPERATOR_GREATER_EQUAL,
        [TOKEN_BAND] = OPERATOR_BAND,
        [TOKEN_BOR] = OPERATOR_BOR,
        [TOKEN_XOR] = OPERATOR_XOR,
        [TOKEN_SHL] = OPERATOR_SHL,
        [TOKEN_SHR] = OPERATOR_SHR,
    };
    return operators[token];
}

static Code *binary_new(Compiler *compiler, const Node *node, RunFn *run_node, Code *left,
                        Code *right) {
    Binary *binary = code_new(compiler, node, run_node, sizeof *binary);
    binary->left = left;
    binary->right = right;
    return &binary->code;
}

Code *compile_operation(Compiler *compiler, const Node *node, Code *left, Code *right) {
    OperandForm left_form = left->slot != NO_SLOT ? FROM_SLOT : FROM_CODE;
    OperandForm right_form = right->slot != NO_SLOT ? FROM_SLOT : FROM_CODE;
    if (is_number_constant(right))
        right_form = FROM_NUMBER;
    RunFn *run_node = binary_functions[operator_of(node->op)][left_form][right_form];
    return binary_new(compiler, node, run_node, left, right);
}

Value run_update(Operator op, Value old, Code *operand, Frame *frame, const Span *at) {
    return apply_operator(op, old, fetch(operand, frame), at);
}

/* `and` and `or` give the left operand itself if its truth is the one that decides. */
ALWAYS_INLINE Value run_logical(Code *code, Frame *frame, bool decisive) {
    Value left = run(((Binary *)code)->left, frame);
    if (is_jump(left) || consume_truth(value_retain(left)) == decisive)
        return left;
    value_release(left);
    return run(((Binary *)code)->right, frame);
}

static Value run_and(Code *code, Frame *frame) {
    return run_logical(code, frame, false);
}

static Value run_or(Code *code, Frame *frame) {
    return run_logical(code, frame, true);
}

Code *compile_binary(Compiler *compiler, const Node *node) {
    Code *left = compile(compiler, node->binary.left);
    Code *right = compile(compiler, node->binary.right);
    if (node->op == TOKEN_AND || node->op == TOKEN_AMPERSANDS)
        return binary_new(compiler, node, run_and, left, right);
    if (node->op == TOKEN_OR || node->op == TOKEN_BARS)
        return binary_new(compiler, node, run_or, left, right);
    return compile_operation(compiler, node, left, right);
}

typedef struct {
    Code code;
    Code *operand;
} Unary;

static Value run_not(Code *code, Frame *frame) {
    Value value = fetch(((Unary *)code)->operand, frame);
    return is_jump(value) ? value : bool_value(!consume_truth(value));
}

static Value run_negation(Code *code, Frame *frame) {
    Value value = fetch(((Unary *)code)->operand, frame);
    if (LIKELY(value.kind == KIND_NUMBER))
        return number_value(-value.number);
    if (is_jump(value))
        return value;
    context.at = &code->span;
    Mark mark = temporaries_mark();
    return release_then(value, value_claim(mark, negate(value)));
}

Code *compile_unary(Compiler *compiler, const Node *node) {
    RunFn *run_node = node->op == TOKEN_MINUS ? run_negation : run_not;
    Unary *unary = code_new(compiler, node, run_node, sizeof *unary);
    unary->operand = compile(compiler, node->operand);
    return &unary->code;
}
