/* arithmetic.h: the operators on plain numbers that have formulas (domain/number.h). */
#ifndef TWILL_CHECK_WALK_ARITHMETIC_H
#define TWILL_CHECK_WALK_ARITHMETIC_H

#include "check/domain/checker.h"
#include "vm/operator.h"

/* `result` is what is known of `a op b` from the types alone. Gives it with its formula. */
const AbstractValue *with_arithmetic(Checker *c, Operator op, const AbstractValue *a,
                                     const AbstractValue *b, const AbstractValue *result);

/* For any of the comparisons but == and !=. */
Truth order_of_formulas(Checker *c, Operator op, const AbstractValue *a, const AbstractValue *b);

Truth equality_of_formulas(Checker *c, const AbstractValue *a, const AbstractValue *b);

#endif
