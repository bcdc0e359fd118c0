/* call.h: what a call needs in either analysis. */
#ifndef TWILL_CHECK_WALK_CALL_H
#define TWILL_CHECK_WALK_CALL_H

#include "check/domain/analysis.h"
#include "vm/signature.h"

/* Calls any value, and refuses one that is no function. */
CallFn call_abstract;

/* Matches the arguments with the parameters, by the run time's rule. Gives one value for each
 * parameter, NULL if it is omitted, and then one for each further argument. If they do not match,
 * it raises a diagnostic and gives NULL. */
const AbstractValue **arrange(Checker *c, const Signature *signature, const CallRequest *request,
                              const char *name);

/* The expression that gave this argument, or NULL. */
const Node *written_as(const CallRequest *request, const AbstractValue *argument);

/* The one argument of a case's constructor. NULL, after a diagnostic, if there is not just one. */
const AbstractValue *payload_of(Checker *c, const Callee *constructor, const CallRequest *request);

#endif
