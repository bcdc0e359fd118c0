/* hint.h: the small change that would make two tensors fit. */
#ifndef TWILL_CHECK_WALK_HINT_H
#define TWILL_CHECK_WALK_HINT_H

#include "check/walk/abstract_eval.h"

/* Adds a note to the diagnostic just raised if some change works. The failed operation, which has
 * two operands, is evaluated again with each change. */
void add_hint(Checker *c, const AbstractEval *failed, bool is_product);

#endif
