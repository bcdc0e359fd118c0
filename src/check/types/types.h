/* types.h: named types as facts, for the base pass. */
#ifndef TWILL_CHECK_TYPES_TYPES_H
#define TWILL_CHECK_TYPES_TYPES_H

#include "check/domain/checker.h"

/* The type parameters that an annotation can see. */
typedef struct {
    const Node *names;
    const AbstractValue *const *arguments; /* NULL if they are unknown */
    bool is_rigid; /* each stands for itself, as in a generic function's definition */
} TypeScope;

/* What an annotation of the checked file says. A name that means nothing says nothing, and a
 * shape variable is open. */
const AbstractValue *declared_type(Checker *c, const Node *annotation, TypeScope scope);

/* One size of a shape annotation, and the whole of one with at most MAX_RANK. A name is open. */
Dim size_written(const Node *size);
AbstractValue *shape_written(Checker *c, const Script *script, const Node *shape);

/* Whether a lone name is one of the types that need no declaration. */
bool is_predefined_type(const Name *name);

/* The struct or `type` of that name in the checked file, or NULL. */
const Declaration *own_record_type(const Checker *c, const Symbol *name);

/* Whether the value may stand where the type is declared. */
bool fits(Checker *c, const AbstractValue *type, const AbstractValue *value);

/* A value of a struct or an enum. The arguments may be NULL. */
AbstractValue *abstract_nominal(Checker *c, const Declaration *type,
                                const AbstractValue *const *arguments);

/* Opt[T] or Res[T, Str]. */
const AbstractValue *abstract_opt_or_res(Checker *c, const char *name,
                                         const AbstractValue *payload);

/* Room for the arguments of a generic type, each unknown so far. NULL if it has no parameters. */
const AbstractValue **unknown_type_arguments(Checker *c, const Declaration *type);

/* Fills in those that are still unknown from a value that stands at the annotation. */
void infer_type_arguments(Checker *c, const Declaration *type, const AbstractValue **arguments,
                          const Node *annotation, const AbstractValue *value);

const AbstractValue *type_argument(const AbstractValue *nominal, size_t index);

/* The field of that name in a struct or a `type`, or NULL. */
static inline const Node *member_named(const Declaration *type, const Symbol *name) {
    return lookup_get(&type->fields, name);
}

/* The type of a field or a payload, with the value's type arguments put in. */
const AbstractValue *member_type(Checker *c, const AbstractValue *nominal, const Node *member);
const AbstractValue *payload_type(Checker *c, const Symbol *variant, const AbstractValue *subject);

bool is_opt_or_res(const AbstractValue *value);

/* Whether the base pass knows nothing of its type. Units alone are no type. */
static inline bool is_untyped(const AbstractValue *value) {
    return is_unjudged(value) || is_unranked_tensor(value);
}

/* The deep pass knows a case by its name, and the base pass by its enum. */
static inline bool has_known_case(const AbstractValue *value) {
    return value->kind == ABSTRACT_CASE && !value->parts.type && value->parts.variant;
}

#endif
