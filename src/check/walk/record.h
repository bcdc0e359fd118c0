/* record.h: the fields of records and structs. */
#ifndef TWILL_CHECK_WALK_RECORD_H
#define TWILL_CHECK_WALK_RECORD_H

#include "check/domain/checker.h"

/* The base pass knows a struct by its declaration. In the deep pass that only says how to convert
 * what is stored, and this gives NULL. */
static inline const Declaration *declared_fields(const Checker *c, const AbstractValue *record) {
    return c->is_deep ? NULL : record->parts.type;
}

/* What the record holds there, or NULL if it has no such field. */
const AbstractValue *find_field_of(Checker *c, const AbstractValue *record, const Symbol *name);
const AbstractValue *refuse_field(Checker *c, const Node *at, const AbstractValue *record,
                                  const Symbol *name);

/* The Strs of those that are known, as a temporary. */
List *field_names(Checker *c, const AbstractValue *record);

/* The contents of a record or dict, which can change because nothing else has seen them yet. */
typedef struct {
    AbstractValue *contents;
    const AbstractValue **items;
    Symbol **keys;
} Draft;

/* A copy with room for so many more keys. */
Draft draft_of(Checker *c, const AbstractValue *contents, size_t room);
void draft_set(Checker *c, const Draft *draft, Symbol *key, const AbstractValue *item);

/* Contents like these, with one more key or with that key's item replaced. */
const AbstractValue *with_key(Checker *c, const AbstractValue *contents, Symbol *key,
                              const AbstractValue *item);

/* The same contents with no struct's tag, as a copy of a record has them. */
const AbstractValue *untagged(Checker *c, const AbstractValue *contents);

/* What comes before the dot. NULL if that only qualifies a case, as in Opt.None. */
const AbstractValue *walk_owner(Checker *c, const Node *field);
const AbstractValue *qualified_case_of(Checker *c, const Node *field);

/* A value on its way into a field of a struct. The deep pass converts it, unless the type is NULL,
 * and the base pass holds it to the declaration. `written` is its expression, or NULL. */
const AbstractValue *converted_for(Checker *c, const Declaration *type, const Node *field,
                                   const AbstractValue *value);
void require_declared(Checker *c, const Node *field, const AbstractValue *record,
                      const Node *written, const AbstractValue *value);

#endif
