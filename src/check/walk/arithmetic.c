#include "check/walk/arithmetic.h"

#include "check/domain/number.h"

static Dim formula_of_result(Checker *c, Operator op, Dim a, Dim b) {
    switch (op) {
    case OPERATOR_ADD:
        return size_sum(c, a, b);
    case OPERATOR_SUBTRACT:
        return size_difference(c, a, b);
    case OPERATOR_MULTIPLY:
        return size_product(c, a, b);
    case OPERATOR_DIVIDE:
    case OPERATOR_QUOTIENT:
        return size_is_at_least(c, b, 1) && size_is_whole(c, a) ? size_quotient(c, a, b) : OPEN;
    default:
        return OPEN;
    }
}

/* A product, or a sum of two unknown counts, could grow without bound in a loop. */
static bool gives_count(Checker *c, Operator op, const AbstractValue *a, const AbstractValue *b) {
    if (!is_count(a) || !is_count(b))
        return false;
    if (op == OPERATOR_ADD)
        return !is_absent(a->known) || !is_absent(b->known);
    return (op == OPERATOR_QUOTIENT || op == OPERATOR_REMAINDER) &&
           size_is_at_least(c, formula_of(c, b), 1);
}

/* A join forgets a share, so no loop can make one grow. */
static bool gives_share(Operator op, const AbstractValue *a, const AbstractValue *b) {
    if (!is_share(a) || !is_share(b))
        return false;
    if (op == OPERATOR_DIVIDE)
        return !is_absent(b->known) && value_element(b->known) >= 1;
    return op == OPERATOR_MULTIPLY && (!is_count(a) || !is_count(b));
}

const AbstractValue *with_arithmetic(Checker *c, Operator op, const AbstractValue *a,
                                     const AbstractValue *b, const AbstractValue *result) {
    if (!is_plain_number(result) || !is_absent(result->known))
        return result;
    Dim x = formula_of(c, a), y = formula_of(c, b), formula = formula_of_result(c, op, x, y);
    /* A number that may be NaN does not cancel. */
    if (size_is_whole(c, formula) && !(size_is_whole(c, x) && size_is_whole(c, y)))
        formula = OPEN;
    AbstractValue like = *result;
    like.tensor.is_count = gives_count(c, op, a, b);
    like.tensor.is_share = gives_share(op, a, b);
    return formula == OPEN && !like.tensor.is_count && !like.tensor.is_share
               ? result
               : number_with_formula(c, &like, formula);
}

/* Whether a + margin <= b in every run. */
static bool is_lower(Checker *c, const AbstractValue *a, const AbstractValue *b, int64_t margin) {
    Dim x = formula_of(c, a), y = formula_of(c, b);
    int64_t number;
    if (is_count(b) && size_is_integer(c, x, &number) && number + margin <= 0)
        return true;
    return size_is_whole(c, x) && size_is_at_least(c, size_difference(c, y, x), margin);
}

Truth order_of_formulas(Checker *c, Operator op, const AbstractValue *a, const AbstractValue *b) {
    bool is_reversed = op == OPERATOR_GREATER || op == OPERATOR_GREATER_EQUAL;
    bool is_strict = op == OPERATOR_LESS || op == OPERATOR_GREATER;
    const AbstractValue *low = is_reversed ? b : a, *high = is_reversed ? a : b;
    if (is_lower(c, low, high, is_strict))
        return YES;
    return is_lower(c, high, low, !is_strict) ? NO : MAYBE;
}

Truth equality_of_formulas(Checker *c, const AbstractValue *a, const AbstractValue *b) {
    Dim x = formula_of(c, a), y = formula_of(c, b);
    if (!size_is_whole(c, x) || !size_is_whole(c, y))
        return MAYBE;
    return x == y ? YES : sizes_differ(c, x, y) ? NO : MAYBE;
}
