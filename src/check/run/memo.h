/* memo.h: memoisation of calls of std. A model has many layers and leaves of one shape, and a loop
 * is walked several times, so most such calls repeat an earlier one.
 *
 * A call is remembered if it has changed nothing that is older than itself, has reported nothing,
 * and gives no container. It then depends on the contents of its arguments alone, as long as no
 * module of std has changed its own state. */
#ifndef TWILL_CHECK_RUN_MEMO_H
#define TWILL_CHECK_RUN_MEMO_H

#include "check/walk/closure.h"

typedef const AbstractValue *BodyFn(Checker *c, Invocation *call);

/* The result of an earlier call like this one, or NULL. */
const AbstractValue *recall(Checker *c, const Invocation *call);

/* Walks the call, and remembers it if it can. */
const AbstractValue *walk_and_remember(Checker *c, Invocation *call, BodyFn *body);

#endif
