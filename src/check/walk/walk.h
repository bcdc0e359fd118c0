/* walk.h: the part of the walk over the syntax tree that both analyses share.
 *
 * Each function evaluates a node on abstract values and gives the node's value. An analysis
 * dispatches to these, and to its own walkers for control flow, functions and declarations. */
#ifndef TWILL_CHECK_WALK_WALK_H
#define TWILL_CHECK_WALK_WALK_H

#include "check/domain/analysis.h"
#include "vm/operator.h"

/* walk.c */

/* Any expression or statement, by the analysis in progress. */
WalkFn walk;

/* Unit if the node is NULL. */
WalkFn walk_or_unit;

WalkFn walk_number, walk_tensor, walk_list, walk_let;

/* A block's statements, in the present environment. Gives the value of the last. */
WalkFn walk_statements;

/* A statement whose value nothing sees, and which so must not give an Err. */
void walk_dropped(Checker *c, const Node *statement);

/* Walks a node that a run may pass by with the value `otherwise`. */
const AbstractValue *walk_perhaps(Checker *c, const Node *node, const Node *cause,
                                  const AbstractValue *otherwise);

/* Stores a value in a variable, given the node that names it. */
typedef void BindFn(Checker *c, const Node *name, const AbstractValue *value);

/* In the present environment. */
BindFn declare_variable;

/* The same for a name, or for a tuple of names, which takes the value apart. */
BindFn declare_names;

/* For an assignment whose target is a name or a tuple. */
const AbstractValue *walk_name_assignment(Checker *c, const Node *node, BindFn *assign);

/* Makes the activation the innermost, and goes on in `env`. The caller has set the activation's
 * function, script and site. */
void enter_activation(Checker *c, Activation *activation, struct Env *env);
void leave_activation(Checker *c);

/* operator.c */

/* The binary operator is neither `and` nor `or`. */
WalkFn walk_unary, walk_binary;

/* `at` is a binary expression or an assignment such as `+=`. */
const AbstractValue *apply_operator(Checker *c, const Node *at, const AbstractValue *a,
                                    const AbstractValue *b);

/* The truth of the left side that makes a binary operator skip its right side: YES for `or`, NO
 * for `and`, and MAYBE for any other. */
Truth short_circuit_of(const Node *binary);

/* `and` or `or` after a tensor with an axis, which has been walked. */
const AbstractValue *walk_elementwise_logic(Checker *c, const Node *node,
                                            const AbstractValue *left);

/* Reports that `?` has something other than an Opt or a Res. Gives NEVER. */
const AbstractValue *refuse_try(Checker *c, const Node *node, const AbstractValue *value);

/* truth.c */

/* What a condition makes of the value. */
Truth truth_of(Checker *c, const AbstractValue *value);

/* The same where the value must be a condition, with a diagnostic if it cannot be. */
Truth truth_of_condition(Checker *c, const Node *at, const AbstractValue *value);

/* The operator ==. */
Truth equality_of(Checker *c, const AbstractValue *a, const AbstractValue *b);

/* call_site.c */

WalkFn walk_call;

#endif
