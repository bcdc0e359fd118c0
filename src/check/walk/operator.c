/* The operators. Shapes and known values come from the run time's operate(). */
#include "check/domain/diagnostic.h"
#include "check/domain/number.h"
#include "check/domain/source.h"
#include "check/domain/units.h"
#include "check/walk/abstract_eval.h"
#include "check/walk/arithmetic.h"
#include "check/walk/hint.h"
#include "check/walk/tail.h"
#include "check/walk/walk.h"
#include "vm/literal.h"

typedef struct {
    const Node *at;
    OperatorUse use;
    const AbstractValue *operands[2];
    const Node *written[2];
} Operation;

static Value run_operator(const Value *operands, void *use) {
    return operate(*(OperatorUse *)use, operands[0], operands[1]);
}

static uint32_t variant_of(OperatorUse use) {
    return (uint32_t)use.op << 24 | (uint32_t)use.left << 16 | (uint32_t)use.right << 8 |
           use.in_systems_mode;
}

static OperandText operand_text(Checker *c, const AbstractValue *operand) {
    return (OperandText){.kind = run_time_kind(operand), .text = abstract_text(c, operand)};
}

static const AbstractValue *refuse_operands(Checker *c, const Operation *operation) {
    OperandText a = operand_text(c, operation->operands[0]);
    OperandText b = operand_text(c, operation->operands[1]);
    return runtime_error(c, operation->at, "%s", operator_refusal(operation->use.op, a, b));
}

/* For two scalars, Bools or Strs. NULL unless both are known. */
static const AbstractValue *compute(Checker *c, const Operation *operation) {
    Value a = operation->operands[0]->known, b = operation->operands[1]->known;
    if (is_absent(a) || is_absent(b))
        return NULL;
    Value result = operate_on_scalars(operation->use, a, b);
    if (!is_absent(result))
        return abstract_of_value(c, result);
    OperatorUse use = operation->use;
    EvalOutcome outcome = abstract_eval(c, &(AbstractEval){.run = run_operator,
                                                           .data = &use,
                                                           .variant = variant_of(use),
                                                           .operands = operation->operands,
                                                           .count = 2});
    return outcome.failure ? runtime_error(c, operation->at, "%s", outcome.failure)
                           : outcome.result;
}

/* Arithmetic */

static const Units *units_of_arithmetic(Checker *c, const Operation *operation) {
    const AbstractValue *a = operation->operands[0], *b = operation->operands[1];
    switch (operation->use.op) {
    case OPERATOR_MULTIPLY:
    case OPERATOR_MATMUL:
        return units_times(c, units_of(a), units_of(b), 1);
    case OPERATOR_DIVIDE:
        return units_times(c, units_of(a), units_of(b), -1);
    case OPERATOR_QUOTIENT:
        return units_of(a) || units_of(b) ? &ANY_UNITS : NULL;
    case OPERATOR_POWER:
        return units_of_power(c, operation->at, a, b);
    default:
        return units_of_sum(c, operation->at, operator_sign(operation->use.op), a, b);
    }
}

static bool acts_as_i64(Operator op, const AbstractValue *scalar, LiteralForm form) {
    if (scalar->tensor.is_integer || is_absent(scalar->known))
        return scalar->tensor.is_integer;
    return op == OPERATOR_DIVIDE ? form == INTEGER_LITERAL
                                 : acts_as_integer(op, value_element(scalar->known), form);
}

/* For two scalars, of which at least one is an I64. */
static const AbstractValue *integer_arithmetic(OperatorUse use, const AbstractValue *a,
                                               const AbstractValue *b) {
    bool are_integers = acts_as_i64(use.op, a, use.left) && acts_as_i64(use.op, b, use.right);
    if (are_integers && has_integer_form(use))
        return &ANY_INTEGER;
    bool has_float_literal = use.left == FLOAT_LITERAL || use.right == FLOAT_LITERAL;
    return are_integers || has_float_literal ? &ANY_NUMBER : &ANY_SCALAR;
}

static bool is_float(const AbstractTensor *tensor) {
    return tensor->has_dtype && !dtype_is_integer(tensor->dtype) && !tensor->is_integer;
}

