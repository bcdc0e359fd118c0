/* The operators. Shapes and known values come from the run time's operate(). */
#include "check/domain/diagnostic.h"
#include "check/domain/names.h"
#include "check/domain/units.h"
#include "check/walk/abstract_eval.h"
#include "check/walk/hint.h"
#include "check/walk/walk.h"
#include "vm/literal.h"

typedef struct {
    const Node *at;
    Operator op;
    const Fact *operands[2];
    const Node *written[2];
} Operation;

static Value run_operator(const Value *operands, void *op) {
    return operate(*(Operator *)op, operands[0], operands[1]);
}

static const Fact *refuse_operands(Checker *c, const Operation *operation, const char *needs) {
    const Fact *a = operation->operands[0], *b = operation->operands[1];
    bool is_arithmetic = operation->op <= OPERATOR_MATMUL;
    const char *advice = "";
    if (is_arithmetic && (a->kind == FACT_LIST || b->kind == FACT_LIST))
        advice = "; tensor(...) makes a tensor of a list";
    else if (is_arithmetic && (a->kind == FACT_RECORD || b->kind == FACT_RECORD))
        advice = "; map_leaves and zip_leaves reach the tensors in a record";
    else if (operation->op == OPERATOR_ADD && (a->kind == FACT_STR || b->kind == FACT_STR))
        advice = "; str(...) makes a Str of anything";
    else if (operation->op == OPERATOR_MATMUL && (rank_of(a) == 0 || rank_of(b) == 0))
        advice = "; `*` multiplies by a scalar";
    else if (!is_arithmetic && !is_non_number(a) && !is_non_number(b))
        advice = "; greater, less and their like compare tensors element by element";
    return fault(c, operation->at, "`%s` needs %s, but has %s and %s%s",
                 operator_sign(operation->op), needs, fact_text(c, a), fact_text(c, b), advice);
}

/* For two scalars, Bools or Strs. NULL unless both are known. */
static const Fact *compute(Checker *c, const Operation *operation) {
    Value a = operation->operands[0]->value, b = operation->operands[1]->value;
    if (!c->is_deep || is_absent(a) || is_absent(b))
        return NULL;
    Value result = operate_on_scalars(operation->op, a, b);
    if (!is_absent(result))
        return fact_of_value(c, result);
    Operator op = operation->op;
    Outcome outcome = rehearse(c, &(Rehearsal){run_operator, &op, operation->operands, .count = 2});
    return outcome.failure ? fault(c, operation->at, "%s", outcome.failure) : outcome.result;
}

/* Arithmetic */

static const Units *units_of_arithmetic(Checker *c, const Operation *operation) {
    const Fact *a = operation->operands[0], *b = operation->operands[1];
    switch (operation->op) {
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
        return units_of_sum(c, operation->at, operator_sign(operation->op), a, b);
    }
}

static bool acts_as_i64(Operator op, const Fact *scalar) {
    return scalar->tensor.is_integer ||
           (!is_absent(scalar->value) && acts_as_integer(op, value_element(scalar->value)));
}

static bool is_float(const TensorFact *tensor) {
    return tensor->has_dtype && !dtype_is_integer(tensor->dtype) && !tensor->is_integer;
}

static const Fact *scalar_arithmetic(Checker *c, const Operation *operation) {
    const Fact *a = operation->operands[0], *b = operation->operands[1],
               *known = compute(c, operation);
    const TensorFact *x = &a->tensor, *y = &b->tensor;
    Operator op = operation->op;
    if (known)
        return known;
    if ((x->is_integer || y->is_integer) && op != OPERATOR_POWER)
        return acts_as_i64(op, a) && acts_as_i64(op, b) ? &ANY_INTEGER : &ANY_SCALAR;
    if (x->is_bare && y->is_bare && x->has_dtype && y->has_dtype)
        return &ANY_NUMBER;
    if (!is_float(x) || !is_float(y) || op == OPERATOR_POWER || op == OPERATOR_QUOTIENT)
        return &ANY_SCALAR;
    return with_dtype(fact_copy(c, &ANY_SCALAR), dtype_promote(x->dtype, y->dtype));
}

static const Fact *tensor_arithmetic(Checker *c, const Operation *operation) {
    Operator op = operation->op;
    const Fact *const *operands = operation->operands;
    Rehearsal rehearsal = {run_operator, &op, operands, .count = 2,
                           .subject = &operands[rank_of(operands[0]) == 0]};
    Outcome outcome = rehearse(c, &rehearsal);
    /* twill 1.7 does not compare the shapes of these two. */
    bool is_spared = !c->is_deep && (op == OPERATOR_POWER || op == OPERATOR_QUOTIENT);
    if (outcome.failure && !is_spared) {
        fault(c, operation->at, "%s", outcome.failure);
        add_origin(c, operands[0], operation->written[0], "the left side");
        add_origin(c, operands[1], operation->written[1], "the right side");
        add_hint(c, &rehearsal, op == OPERATOR_MATMUL);
        return NEVER;
    }
    if (!outcome.result || outcome.result->kind != FACT_TENSOR)
        return fact_any(FACT_TENSOR);
    return derived_tensor(c, operation->at, outcome.result, operands, 2);
}

