/* The builtins on records and dicts. */
#include "check/rules/keyed.h"

#include "base/text/unicode.h"
#include "check/domain/diagnostic.h"
#include "check/domain/join.h"
#include "check/domain/share.h"
#include "check/rules/lists.h"
#include "check/rules/rules.h"
#include "check/types/types.h"
#include "check/walk/record.h"

static Symbol *key_symbol(Checker *c, const AbstractValue *key) {
    Dim whole;
    if (key->known.kind != KIND_STR && !known_count(key, &whole))
        return NULL;
    return symbol_for(c, str_chars(dict_key(key->known)));
}

static const AbstractValue *keys_listed(Checker *c, const Use *use) {
    const AbstractValue *owner = contents_of(c, use->args[0]);
    if (!c->is_deep)
        return NULL;
    if (is_unjudged(owner) || !owner->parts.items || owner->parts.rest)
        return new_list(c, OPEN, abstract_any(ABSTRACT_STR));
    size_t count = (size_t)owner->parts.length;
    const AbstractValue **keys = NEW_ARRAY(c, const AbstractValue *, count);
    for (size_t i = 0; i < count; i++)
        keys[i] = abstract_str(c, owner->parts.keys[i]->text);
    spend(c, count);
    return container_of(c, abstract_items(c, ABSTRACT_LIST, keys, count));
}

static const AbstractValue *fields_listed(Checker *c, const Use *use) {
    return c->is_deep ? keys_listed(c, use) : abstract_any(ABSTRACT_LIST);
}

static const AbstractValue *field_named(Checker *c, const Use *use) {
    const AbstractValue *record = use->args[0];
    const Symbol *name = key_symbol(c, use->args[1]);
    if (record->kind != ABSTRACT_RECORD)
        return NULL;
    if (!name)
        return join_items(c, &contents_of(c, record)->parts);
    const AbstractValue *found = find_field_of(c, record, name);
    return found ? found : refuse_field(c, use->at, record, name);
}

static const AbstractValue *field_replaced(Checker *c, const Use *use) {
    Symbol *name = key_symbol(c, use->args[1]);
    if (use->args[0]->kind != ABSTRACT_RECORD || !name)
        return NULL;
    const AbstractValue *contents = with_key(c, contents_of(c, use->args[0]), name, use->args[2]);
    return container_of(c, untagged(c, contents));
}

/* Whether the dict has the key. *item is what it holds there if it does. */
static Truth look_up(Checker *c, const AbstractValue *dict, const AbstractValue *key,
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
    if (look_up(c, dict, key, &item) != NO || is_yet_to_fill(c, contents_of(c, dict)->parts.length))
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

static const AbstractValue *without_key(Checker *c, const Parts *dict, const AbstractValue *key) {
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

static const AbstractValue *empty_dict(Checker *c, UNUSED const Use *use) {
    return c->is_deep ? container_of(c, abstract_items(c, ABSTRACT_DICT, NULL, 0)) : NULL;
}

static const AbstractValue *key_set(Checker *c, const Use *use) {
    if (use->args[0]->kind == ABSTRACT_DICT)
        dict_store(c, use->args[0], use->args[1], use->args[2]);
    else
        change_blindly(c, use);
    return NULL;
}

static const AbstractValue *key_deleted(Checker *c, const Use *use) {
    const AbstractValue *dict = use->args[0];
    if (dict->kind == ABSTRACT_DICT)
        set_contents(c, dict, without_key(c, &contents_of(c, dict)->parts, use->args[1]));
    else
        change_blindly(c, use);
    return NULL;
}

static const AbstractValue *key_tested(Checker *c, const Use *use) {
    const AbstractValue *item;
    Truth truth = c->is_deep ? look_up(c, use->args[0], use->args[1], &item) : MAYBE;
    return abstract_of_truth(truth);
}

static const AbstractValue *item_required(Checker *c, const Use *use) {
    return dict_item(c, use->at, use->args[0], use->args[1]);
}

static const AbstractValue *item_or_default(Checker *c, const Use *use) {
    const AbstractValue *item;
    return look_up(c, use->args[0], use->args[1], &item) == YES ? item
                                                                : join(c, item, use->args[2]);
}

static const AbstractValue *item_if_any(Checker *c, const Use *use) {
    const AbstractValue *dict = use->args[0], *item;
    if (!c->is_deep)
        return abstract_opt_or_res(c, "Opt",
                                   dict->kind == ABSTRACT_DICT ? dict->parts.rest : UNKNOWN);
    Truth truth = look_up(c, dict, use->args[1], &item);
    if (truth == NO)
        return abstract_case(c, symbol_for(c, chars_of("None")), NULL);
    return abstract_case(c, truth == YES ? symbol_for(c, chars_of("Some")) : NULL, item);
}

const Rule keyed_rules[] = {
    {"columns", fields_listed},     {"dict_keys", keys_listed}, {"field", field_named},
    {"with_field", field_replaced}, {"dict_new", empty_dict},   {"dict_set", key_set},
    {"dict_del", key_deleted},      {"dict_has", key_tested},   {"dict_must", item_required},
    {"dict_or", item_or_default},   {"dict_get", item_if_any},  {0},
};
