/* walk.h: evaluates the nodes of a tree on facts. Each function gives the node's value. */
#ifndef TWILL_CHECK_WALK_WALK_H
#define TWILL_CHECK_WALK_WALK_H

#include "check/domain/checker.h"
#include "vm/operator.h"

typedef const AbstractValue *WalkFn(Checker *c, const Node *node);

/* walk.c */

WalkFn walk;

/* Binds a name, or takes the value apart for a tuple of them. */
void declare_names(Checker *c, const Node *target, const AbstractValue *value);

/* control.c */

WalkFn walk_if, walk_logical, walk_while, walk_for, walk_loop_jump, walk_return, walk_try;

/* What a condition makes of the value. */
Truth truth_of(Checker *c, const AbstractValue *value);

/* match.c, and coverage.c for the base pass */

WalkFn walk_match;
void check_coverage(Checker *c, const Node *match);

/* operator.c */

WalkFn walk_unary, walk_binary;

/* `at` is a binary expression or an assignment such as `+=`. */
const AbstractValue *apply_operator(Checker *c, const Node *at, const AbstractValue *a,
                                    const AbstractValue *b);

/* equality.c: the operator ==. */
Truth equality_of(Checker *c, const AbstractValue *a, const AbstractValue *b);

/* call_site.c */

WalkFn walk_call;

/* index.c */

WalkFn walk_index, walk_index_assignment;

/* record.c and record_literal.c */

WalkFn walk_field, walk_field_assignment, walk_record;

/* top_level.c */

WalkFn walk_import, walk_enum, walk_struct;

/* Walks the checked file in the present pass, and its `main` if a run would call that. */
void walk_program(Checker *c);

/* session.c: puts the data of a session's variables in place of what was inferred of them. */
void adopt_session(Checker *c);

#endif