static void warn_of_widening(Checker *c, const Operation *operation, const Fact *result) {
    const TensorFact *x = &operation->operands[0]->tensor, *y = &operation->operands[1]->tensor;
    if (result->kind != FACT_TENSOR || !is_float(x) || !is_float(y) || x->is_bare || y->is_bare ||
        x->dtype == y->dtype)
        return;
    DType wider = dtype_promote(x->dtype, y->dtype),
          narrower = wider == x->dtype ? y->dtype : x->dtype;
    if (result->tensor.has_dtype && result->tensor.dtype == wider &&
        (wider == x->dtype || wider == y->dtype))
        caution(c, operation->at,
                "%s meets %s here, and is widened to it; cast one side with .to(...)",
                dtype_name(narrower), dtype_name(wider));
}

static const Fact *concatenation(Checker *c, const Operation *operation) {
    const Fact *known = compute(c, operation);
    return known ? known : fact_any(FACT_STR);
}

static const Fact *arithmetic(Checker *c, const Operation *operation) {
    const Fact *a = operation->operands[0], *b = operation->operands[1];
    bool is_addition = operation->op == OPERATOR_ADD;
    if (is_addition && (a->kind == FACT_STR || b->kind == FACT_STR) &&
        (a->kind == b->kind || is_unjudged(a) || is_unjudged(b)))
        return concatenation(c, operation);
    if (is_non_number(a) || is_non_number(b)) {
        if (operation->op == OPERATOR_QUOTIENT && !c->is_deep)
            return UNKNOWN;
        return refuse_operands(c, operation,
                               is_addition ? "numbers, tensors or two Strs" : "numbers or tensors");
    }

    if (operation->op == OPERATOR_MATMUL && (rank_of(a) == 0 || rank_of(b) == 0))
        return refuse_operands(c, operation, "two tensors that each have an axis");

    const Units *units = units_of_arithmetic(c, operation);
    if (is_unjudged(a) || is_unjudged(b)) {
        bool may_be_text = is_addition && is_unjudged(a) && is_unjudged(b);
        return c->is_deep && !may_be_text ? fact_any(FACT_TENSOR) : UNKNOWN;
    }
    bool are_scalars = rank_of(a) == 0 && rank_of(b) == 0;
    const Fact *result =
        are_scalars ? scalar_arithmetic(c, operation) : tensor_arithmetic(c, operation);
    warn_of_widening(c, operation, result);
    return in_units(c, as_stored(c, result), units);
}

/* Comparisons */

/* twill 1.7 orders a tensor with an open size, on paper. */
static bool has_no_order(const Checker *c, const Fact *fact) {
    if (fact->kind == FACT_TENSOR)
        return rank_of(fact) > 0 && (c->is_deep || is_fully_known(fact));
    return is_non_number(fact) && fact->kind != FACT_STR;
}

static const Fact *comparison(Checker *c, const Operation *operation) {
    const Fact *a = operation->operands[0], *b = operation->operands[1];
    units_of_sum(c, operation->at, operator_sign(operation->op), a, b);
    if (operation->op == OPERATOR_EQUAL || operation->op == OPERATOR_UNEQUAL) {
        Truth truth = equality_of(c, a, b);
        return fact_of_truth(operation->op == OPERATOR_EQUAL ? truth : negation(truth));
    }
    bool are_unlike = c->is_deep && !is_unjudged(a) && !is_unjudged(b) && a->kind != b->kind;
    if (has_no_order(c, a) || has_no_order(c, b) || are_unlike)
        return refuse_operands(c, operation, "two scalars or two Strs");
    const Fact *known = compute(c, operation);
    return known ? known : fact_any(FACT_BOOL);
}

static const Fact *bitwise(Checker *c, const Operation *operation) {
    const Fact *a = operation->operands[0], *b = operation->operands[1];
    if (c->is_deep && (is_non_number(a) || is_non_number(b)))
        return refuse_operands(c, operation, "two numbers");
    const Fact *known = compute(c, operation);
    return known ? known : &ANY_INTEGER;
}

const Fact *apply_operator(Checker *c, const Node *at, const Fact *a, const Fact *b) {
    if (is_never(a) || is_never(b))
        return NEVER;
    bool is_update = at->kind == NODE_ASSIGN;
    Operation operation = {at,
                           operator_of(at->op),
                           {a, b},
                           {is_update ? at->assign.target : at->binary.left,
                            is_update ? at->assign.value : at->binary.right}};
    if (operation.op >= OPERATOR_BAND)
        return bitwise(c, &operation);
    return operation.op >= OPERATOR_EQUAL ? comparison(c, &operation) : arithmetic(c, &operation);
}

const Fact *walk_binary(Checker *c, const Node *node) {
    if (node->op == TOKEN_AND || node->op == TOKEN_OR || node->op == TOKEN_AMPERSANDS ||
        node->op == TOKEN_BARS)
        return walk_logical(c, node);
    const Fact *left = walk(c, node->binary.left);
    return apply_operator(c, node, left, walk(c, node->binary.right));
}

const Fact *walk_unary(Checker *c, const Node *node) {
    if (is_negated_number(node))
        return fact_of_value(c, number_literal(node->operand, true));
    const Fact *operand = walk(c, node->operand);
    if (node->op != TOKEN_MINUS)
        return fact_of_truth(negation(truth_of(c, operand)));
    if (c->is_deep && is_non_number(operand))
        return fault(c, node, "`-` needs a number or a tensor, but has %s", fact_text(c, operand));
    if (!c->is_deep || is_absent(operand->value) || is_object(operand->value))
        return fact_vague(c, operand);
    return in_units(c, fact_of_value(c, negate(operand->value)), operand->tensor.units);
}