static const AbstractValue *scalar_arithmetic(Checker *c, const Operation *operation) {
    const AbstractValue *a = operation->operands[0], *b = operation->operands[1],
                        *known = compute(c, operation);
    const AbstractTensor *x = &a->tensor, *y = &b->tensor;
    Operator op = operation->use.op;
    if (known)
        return known;
    if ((x->is_integer || y->is_integer) && op != OPERATOR_POWER)
        return integer_arithmetic(operation->use, a, b);
    if (x->is_bare && y->is_bare && x->has_dtype && y->has_dtype)
        return &ANY_NUMBER;
    if (!is_float(x) || !is_float(y) || op == OPERATOR_POWER || op == OPERATOR_QUOTIENT)
        return &ANY_SCALAR;
    return with_dtype(abstract_copy(c, &ANY_SCALAR), dtype_promote(x->dtype, y->dtype));
}

static EvalOutcome eval_at_any_rank(Checker *c, const AbstractEval *eval, bool is_product) {
    if (!is_untyped(eval->operands[0]) && !is_untyped(eval->operands[1]))
        return abstract_eval(c, eval);
    return is_product ? eval_product_tail(c, eval) : eval_broadcast_tails(c, eval);
}

/* `run` applies the operator to stand-ins. */
static const AbstractValue *tensor_operation(Checker *c, const Operation *operation,
                                             Value (*run)(const Value *, void *)) {
    OperatorUse use = operation->use;
    const AbstractValue *const *operands = operation->operands;
    AbstractEval eval = {.run = run,
                         .data = &use,
                         .variant = variant_of(use),
                         .operands = operands,
                         .count = 2,
                         .subject = &operands[rank_of(operands[0]) == 0],
                         .at = operation->at};
    EvalOutcome outcome = eval_at_any_rank(c, &eval, use.op == OPERATOR_MATMUL);
    if (outcome.failure) {
        runtime_error(c, operation->at, "%s", outcome.failure);
        add_origin(c, operands[0], operation->written[0], "the left side");
        add_origin(c, operands[1], operation->written[1], "the right side");
        add_hint(c, &eval, use.op == OPERATOR_MATMUL);
        return NEVER;
    }
    if (!outcome.result || outcome.result->kind != ABSTRACT_TENSOR)
        return abstract_any(ABSTRACT_TENSOR);
    if (use.op == OPERATOR_MATMUL)
        learn_inner_sizes(c, operands[0], operands[1], rank_of(operands[1]) - 2);
    return derived_tensor(c, operation->at, outcome.result, operands, 2);
}

static void warn_of_widening(Checker *c, const Operation *operation, const AbstractValue *result) {
    const AbstractTensor *x = &operation->operands[0]->tensor, *y = &operation->operands[1]->tensor;
    if (result->kind != ABSTRACT_TENSOR || !is_float(x) || !is_float(y) || x->is_bare ||
        y->is_bare || x->dtype == y->dtype)
        return;
    DType wider = dtype_promote(x->dtype, y->dtype),
          narrower = wider == x->dtype ? y->dtype : x->dtype;
    if (result->tensor.has_dtype && result->tensor.dtype == wider &&
        (wider == x->dtype || wider == y->dtype))
        warning(c, operation->at,
                "%s meets %s here, and is widened to it; cast one side with .to(...)",
                dtype_name(narrower), dtype_name(wider));
}

static const AbstractValue *concatenation(Checker *c, const Operation *operation) {
    const AbstractValue *known = compute(c, operation);
    return known ? known : abstract_any(ABSTRACT_STR);
}

