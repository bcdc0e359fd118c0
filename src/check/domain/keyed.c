#include "check/domain/keyed.h"

#include <math.h>

#include "base/text/unicode.h"
#include "check/domain/analysis.h"
#include "check/domain/diagnostic.h"
#include "check/domain/join.h"

KeyedDraft draft_of(Checker *c, const AbstractValue *contents, size_t room) {
    size_t length = (size_t)contents->parts.length;
    spend(c, length / 8);
    KeyedDraft draft = {.contents = abstract_copy(c, contents),
                        .items = NEW_ARRAY(c, const AbstractValue *, length + room),
                        .keys = NEW_ARRAY(c, Symbol *, length + room)};
    for (size_t i = 0; i < length; i++) {
        draft.items[i] = contents->parts.items[i];
        draft.keys[i] = contents->parts.keys[i];
    }
    return draft;
}

void draft_set(Checker *c, const KeyedDraft *draft, Symbol *key, const AbstractValue *item) {
    Parts *parts = &draft->contents->parts;
    parts->items = draft->items;
    parts->keys = draft->keys;
    Dim position = position_of_key(parts, key);
    if (position != OPEN) {
        draft->items[position] = item;
    } else if (parts->length < MAX_KNOWN_ITEMS) {
        draft->keys[parts->length] = key;
        draft->items[parts->length++] = item;
    } else {
        escape(c, draft->contents);
        escape(c, item);
        *draft->contents = *abstract_any(draft->contents->kind);
    }
}

const AbstractValue *with_key(Checker *c, const AbstractValue *contents, Symbol *key,
                              const AbstractValue *item) {
    Dim position = position_of_key(&contents->parts, key);
    if (position == OPEN) {
        KeyedDraft draft = draft_of(c, contents, 1);
        draft_set(c, &draft, key, item);
        return draft.contents;
    }
    size_t length = (size_t)contents->parts.length;
    spend(c, length / 8);
    const AbstractValue **items = NEW_ARRAY(c, const AbstractValue *, length);
    memcpy(items, contents->parts.items, length * sizeof(AbstractValue *));
    items[position] = item;
    AbstractValue *changed = abstract_copy(c, contents);
    changed->parts.items = items;
    return changed;
}

const AbstractValue *untagged(Checker *c, const AbstractValue *contents) {
    AbstractValue *copy = abstract_copy(c, contents);
    copy->parts.type = NULL;
    return copy;
}

/* Records */

const AbstractValue *field_in(const Parts *record, const Symbol *name) {
    Dim position = position_of_key(record, name);
    return position == OPEN ? record->rest : record->items[position];
}

const AbstractValue *without_assigned_fields(Checker *c, const AbstractValue *record) {
    AbstractValue *known = abstract_copy(c, record);
    const AbstractValue **items = NEW_ARRAY(c, const AbstractValue *, (size_t)record->parts.length);
    spend(c, (size_t)record->parts.length / 8);
    for (Dim i = 0; i < record->parts.length; i++)
        items[i] = record->parts.keys[i]->is_assigned_field ? UNKNOWN : record->parts.items[i];
    known->parts.items = record->parts.length ? items : record->parts.items;
    known->parts.rest = UNKNOWN;
    return known;
}

/* Dicts */

Symbol *key_symbol(Checker *c, const AbstractValue *key) {
    bool is_number = value_is_scalar(key->known) && !isnan(value_element(key->known));
    if (key->known.kind != KIND_STR && !is_number)
        return NULL;
    return symbol_for(c, str_chars(dict_key(key->known)));
}

Truth dict_look_up(Checker *c, const AbstractValue *dict, const AbstractValue *key,
                   const AbstractValue **item) {
    const Parts *parts =
        &(dict->kind == ABSTRACT_DICT ? contents_of(c, dict) : abstract_any(ABSTRACT_DICT))->parts;
    const Symbol *symbol = parts->items ? key_symbol(c, key) : NULL;
    if (!symbol) {
        *item = join_items(c, parts);
        return MAYBE;
    }
    Dim position = position_of_key(parts, symbol);
    spend(c, (size_t)parts->length / 16);
    *item = position == OPEN ? NEVER : parts->items[position];
    return position == OPEN ? NO : YES;
}

const AbstractValue *dict_item(Checker *c, const Node *at, const AbstractValue *dict,
                               const AbstractValue *key) {
    const AbstractValue *item;
    if (dict_look_up(c, dict, key, &item) != NO ||
        is_yet_to_fill(c, contents_of(c, dict)->parts.length))
        return item;
    return runtime_error(c, at, "the dict has no key %s", quoted(key_symbol(c, key)->text));
}

/* The contents of a dict whose keys are not known, and which may also hold the item. */
static const AbstractValue *with_unknown_keys(Checker *c, const Parts *dict,
                                              const AbstractValue *item) {
    return abstract_uniform(c, ABSTRACT_DICT, OPEN, join(c, join_items(c, dict), item));
}

void dict_store(Checker *c, const AbstractValue *dict, const AbstractValue *key,
                const AbstractValue *item) {
    const AbstractValue *old = contents_of(c, dict);
    Symbol *symbol = old->parts.items ? key_symbol(c, key) : NULL;
    set_contents(c, dict,
                 symbol ? with_key(c, old, symbol, item) : with_unknown_keys(c, &old->parts, item));
}

const AbstractValue *without_key(Checker *c, const Parts *dict, const AbstractValue *key) {
    const Symbol *symbol = dict->items ? key_symbol(c, key) : NULL;
    if (!symbol)
        return with_unknown_keys(c, dict, NEVER);
    size_t length = (size_t)dict->length, count = 0;
    const AbstractValue **items = NEW_ARRAY(c, const AbstractValue *, length);
    Symbol **keys = NEW_ARRAY(c, Symbol *, length);
    spend(c, length / 8);
    for (size_t i = 0; i < length; i++) {
        if (dict->keys[i] != symbol) {
            keys[count] = dict->keys[i];
            items[count++] = dict->items[i];
        }
    }
    AbstractValue *rest = abstract_items(c, ABSTRACT_DICT, items, count);
    rest->parts.keys = keys;
    return rest;
}
