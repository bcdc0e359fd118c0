/* types.h: named types as abstract values, and how the type check holds a value to one. */
#ifndef TWILL_CHECK_TYPES_TYPES_H
#define TWILL_CHECK_TYPES_TYPES_H

#include "check/walk/contract.h"

/* The type parameters that an annotation can see. */
typedef struct {
    const Node *names;
    const AbstractValue *const *arguments; /* NULL if they are unknown */
    bool is_rigid; /* each stands for itself, as in a generic function's definition */
} TypeScope;

/* What an annotation of the checked file says. A name that means nothing says nothing, and a
 * shape variable is open. */
const AbstractValue *declared_type(Checker *c, const Node *annotation, TypeScope scope);

/* Whether a lone name is one of the types that need no declaration. */
bool is_predefined_type(const Name *name);

/* Whether the value may stand where the type is declared. */
bool fits(Checker *c, const AbstractValue *type, const AbstractValue *value);

/* A value of a struct or an enum. The arguments may be NULL. */
AbstractValue *abstract_nominal(Checker *c, const Declaration *type,
                                const AbstractValue *const *arguments);

/* Opt[T] or Res[T, Str]. */
const AbstractValue *optional_type(Checker *c, OptionalType which, Truth has_payload,
                                   const AbstractValue *payload);

/* Room for the arguments of a generic type, each unknown so far. NULL if it has no parameters. */
const AbstractValue **unknown_type_arguments(Checker *c, const Declaration *type);

/* Fills in those that are still unknown from a value that stands at the annotation. */
void infer_type_arguments(Checker *c, const Declaration *type, const AbstractValue **arguments,
                          const Node *annotation, const AbstractValue *value);

const AbstractValue *type_argument(const AbstractValue *nominal, size_t index);

/* The type of a field or a payload, with the value's type arguments put in. */
const AbstractValue *member_type(Checker *c, const AbstractValue *nominal, const Node *member);
const AbstractValue *payload_type(Checker *c, const Symbol *variant, const AbstractValue *subject);

bool is_opt_or_res(const AbstractValue *value);

/* admit.c */

/* For an annotation in the function that is being walked. */
TypeScope type_scope_here(const Checker *c);

/* Returns false after an error. */
bool require_fit(Checker *c, const Contract *contract, const AbstractValue *type,
                 const AbstractValue *value);

const AbstractValue *admit_by_type(Checker *c, const Contract *contract, const Node *annotation,
                                   const AbstractValue *value);

/* An `if` without an `else` may give unit, so it keeps no promise of another type. The node may be
 * NULL. */
static inline bool lacks_else(const Node *node) {
    return node && node->kind == NODE_IF && !node->branch.otherwise;
}

#endif
