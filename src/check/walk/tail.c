#include "check/walk/tail.h"

/* Evaluates with each operand of unknown rank cut down to its tail, of at least `least` axes. */
static EvalOutcome eval_on_tails(Checker *c, const AbstractEval *whole, int least) {
    const AbstractValue **operands = scratch(whole->count, sizeof(AbstractValue *));
    for (size_t i = 0; i < whole->count; i++) {
        const AbstractValue *operand = operands[i] = whole->operands[i];
        if (operand && is_untyped(operand))
            operands[i] = known_axes(operand).rank < least
                              ? abstract_open_tensor(c, least)
                              : abstract_tensor(c, known_axes(operand));
    }
    AbstractEval eval = *whole;
    eval.operands = operands;
    eval.subject = whole->subject ? operands + (whole->subject - whole->operands) : NULL;
    EvalOutcome outcome = abstract_eval(c, &eval);
    if (outcome.result)
        outcome.result =
            rank_of(outcome.result) > 0 ? abstract_tail(c, outcome.result->tensor.shape) : NULL;
    return outcome;
}

/* The message has each tail as if it were a whole shape. */
static EvalOutcome with_tails_marked(Checker *c, const AbstractEval *eval, EvalOutcome outcome) {
    for (size_t i = 0; outcome.failure && i < eval->count; i++) {
        const AbstractValue *operand = eval->operands[i];
        if (!is_untyped(operand) || known_axes(operand).rank == 0)
            continue;
        const char *shape = sizes_text(c, known_axes(operand)),
                   *at = strstr(outcome.failure, shape);
        if (at)
            outcome.failure = scratch_text("%.*s%s%s", (int)(at - outcome.failure), outcome.failure,
                                           axes_text(c, operand), at + strlen(shape));
    }
    return outcome;
}

/* Where an operand has an axis that is not known, that axis may stretch a size of 1. */
static const AbstractValue *with_stretching(Checker *c, const AbstractValue *result, int sure) {
    Shape tail = known_axes(result);
    for (int axis = 0; axis < tail.rank && axis + sure < tail.rank; axis++)
        if (tail.dim[axis] == 1 || is_open(tail.dim[axis]))
            tail = shape_with(tail, axis, OPEN);
    return abstract_tail(c, tail);
}

EvalOutcome eval_broadcast_tails(Checker *c, const AbstractEval *eval) {
    int sure = MAX_RANK, most = 0;
    for (size_t i = 0; i < eval->count; i++) {
        const AbstractValue *operand = eval->operands[i];
        if (is_non_number(operand))
            return (EvalOutcome){0};
        int count = known_axes(operand).rank;
        sure = is_untyped(operand) && count < sure ? count : sure;
        most = count > most ? count : most;
    }
    if (sure == MAX_RANK || most == 0)
        return (EvalOutcome){0};
    EvalOutcome outcome = eval_on_tails(c, eval, 0);
    if (outcome.result)
        outcome.result = with_stretching(c, outcome.result, sure);
    return with_tails_marked(c, eval, outcome);
}

EvalOutcome eval_product_tail(Checker *c, const AbstractEval *eval) {
    int rank = rank_of(eval->operands[1]);
    if (!is_untyped(eval->operands[0]) || (rank != 1 && rank != 2))
        return (EvalOutcome){0};
    return with_tails_marked(c, eval, eval_on_tails(c, eval, 1));
}

EvalOutcome eval_along_tail(Checker *c, const AbstractEval *eval, const AbstractValue *axis) {
    Dim written;
    const AbstractValue *x = eval->operands[0];
    if (!is_unranked_tensor(x) || !known_count(axis, &written) || written >= 0 ||
        written < -known_axes(x).rank)
        return (EvalOutcome){0};
    for (size_t i = 1; i < eval->count; i++)
        if (eval->operands[i] && is_absent(eval->operands[i]->known))
            return (EvalOutcome){0};
    return (EvalOutcome){.result = eval_on_tails(c, eval, 0).result};
}
