/* type_check.h: the type check, which enforces a file's contracts.
 *
 * It takes every branch, visits every named function, and trusts annotations. It does not look
 * inside imports. It keeps no values in variables, only their types, so it knows a number, a Str or
 * a list's length only within the expression that makes it. All that it reports is an error.
 *
 *     walk.c      the table, the dispatch on nodes, and the top level
 *     names.c     variables and imports           control.c   branches, loops and jumps
 *     call.c      definitions and calls           record.c    records and structs
 *     heap.c      mutable values                  admit.c     annotations
 *     types.c     named types                     coverage.c  the arms of a `match`
 *     session.c   the variables of earlier entries */
#ifndef TWILL_CHECK_TYPES_TYPE_CHECK_H
#define TWILL_CHECK_TYPES_TYPE_CHECK_H

#include "check/domain/env.h"
#include "check/walk/walk.h"

typedef struct {
    Time definition_began;  /* of the innermost function being checked at its definition, or 0 */
    size_t captured_writes; /* so far, to variables that a closure has read */

    Lookup types; /* by annotation */

    Env *plainly_imported; /* the names that plain imports may bind */
    bool has_plain_import, has_alias, has_unread_plain_import;
    bool has_late_plain_import; /* one that follows a declaration of the checked file */
    bool may_rebind_builtins;   /* std/builtins is imported plainly */
} TypeCheck;

typedef struct {
    Activation activation;
    bool is_definition;               /* the function is being checked for any call at all */
    const AbstractValue *result_type; /* its declared named type, or NULL */
    const AbstractValue *returned;    /* the join of each `return` so far */
    bool has_returned_value;

    /* A guard is a condition that may exist to keep the present values from the code behind it. An
     * operation that fails behind one is not reported. See control.c. */
    bool is_in_call; /* this activation, or one around it, has a call's arguments */
    bool is_guarded, has_passed_jump;

    bool is_calling_builtin;
    bool is_called_back; /* a builtin, such as `map`, has made this call or one around it */
} TypeFrame;

static inline TypeCheck *type_check(const Checker *c) {
    return c->state;
}

static inline TypeFrame *type_frame(const Checker *c) {
    return (TypeFrame *)c->activation;
}

static inline bool is_behind_guard(const Checker *c) {
    return type_frame(c)->is_guarded || type_frame(c)->has_passed_jump;
}

/* Whether to settle for less detail, so that enough steps are left for the rest of the file. */
static inline bool is_past_deadline(const Checker *c) {
    return c->steps > c->deadline;
}

/* walk.c: the whole analysis. `checker` is a Checker whose program has been surveyed. */
ProtectedFn check_types;

/* names.c */

WalkFn check_name, check_import;
BindFn check_assignment;
const AbstractValue *type_of_name(Checker *c, const Symbol *name);
void declare_type_of(Checker *c, Symbol *name, const AbstractValue *value);

/* Prepares the checked file's top level for its declarations and plain imports. */
void begin_global_scope(Checker *c);

/* Lets a closure that is made here see the names that the blocks around it declare later. */
void declare_blocks_ahead(Checker *c);

/* session.c: at a session's new entry, forgets what running the earlier ones may have changed. */
void begin_entry_types(Checker *c);

/* control.c */

WalkFn check_if, check_logical, check_match, check_while, check_for, check_loop_jump, check_return,
    check_try;

/* coverage.c */
void check_coverage(Checker *c, const Node *match);

/* call.c */

WalkFn check_function;
CallFn check_call;

/* record.c */

WalkFn check_record;
const AbstractValue *type_of_field(Checker *c, const AbstractValue *record, const Symbol *name);
void check_field_write(Checker *c, const Node *assignment, const AbstractValue *record,
                       const AbstractValue *value);

/* heap.c */

/* What stays true of a value once a variable, a field or a result holds it. */
const AbstractValue *as_stored(Checker *c, const AbstractValue *value);

const AbstractValue *join_types(Checker *c, const AbstractValue *a, const AbstractValue *b,
                                int depth);

extern const HeapModel TYPE_HEAP;

#endif
