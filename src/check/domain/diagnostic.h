/* diagnostic.h: raising errors and warnings. The analysis decides the severity of each.
 *
 * One node gets one diagnostic, however often it is walked. */
#ifndef TWILL_CHECK_DOMAIN_DIAGNOSTIC_H
#define TWILL_CHECK_DOMAIN_DIAGNOSTIC_H

#include "check/domain/checker.h"
#include "check/domain/message.h"

/* An operation that must fail. Gives NEVER. */
const AbstractValue *runtime_error(Checker *c, const Node *at, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* A branch that reads from an empty list or dict usually runs only after other code has filled
 * the container, so it gets no diagnostic. */
static inline bool is_yet_to_fill(const Checker *c, Dim length) {
    return length == 0 && c->flow.paths_waiting > 0;
}

/* A broken contract. `culprit` is the key that tells apart several at one place. */
void type_error(Checker *c, const Node *at, const void *culprit, const char *format, ...)
    PRINTF_LIKE(4, 5);

/* The same for a shape annotation, which the run tests too. */
void shape_error(Checker *c, const Node *at, const void *culprit, const char *format, ...)
    PRINTF_LIKE(4, 5);

/* Whether either has raised an error, and not a mere warning, for that culprit. */
static inline bool was_refused(const Checker *c, const void *culprit) {
    return lookup_get(&c->log.broken_contracts, culprit) != NULL;
}

/* Something that works, but is probably not what was meant. */
void warning(Checker *c, const Node *at, const char *format, ...) PRINTF_LIKE(3, 4);

/* Adds to the diagnostic just raised. The span may have no source. */
void add_note(Checker *c, Span at, const char *format, ...) PRINTF_LIKE(3, 4);

/* Notes where a tensor got its shape. `written` is its expression or NULL, and `role` names the
 * tensor if that expression is not short. */
void add_origin(Checker *c, const AbstractValue *value, const Node *written, const char *role);

/* Notes which file the value depends on, if it does on any. */
void add_source(Checker *c, const AbstractValue *value);

/* Whether there are so many by now that a further one is not worth a costly hint. */
bool has_many_diagnostics(const Checker *c);

static inline bool is_in_checked_file(const Checker *c, Span span) {
    return span.source == &c->module->source;
}

/* The node's place or, for a node of std, the place of the program's call that leads to it. */
Span place_in_own_code(const Checker *c, const Node *node);

/* Takes back the diagnostics raised since c->log.all was `kept`. */
void withdraw_diagnostics(Checker *c, struct Raised *kept);

/* Each once, in the order of the checked file. */
Diagnostic *sorted_diagnostics(Checker *c);

#endif
