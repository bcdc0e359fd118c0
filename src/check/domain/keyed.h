/* keyed.h: the contents of records and dicts. */
#ifndef TWILL_CHECK_DOMAIN_KEYED_H
#define TWILL_CHECK_DOMAIN_KEYED_H

#include "check/domain/checker.h"

/* Contents under construction, which may be changed because nothing else has seen them yet. */
typedef struct {
    AbstractValue *contents;
    const AbstractValue **items;
    Symbol **keys;
} KeyedDraft;

/* A copy with room for so many more keys. */
KeyedDraft draft_of(Checker *c, const AbstractValue *contents, size_t room);
void draft_set(Checker *c, const KeyedDraft *draft, Symbol *key, const AbstractValue *item);

/* Contents like these, with one more key or with that key's item replaced. */
const AbstractValue *with_key(Checker *c, const AbstractValue *contents, Symbol *key,
                              const AbstractValue *item);

/* The same contents with no struct's tag, as a copy of a record has them. */
const AbstractValue *untagged(Checker *c, const AbstractValue *contents);

/* NULL if the record has no such field. */
const AbstractValue *field_in(const Parts *record, const Symbol *name);

/* What stays true of a record's contents whatever is done to the record: the fields to which no
 * file assigns. */
const AbstractValue *without_assigned_fields(Checker *c, const AbstractValue *record);

/* NULL unless the key is known. */
Symbol *key_symbol(Checker *c, const AbstractValue *key);

/* Whether the dict has the key. *item is what it holds there if it does. */
Truth dict_look_up(Checker *c, const AbstractValue *dict, const AbstractValue *key,
                   const AbstractValue **item);

/* Raises a diagnostic if the key must be missing. */
const AbstractValue *dict_item(Checker *c, const Node *at, const AbstractValue *dict,
                               const AbstractValue *key);

void dict_store(Checker *c, const AbstractValue *dict, const AbstractValue *key,
                const AbstractValue *item);

/* The contents after the key is deleted. */
const AbstractValue *without_key(Checker *c, const Parts *dict, const AbstractValue *key);

#endif
