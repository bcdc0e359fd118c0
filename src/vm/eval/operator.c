/* Operators. Each binary operator is specialised for each form of its operands (superinstructions),
 * so that `i + 1` on a local number is a load, a test and an add. */
#include "ops/mask.h"
#include "vm/eval/compiler.h"
#include "vm/watch.h"

/* One operand, with a copy of its slot or constant, so that its own node is not loaded. */
typedef struct {
    Code *code;
    union {
        size_t slot;
        double number;
    };
} BinaryOperand;

typedef struct {
    Code code;
    BinaryOperand left, right;
    OperatorUse use;
    bool has_integer; /* the right operand is a constant that acts as `integer` beside an I64 */
    int64_t integer;
    bool is_condition; /* of `and` and `or`: only the truth of the result is used */
} Binary;

typedef enum { FROM_CODE, FROM_SLOT, FROM_NUMBER, OPERAND_FORMS } OperandForm;

/* The caller owns the value if it comes from code. Otherwise it is borrowed. */
ALWAYS_INLINE Value operand(const BinaryOperand *side, Frame *frame, OperandForm form) {
    if (form == FROM_NUMBER)
        return number_value(side->number);
    return form == FROM_SLOT ? frame->slots[side->slot] : run(side->code, frame);
}

ALWAYS_INLINE Value owned(Value value, OperandForm form) {
    return form == FROM_SLOT ? value_retain(value) : value;
}

/* Takes over the references to both operands. */
static NO_INLINE Value operate_slowly(Value a, Value b, OperatorUse use, const Span *at) {
    if (is_jump(b))
        return release_then(a, b);
    context.at = at;
    Mark mark = temporaries_mark();
    value_temporary(a);
    value_temporary(b);
    Value result = operate_leanly(use.op, a, b);
    if (is_absent(result))
        result = nan_trap_state()->is_set ? watched_operate(use, a, b) : operate(use, a, b);
    check_interrupt(at);
    return value_claim(mark, result);
}

ALWAYS_INLINE bool is_equality(Operator op) {
    return op == OPERATOR_EQUAL || op == OPERATOR_UNEQUAL;
}

/* The result of == if it needs no recursion and cannot fail, or else ABSENT. */
ALWAYS_INLINE Value shallow_equal(Value a, Value b) {
    if (a.kind != b.kind)
        return ABSENT;
    if (a.kind == KIND_STR)
        return bool_value(str_equal(a.str, b.str));
    if (a.kind == KIND_CASE && is_absent(b.variant->payload))
        return bool_value(is_absent(a.variant->payload) &&
                          str_equal(a.variant->name, b.variant->name));
    return a.kind == KIND_BOOL ? bool_value(a.i64 == b.i64) : ABSENT;
}

static Value join(Value a, Value b, const Span *at) {
    context.at = at;
    Mark mark = temporaries_mark();
    temporary(a.str);
    temporary(b.str);
    return value_claim(mark, str_value(str_concat(a.str, b.str)));
}

/* The slow path, for a left operand that is not an unboxed scalar. Takes over its reference. */
static NO_INLINE Value finish_binary(Value a, const Binary *binary, Frame *frame, Operator op) {
    if (is_jump(a))
        return a;
    Value b = run_holding(a, binary->right.code, frame);
    if (op == OPERATOR_ADD && a.kind == KIND_STR && b.kind == KIND_STR)
        return join(a, b, &binary->code.span);
    Value equal = is_equality(op) ? shallow_equal(a, b) : ABSENT;
    if (is_absent(equal))
        return operate_slowly(a, b, binary->use, &binary->code.span);
    return release_then(a, release_then(b, bool_value(equal.i64 == (op == OPERATOR_EQUAL))));
}

/* The same use, with an operator that the C compiler knows. */
ALWAYS_INLINE OperatorUse specialised(const OperatorUse *use, Operator op) {
    return (OperatorUse){
        .op = op, .left = use->left, .right = use->right, .in_systems_mode = use->in_systems_mode};
}

ALWAYS_INLINE Value finish_on_scalar(Value a, const Binary *binary, Frame *frame, Operator op,
                                     OperandForm right) {
    Value b = operand(&binary->right, frame, right);
    Value result = right == FROM_NUMBER && a.kind == KIND_I64 && binary->has_integer
                       ? operate_on_integers(op, a.i64, binary->integer)
                       : operate_on_scalars(specialised(&binary->use, op), a, b);
    return LIKELY(!is_absent(result))
               ? result
               : operate_slowly(a, owned(b, right), binary->use, &binary->code.span);
}

ALWAYS_INLINE Value run_binary(Code *code, Frame *frame, Operator op, OperandForm left,
                               OperandForm right) {
    const Binary *binary = (Binary *)code;
    Value a = operand(&binary->left, frame, left);
    if (a.kind == KIND_NUMBER)
        return finish_on_scalar(number_value(a.number), binary, frame, op, right);
    if (a.kind == KIND_I64)
        return finish_on_scalar(i64_value(a.i64), binary, frame, op, right);
    if (is_equality(op) && left == FROM_SLOT) {
        Value equal = shallow_equal(a, peek_operand(binary->right.code, frame));
        if (!is_absent(equal))
            return bool_value(equal.i64 == (op == OPERATOR_EQUAL));
    }
    return finish_binary(owned(a, left), binary, frame, op);
}

