/* abstract_eval.h: abstract evaluation, which runs the run time's own code on stand-ins for the
 * operands.
 *
 * A tensor whose elements are unknown stands in as a hollow array, on which an operation runs only
 * its shape rule. So the result and the error message are the ones that the run would give.
 *
 * An open size stands in as a number larger than any other in sight. If that fails,
 * it is tried as each known size and as 1, since rules ask only that sizes be equal,
 * be 1, or be large enough. The operation must fail if every choice does. Otherwise
 * the result is the join over the choices that fix the fewest sizes, with the large
 * numbers varied, which leaves open whatever depends on them. Equal formulas share a stand-in, and
 * a size of the result that is linear in the stand-ins gets its formula by interpolation. */
#ifndef TWILL_CHECK_WALK_ABSTRACT_EVAL_H
#define TWILL_CHECK_WALK_ABSTRACT_EVAL_H

#include "check/domain/checker.h"

/* It may fail. The result is a temporary. */
typedef Value AbstractEvalFn(const Value *operands, void *data);

typedef struct {
    AbstractEvalFn *run;
    void *data;

    /* Outcomes are memoised, so these two must tell all that `run` reads from `data`. */
    const void *operation;
    uint32_t variant;

    const AbstractValue *const *operands; /* NULL stands in as ABSENT */
    size_t count;

    /* This one stands in as hollow even if it is known, so that nothing large is computed. If the
     * result then turns out small, and all else is known, it is computed after all. */
    const AbstractValue *const *subject;

    bool lists_are_vectors; /* a list of numbers may stand in as a vector */
    bool fixes_no_size;     /* the rule asks more of sizes than the choices can satisfy */
    const Node *at;         /* for a warning that it fails for all but the smallest data; or NULL */
} AbstractEval;

/* A result, a failure, or neither if the outcome depends on something that is not known. */
typedef struct {
    const AbstractValue *result; /* its containers are bare contents */
    const char *failure;         /* a temporary */
    bool has_fixed_size;         /* the result needs some open size to be a particular number */
} EvalOutcome;

/* relation.c: also allows for how formulas relate, as n and n - 1 do. */
EvalOutcome abstract_eval(Checker *c, const AbstractEval *eval);

/* This takes any two different formulas as unrelated. */
EvalOutcome eval_on_stand_ins(Checker *c, const AbstractEval *eval);

/* A number that stood in for a size. */
typedef struct {
    Dim number, size;
} StandIn;

/* The message with each of those numbers replaced by its size, as a temporary. */
const char *with_sizes_restored(const Checker *c, const char *message, const StandIn *stand_ins,
                                size_t count);

/* Adds to an evaluated tensor what the run time does not track: its origin, and that its dtype is
 * unknown if an operand's is. */
AbstractValue *derived_tensor(Checker *c, const Node *at, const AbstractValue *tensor,
                              const AbstractValue *const *operands, size_t count);

#endif