static const AbstractValue *arithmetic(Checker *c, const Operation *operation) {
    const AbstractValue *a = operation->operands[0], *b = operation->operands[1];
    bool is_addition = operation->use.op == OPERATOR_ADD;
    if (is_addition && (a->kind == ABSTRACT_STR || b->kind == ABSTRACT_STR) &&
        (a->kind == b->kind || may_be_anything(a) || may_be_anything(b)))
        return concatenation(c, operation);
    if (is_non_number(a) || is_non_number(b))
        return refuse_operands(c, operation);

    if (operation->use.op == OPERATOR_MATMUL && (rank_of(a) == 0 || rank_of(b) == 0))
        return refuse_operands(c, operation);

    const Units *units = units_of_arithmetic(c, operation);
    if (is_addition && may_be_anything(a) && may_be_anything(b))
        return UNKNOWN;
    bool are_scalars = rank_of(a) == 0 && rank_of(b) == 0;
    const AbstractValue *result =
        are_scalars ? with_arithmetic(c, operation->use.op, a, b, scalar_arithmetic(c, operation))
                    : tensor_operation(c, operation, run_operator);
    if (a->kind == ABSTRACT_TENSOR && b->kind == ABSTRACT_TENSOR)
        warn_of_widening(c, operation, result);
    return in_units(c, result, units);
}

/* Comparisons */

static bool has_no_order(const AbstractValue *value) {
    return is_non_number(value) && value->kind != ABSTRACT_STR;
}

static const AbstractValue *as_mask(Checker *c, const AbstractValue *result) {
    if (result->kind != ABSTRACT_TENSOR)
        return result;
    AbstractValue *mask = with_dtype(abstract_copy(c, result), BOOL);
    mask->tensor.units = NULL;
    return mask;
}

/* Under vmap, two scalars give a Bool for each member, which `where` takes as it does a mask. */
static bool may_be_batched(const Checker *c, const AbstractValue *a, const AbstractValue *b) {
    return c->has_vmap && !is_non_number(a) && !is_non_number(b) && rank_of(a) < 1 &&
           rank_of(b) < 1;
}

static const AbstractValue *comparison(Checker *c, const Operation *operation) {
    const AbstractValue *a = operation->operands[0], *b = operation->operands[1];
    units_of_sum(c, operation->at, operator_sign(operation->use.op), a, b);
    if (operation->use.op == OPERATOR_EQUAL || operation->use.op == OPERATOR_UNEQUAL) {
        Truth truth = equality_of(c, a, b);
        if (truth == MAYBE && may_be_batched(c, a, b))
            return UNKNOWN;
        return abstract_of_truth(operation->use.op == OPERATOR_EQUAL ? truth : negation(truth));
    }
    bool are_unlike = !may_be_anything(a) && !may_be_anything(b) && a->kind != b->kind;
    if (has_no_order(a) || has_no_order(b) || are_unlike)
        return refuse_operands(c, operation);
    if (known_axes(a).rank > 0 || known_axes(b).rank > 0)
        return as_mask(c, tensor_operation(c, operation, run_operator));
    bool is_of_strs = a->kind == ABSTRACT_STR || b->kind == ABSTRACT_STR;
    if (!is_of_strs && (is_untyped(a) || is_untyped(b)))
        return UNKNOWN;
    const AbstractValue *known = compute(c, operation);
    if (known)
        return known;
    Truth truth = order_of_formulas(c, operation->use.op, a, b);
    return truth == MAYBE && may_be_batched(c, a, b) ? UNKNOWN : abstract_of_truth(truth);
}

static const AbstractValue *bitwise(Checker *c, const Operation *operation) {
    const AbstractValue *a = operation->operands[0], *b = operation->operands[1];
    if (is_non_number(a) || is_non_number(b))
        return refuse_operands(c, operation);
    const AbstractValue *known = compute(c, operation);
    return known ? known : &ANY_INTEGER;
}

static const AbstractValue *operation_result(Checker *c, const Operation *operation) {
    switch (operator_family(operation->use.op)) {
    case OPERATORS_BITWISE:
        return bitwise(c, operation);
    case OPERATORS_COMPARISON:
        return comparison(c, operation);
    case OPERATORS_ARITHMETIC:
        break;
    }
    return arithmetic(c, operation);
}

const AbstractValue *apply_operator(Checker *c, const Node *at, const AbstractValue *a,
                                    const AbstractValue *b) {
    if (is_never(a) || is_never(b))
        return NEVER;
    bool is_update = at->kind == NODE_ASSIGN;
    Operation operation = {.at = at,
                           .use = operator_use(at, &c->script->module->tree),
                           .operands = {a, b},
                           .written = {is_update ? at->assign.target : at->binary.left,
                                       is_update ? at->assign.value : at->binary.right}};
    /* No other operator takes a list. */
    if (operation.use.op != OPERATOR_EQUAL && operation.use.op != OPERATOR_UNEQUAL) {
        operation.operands[0] = as_numbers(a);
        operation.operands[1] = as_numbers(b);
    }
    return with_source_among(c, operation_result(c, &operation), operation.operands, 2);
}

