/* closure.h: entering a function that is written in twill. */
#ifndef TWILL_CHECK_WALK_CLOSURE_H
#define TWILL_CHECK_WALK_CLOSURE_H

#include "check/walk/call.h"
#include "check/walk/contract.h"

/* One call of a closure. */
typedef struct Invocation {
    Callee *callee;
    const AbstractValue **arguments; /* NULL for one that is omitted */
    size_t count;
    Lookup sizes;   /* what the shape variables are bound to */
    const Node *at; /* NULL if there is no call, and the function is checked at its definition */
} Invocation;

/* Over the present environment. */
const AbstractValue *closure_here(Checker *c, const Node *node);

/* Fills in the invocation, with its arguments held to their annotations. Returns false, after a
 * diagnostic, if they do not match the parameters. */
bool pass_arguments(Checker *c, Invocation *call, Callee *callee, const CallRequest *request);

/* What a parameter holds, given this value. `written` is its expression or NULL. */
const AbstractValue *admit_argument(Checker *c, Invocation *call, const Node *param,
                                    const AbstractValue *value, const Node *at,
                                    const Node *written);

/* Enters the activation, which leave_activation() ends. */
void enter_function(Checker *c, Activation *activation, const Invocation *call);

/* Binds the parameters, walking any defaults, and then walks the body. */
const AbstractValue *walk_function_body(Checker *c, Invocation *call);

/* The contract of the result's annotation, placed at the last expression of the body. */
Contract result_contract(Invocation *call);

/* The innermost activation of that function, or NULL. */
const Activation *running_call(const Checker *c, const Node *function);

#endif
