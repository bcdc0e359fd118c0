/* diagnostic.h: raising findings. The pass, and how sure it is of the path, decide what each
 * becomes.
 *
 * One node gets one finding, however often it is walked. */
#ifndef TWILL_CHECK_DOMAIN_DIAGNOSTIC_H
#define TWILL_CHECK_DOMAIN_DIAGNOSTIC_H

#include "check/domain/checker.h"

/* An operation that must fail. Gives NEVER. */
const AbstractValue *runtime_error(Checker *c, const Node *at, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* A branch that takes from a list or dict with nothing in it is, as a rule, one that runs only
 * once something else has filled it. That deserves no warning. */
static inline bool is_yet_to_fill(const Checker *c, Dim length) {
    return length == 0 && c->flow.paths_waiting > 0;
}

/* A broken contract, which the run would not notice. `culprit` tells apart several at one place. */
void type_error(Checker *c, const Node *at, const void *culprit, const char *format, ...)
    PRINTF_LIKE(4, 5);

/* Whether the base pass has found a breach with that culprit. */
static inline bool was_refused(const Checker *c, const void *culprit) {
    return lookup_get(&c->type_errors, culprit) != NULL;
}

/* Something that works, but is probably not what was meant. */
void warning(Checker *c, const Node *at, const char *format, ...) PRINTF_LIKE(3, 4);

/* These add to the finding just raised. The span may have no source. */
void add_note(Checker *c, Span at, const char *format, ...) PRINTF_LIKE(3, 4);

/* Says where a tensor got its shape. `written` is its expression or NULL, and `role` names it
 * where that is not short. */
void add_origin(Checker *c, const AbstractValue *value, const Node *written, const char *role);

/* Whether there are so many by now that a further one is not worth a costly hint. */
bool has_many_diagnostics(const Checker *c);

/* Where the program, and not std, is responsible for what this node does. */
Span place_in_own_code(const Checker *c, const Node *node);

/* Takes back the findings raised since c->complaints was `kept`. */
void withdraw_diagnostics(Checker *c, struct Raised *kept);

/* Each once, in the order of the checked file. */
Diagnostic *sorted_diagnostics(Checker *c);

#endif