/* Under the NaN trap, arithmetic on numbers takes the slow path too. */
static Value run_watched(Code *code, Frame *frame) {
    const Binary *binary = (Binary *)code;
    return finish_binary(run(binary->left.code, frame), binary, frame, binary->use.op);
}

// clang-format off
#define EACH_FORM(X, op) \
    X(op, CODE, CODE) X(op, CODE, SLOT) X(op, CODE, NUMBER) \
    X(op, SLOT, CODE) X(op, SLOT, SLOT) X(op, SLOT, NUMBER) \
    X(op, NUMBER, CODE) X(op, NUMBER, SLOT)

#define DEFINE(op, left, right) \
    static Value run_##op##_##left##_##right(Code *code, Frame *frame) { \
        return run_binary(code, frame, OPERATOR_##op, FROM_##left, FROM_##right); \
    }
#define TABLE_ENTRY(op, left, right) \
    [OPERATOR_##op][FROM_##left][FROM_##right] = run_##op##_##left##_##right,
#define DEFINE_FORMS(op, ...) EACH_FORM(DEFINE, op)
#define TABLE_ENTRIES(op, ...) EACH_FORM(TABLE_ENTRY, op)

OPERATORS(DEFINE_FORMS)

static RunFn *const binary_functions[OPERATOR_COUNT][OPERAND_FORMS][OPERAND_FORMS] = {
    OPERATORS(TABLE_ENTRIES)
};
// clang-format on

static Binary *binary_new(Compiler *compiler, const Node *node, RunFn *run_node, Code *left,
                          Code *right) {
    Binary *binary = code_new(compiler, node, run_node, sizeof *binary);
    binary->left = (BinaryOperand){.code = left, .slot = (size_t)left->slot};
    binary->right = (BinaryOperand){.code = right, .slot = (size_t)right->slot};
    return binary;
}

static OperandForm form_of(const Code *code) {
    return is_number_constant(code) ? FROM_NUMBER : code->slot != NO_SLOT ? FROM_SLOT : FROM_CODE;
}

Code *compile_operation(Compiler *compiler, const Node *node, Code *left, Code *right) {
    OperatorUse use = operator_use(node, &compiler->module->tree);
    Operator op = use.op;
    OperandForm left_form = form_of(left), right_form = form_of(right);
    if (left_form == FROM_NUMBER && right_form == FROM_NUMBER)
        left_form = FROM_CODE;
    Binary *binary =
        binary_new(compiler, node, binary_functions[op][left_form][right_form], left, right);
    binary->use = use;
    /* std writes 0 / 0 where it means a NaN. */
    bool is_deliberate =
        binary->code.span.source->is_std && is_number_constant(left) && is_number_constant(right);
    if (nan_trap_state()->is_set && operator_family(op) == OPERATORS_ARITHMETIC && !is_deliberate)
        binary->code.run = run_watched;
    if (left_form == FROM_NUMBER)
        binary->left.number = ((Constant *)left)->value.number;
    if (right_form == FROM_NUMBER) {
        Value constant = ((Constant *)right)->value;
        binary->right.number = constant.number;
        binary->has_integer =
            has_integer_form(use) && acts_as_integer(op, constant.number, use.right);
        binary->integer = value_bits(constant);
    }
    return &binary->code;
}

ALWAYS_INLINE Value accumulate(Code *code, Frame *frame, OperandForm right) {
    Value sum = run_binary(code, frame, OPERATOR_ADD, FROM_SLOT, right);
    if (is_jump(sum))
        return sum;
    value_replace(&frame->slots[((Binary *)code)->left.slot], sum);
    return UNIT;
}

static Value accumulate_code(Code *code, Frame *frame) {
    return accumulate(code, frame, FROM_CODE);
}

static Value accumulate_slot(Code *code, Frame *frame) {
    return accumulate(code, frame, FROM_SLOT);
}

static Value accumulate_number(Code *code, Frame *frame) {
    return accumulate(code, frame, FROM_NUMBER);
}

bool make_accumulation(Code *code, int32_t slot) {
    static RunFn *const accumulations[OPERAND_FORMS] = {[FROM_CODE] = accumulate_code,
                                                        [FROM_SLOT] = accumulate_slot,
                                                        [FROM_NUMBER] = accumulate_number};
    for (OperandForm right = 0; right < OPERAND_FORMS; right++) {
        if (code->run == binary_functions[OPERATOR_ADD][FROM_SLOT][right] &&
            ((Binary *)code)->left.code->slot == slot) {
            code->run = accumulations[right];
            return true;
        }
    }
    return false;
}

Value run_update(OperatorUse use, Value old, Code *operand, Frame *frame, const Span *at) {
    Value given = run_holding(old, operand, frame);
    Value result = use.op == OPERATOR_ADD
                       ? operate_on_scalars(specialised(&use, OPERATOR_ADD), old, given)
                       : operate_on_scalars(use, old, given);
    return LIKELY(!is_absent(result) && !nan_trap_state()->is_set)
               ? result
               : operate_slowly(old, given, use, at);
}

/* After a mask, or a tensor that is no condition, both sides run. Takes over the reference to the
 * left one. */
static NO_INLINE Value finish_logical(Value left, const Binary *binary, Frame *frame, bool is_or) {
    Value right = run_holding(left, binary->right.code, frame);
    if (is_jump(right))
        return release_then(left, right);
    context.at = &binary->code.span;
    Mark mark = temporaries_mark();
    value_temporary(left);
    value_temporary(right);
    return value_claim(mark, operate_logically(is_or, left, right));
}

static bool holds_only_bools(const List *list) {
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].kind != KIND_BOOL)
            return false;
    return list->count > 0;
}

