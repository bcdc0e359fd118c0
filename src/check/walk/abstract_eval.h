/* abstract_eval.h: runs the run time's own code on stand-ins for the operands.
 *
 * The checker has no shape rules of its own. A tensor whose elements are unknown
 * stands in as a hollow array, on which an operation runs only its shape rule. So
 * the result and the complaint are the ones that the run would give.
 *
 * An open size stands in as a number larger than any other in sight. If that fails,
 * it is tried as each known size and as 1, since rules ask only that sizes be equal,
 * be 1, or be large enough. The operation must fail if every choice does. Otherwise
 * the result is the join over the choices that fix the fewest sizes, with the large
 * numbers varied, which leaves open whatever depends on them. */
#ifndef TWILL_CHECK_WALK_ABSTRACT_EVAL_H
#define TWILL_CHECK_WALK_ABSTRACT_EVAL_H

#include "check/domain/checker.h"

/* It may fail. The result is a temporary. */
typedef Value AbstractEvalFn(const Value *operands, void *data);

typedef struct {
    AbstractEvalFn *run;
    void *data;
    const AbstractValue *const *operands; /* NULL stands in as ABSENT */
    size_t count;

    /* This one stands in as hollow even if it is known, so that nothing large is computed. If the
     * result then turns out small, and all else is known, the deep pass computes it. */
    const AbstractValue *const *subject;

    bool lists_are_vectors; /* a list of numbers may stand in as a vector */
    bool fixes_no_size;     /* the rule asks more of sizes than the choices can satisfy */
} AbstractEval;

/* A result, a failure, or neither if the outcome depends on something that is not known. */
typedef struct {
    const AbstractValue *result; /* its containers have no cells yet */
    const char *failure;         /* a temporary */
} Outcome;

Outcome abstract_eval(Checker *c, const AbstractEval *eval);

/* Gives a rehearsal's tensor what the run time does not keep: an origin, and doubt of its dtype if
 * an operand's is in doubt. */
AbstractValue *derived_tensor(Checker *c, const Node *at, const AbstractValue *tensor,
                              const AbstractValue *const *operands, size_t count);

#endif
