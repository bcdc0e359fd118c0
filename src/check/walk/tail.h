/* tail.h: abstract evaluation where a rank is unknown, on the last axes alone. */
#ifndef TWILL_CHECK_WALK_TAIL_H
#define TWILL_CHECK_WALK_TAIL_H

#include "check/walk/abstract_eval.h"

/* Each of these is inconclusive unless some operand's rank is unknown. The result's is too. */

/* For operands that all broadcast. */
EvalOutcome eval_broadcast_tails(Checker *c, const AbstractEval *eval);

/* For a product of anything with a known matrix or vector. */
EvalOutcome eval_product_tail(Checker *c, const AbstractEval *eval);

/* For an operation on one of the last axes of the first operand. It claims no failure. */
EvalOutcome eval_along_tail(Checker *c, const AbstractEval *eval, const AbstractValue *axis);

#endif