Truth short_circuit_of(const Node *binary) {
    if (binary->op == TOKEN_OR || binary->op == TOKEN_BARS)
        return YES;
    return binary->op == TOKEN_AND || binary->op == TOKEN_AMPERSANDS ? NO : MAYBE;
}

static Value run_and(const Value *operands, UNUSED void *use) {
    return operate_logically(false, operands[0], operands[1]);
}

static Value run_or(const Value *operands, UNUSED void *use) {
    return operate_logically(true, operands[0], operands[1]);
}

/* After one element that is no mask, the right side may not run. Nothing is then claimed. */
const AbstractValue *walk_elementwise_logic(Checker *c, const Node *node,
                                            const AbstractValue *left) {
    if (!is_mask(left) && may_be_single(left)) {
        escape(c, walk_perhaps(c, node->binary.right, node, NEVER));
        return UNKNOWN;
    }
    const AbstractValue *right = walk(c, node->binary.right);
    if (is_never(right))
        return NEVER;
    if (is_untyped(left) || is_untyped(right) || (may_be_single(left) && !is_mask(right))) {
        escape(c, right);
        return UNKNOWN;
    }
    Operation operation = {
        .at = node, .operands = {left, right}, .written = {node->binary.left, node->binary.right}};
    for (size_t i = 0; i < COUNT_OF(operation.operands); i++)
        if (operation.operands[i]->kind == ABSTRACT_TENSOR &&
            !operation.operands[i]->tensor.has_dtype)
            operation.operands[i] = as_mask(c, operation.operands[i]);
    return as_mask(
        c, tensor_operation(c, &operation, short_circuit_of(node) == YES ? run_or : run_and));
}

static const AbstractValue *logical_negation(Checker *c, const Node *node,
                                             const AbstractValue *operand) {
    if (is_mask(operand) || (may_be_mask(operand) && !may_be_single(operand)))
        return as_mask(c, abstract_vague(c, operand));
    if (may_be_mask(operand))
        return is_never(operand) ? NEVER : UNKNOWN;
    return abstract_of_truth(negation(truth_of_condition(c, node, operand)));
}

const AbstractValue *walk_binary(Checker *c, const Node *node) {
    const AbstractValue *left = walk(c, node->binary.left);
    return apply_operator(c, node, left, walk(c, node->binary.right));
}

const AbstractValue *walk_unary(Checker *c, const Node *node) {
    if (is_negated_number(node))
        return abstract_of_value(c, number_literal(node->operand, true));
    const AbstractValue *operand = walk(c, node->operand);
    if (node->op != TOKEN_MINUS)
        return logical_negation(c, node, operand);
    if (cannot_be_tensor(operand))
        return runtime_error(c, node, "`-` needs a number or a tensor, but has %s",
                             abstract_text(c, operand));
    if (may_be_vector(operand))
        return abstract_any(ABSTRACT_TENSOR);
    operand = as_numbers(operand);
    if (is_formula(formula_of(c, operand)) && is_absent(operand->known))
        return number_with_formula(c, abstract_vague(c, operand),
                                   size_difference(c, 0, formula_of(c, operand)));
    if (operand->kind == ABSTRACT_TENSOR && operand->tensor.has_dtype &&
        dtype_is_integer(operand->tensor.dtype))
        return with_dtype(abstract_copy(c, abstract_vague(c, operand)),
                          dtype_summed(operand->tensor.dtype));
    if (is_absent(operand->known) || is_object(operand->known))
        return abstract_vague(c, operand);
    return in_units(c, abstract_of_value(c, negate(operand->known)), operand->tensor.units);
}

const AbstractValue *refuse_try(Checker *c, const Node *node, const AbstractValue *value) {
    return runtime_error(c, node, "`?` needs an Opt or a Res, but this is %s", type_text(c, value));
}