/* A list is true as a whole, so as a mask's stand-in it would choose the wrong rows. Takes over the
 * reference if it fails. */
static NO_INLINE void refuse_list_of_bools(Value left, const Code *code, bool is_or) {
    if (!holds_only_bools(left.list))
        return;
    value_temporary(left);
    context.at = &code->span;
    fail("`%s` does not go through a list of Bools; tensor(xs, bool) makes a mask of one, and "
         "len(xs) > 0 tells whether it has items",
         is_or ? "or" : "and");
}

/* `and` and `or` short-circuit: they give the left operand itself if its truth is `decisive`. */
ALWAYS_INLINE Value run_logical(Code *code, Frame *frame, bool decisive) {
    const Binary *binary = (Binary *)code;
    Value left = run(binary->left.code, frame);
    if (LIKELY(left.kind == KIND_BOOL))
        return left.i64 == decisive ? left : run(binary->right.code, frame);
    if (left.kind == KIND_TENSOR && (value_acts_as_mask(left) || !value_is_single(left)))
        return finish_logical(left, binary, frame, decisive);
    if (left.kind == KIND_LIST && !binary->is_condition)
        refuse_list_of_bools(left, code, decisive);
    if (is_jump(left) || value_is_true(left) == decisive)
        return left;
    value_release(left);
    return run(binary->right.code, frame);
}

static Value run_and(Code *code, Frame *frame) {
    return run_logical(code, frame, false);
}

static Value run_or(Code *code, Frame *frame) {
    return run_logical(code, frame, true);
}

Code *compile_condition(Compiler *compiler, const Node *node) {
    compiler->condition = node;
    return compile(compiler, node);
}

static Code *compile_logical(Compiler *compiler, const Node *node, RunFn *run_node) {
    bool is_condition = compiler->condition == node;
    Code *(*compile_side)(Compiler *, const Node *) = is_condition ? compile_condition : compile;
    Code *left = compile_side(compiler, node->binary.left);
    Code *right = compile_side(compiler, node->binary.right);
    Binary *binary = binary_new(compiler, node, run_node, left, right);
    binary->is_condition = is_condition;
    return &binary->code;
}

Code *compile_binary(Compiler *compiler, const Node *node) {
    if (node->op == TOKEN_AND || node->op == TOKEN_AMPERSANDS)
        return compile_logical(compiler, node, run_and);
    if (node->op == TOKEN_OR || node->op == TOKEN_BARS)
        return compile_logical(compiler, node, run_or);
    Code *left = compile(compiler, node->binary.left);
    Code *right = compile(compiler, node->binary.right);
    return compile_operation(compiler, node, left, right);
}

typedef struct {
    Code code;
    Code *operand;
} Unary;

static Value run_not(Code *code, Frame *frame) {
    Value value = fetch(((Unary *)code)->operand, frame);
    if (UNLIKELY(value_acts_as_mask(value))) {
        context.at = &code->span;
        Mark mark = temporaries_mark();
        return value_claim(mark, array_value(mask_not(value_array(value_temporary(value)))));
    }
    return is_jump(value) ? value : bool_value(!consume_truth(value, code));
}

static Value run_negation(Code *code, Frame *frame) {
    Value value = fetch(((Unary *)code)->operand, frame);
    if (LIKELY(value.kind == KIND_NUMBER))
        return number_value(-value.number);
    if (is_jump(value))
        return value;
    context.at = &code->span;
    Mark mark = temporaries_mark();
    return value_claim(mark, negate(value_temporary(value)));
}

Code *compile_unary(Compiler *compiler, const Node *node) {
    bool is_minus = node->op == TOKEN_MINUS;
    Unary *unary = code_new(compiler, node, is_minus ? run_negation : run_not, sizeof *unary);
    unary->operand = (is_minus ? compile : compile_condition)(compiler, node->operand);
    return &unary->code;
}
