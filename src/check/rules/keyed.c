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

static Symbol *key_symbol(Checker *c, const Fact *key) {
    Dim whole;
    if (key->value.kind != KIND_STR && !known_count(key, &whole))
        return NULL;
    return symbol_for(c, str_chars(dict_key(key->value)));
}

static const Fact *keys_listed(Checker *c, const Use *use) {
    const Fact *owner = contents_of(c, use->args[0]);
    if (!c->is_deep)
        return NULL;
    if (is_unjudged(owner) || !owner->parts.items || owner->parts.rest)
        return new_list(c, OPEN, fact_any(FACT_STR));
    size_t count = (size_t)owner->parts.length;
    const Fact **keys = NEW_ARRAY(c, const Fact *, count);
    for (size_t i = 0; i < count; i++)
        keys[i] = fact_str(c, owner->parts.keys[i]->text);
    spend(c, count);
    return container_of(c, fact_items(c, FACT_LIST, keys, count));
}

static const Fact *fields_listed(Checker *c, const Use *use) {
    return c->is_deep ? keys_listed(c, use) : fact_any(FACT_LIST);
}

static const Fact *field_named(Checker *c, const Use *use) {
    const Fact *record = use->args[0];
    const Symbol *name = key_symbol(c, use->args[1]);
    if (record->kind != FACT_RECORD)
        return NULL;
    if (!name)
        return join_items(c, &contents_of(c, record)->parts);
    const Fact *found = find_field_of(c, record, name);
    return found ? found : refuse_field(c, use->at, record, name);
}

static const Fact *field_replaced(Checker *c, const Use *use) {
    Symbol *name = key_symbol(c, use->args[1]);
    if (use->args[0]->kind != FACT_RECORD || !name)
        return NULL;
    const Fact *contents = with_key(c, contents_of(c, use->args[0]), name, use->args[2]);
    return container_of(c, untagged(c, contents));
}

/* Whether the dict has the key. *item is what it holds there if it does. */
static Truth look_up(Checker *c, const Fact *dict, const Fact *key, const Fact **item) {
    const Parts *parts =
        &(dict->kind == FACT_DICT ? contents_of(c, dict) : fact_any(FACT_DICT))->parts;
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

const Fact *dict_item(Checker *c, const Node *at, const Fact *dict, const Fact *key) {
    const Fact *item;
    if (look_up(c, dict, key, &item) != NO || is_yet_to_fill(c, contents_of(c, dict)->parts.length))
        return item;
    return fault(c, at, "the dict has no key %s", quoted(key_symbol(c, key)->text));
}

/* The contents of a dict whose keys are not known, and which may also hold the item. */
static const Fact *with_unknown_keys(Checker *c, const Parts *dict, const Fact *item) {
    return fact_uniform(c, FACT_DICT, OPEN, join(c, join_items(c, dict), item));
}

void dict_store(Checker *c, const Fact *dict, const Fact *key, const Fact *item) {
    const Fact *old = contents_of(c, dict);
    Symbol *symbol = old->parts.items ? key_symbol(c, key) : NULL;
    set_contents(c, dict,
                 symbol ? with_key(c, old, symbol, item) : with_unknown_keys(c, &old->parts, item));
}

static const Fact *without_key(Checker *c, const Parts *dict, const Fact *key) {
    const Symbol *symbol = dict->items ? key_symbol(c, key) : NULL;
    if (!symbol)
        return with_unknown_keys(c, dict, NEVER);
    size_t length = (size_t)dict->length, count = 0;
    const Fact **items = NEW_ARRAY(c, const Fact *, length);
    Symbol **keys = NEW_ARRAY(c, Symbol *, length);
    spend(c, length / 8);
    for (size_t i = 0; i < length; i++) {
        if (dict->keys[i] != symbol) {
            keys[count] = dict->keys[i];
            items[count++] = dict->items[i];
        }
    }
    Fact *rest = fact_items(c, FACT_DICT, items, count);
    rest->parts.keys = keys;
    return rest;
}

static const Fact *empty_dict(Checker *c, UNUSED const Use *use) {
    return c->is_deep ? container_of(c, fact_items(c, FACT_DICT, NULL, 0)) : NULL;
}

static const Fact *key_set(Checker *c, const Use *use) {
    if (use->args[0]->kind == FACT_DICT)
        dict_store(c, use->args[0], use->args[1], use->args[2]);
    else
        change_blindly(c, use);
    return NULL;
}

static const Fact *key_deleted(Checker *c, const Use *use) {
    const Fact *dict = use->args[0];
    if (dict->kind == FACT_DICT)
        set_contents(c, dict, without_key(c, &contents_of(c, dict)->parts, use->args[1]));
    else
        change_blindly(c, use);
    return NULL;
}

static const Fact *key_tested(Checker *c, const Use *use) {
    const Fact *item;
    Truth truth = c->is_deep ? look_up(c, use->args[0], use->args[1], &item) : MAYBE;
    return fact_of_truth(truth);
}

static const Fact *item_required(Checker *c, const Use *use) {
    return dict_item(c, use->at, use->args[0], use->args[1]);
}

static const Fact *item_or_default(Checker *c, const Use *use) {
    const Fact *item;
    return look_up(c, use->args[0], use->args[1], &item) == YES ? item
                                                                : join(c, item, use->args[2]);
}

static const Fact *item_if_any(Checker *c, const Use *use) {
    const Fact *dict = use->args[0], *item;
    if (!c->is_deep)
        return fact_opt_or_res(c, "Opt", dict->kind == FACT_DICT ? dict->parts.rest : UNKNOWN);
    Truth truth = look_up(c, dict, use->args[1], &item);
    if (truth == NO)
        return fact_case(c, symbol_for(c, chars_of("None")), NULL);
    return fact_case(c, truth == YES ? symbol_for(c, chars_of("Some")) : NULL, item);
}

const Rule keyed_rules[] = {
    {"columns", fields_listed},     {"dict_keys", keys_listed}, {"field", field_named},
    {"with_field", field_replaced}, {"dict_new", empty_dict},   {"dict_set", key_set},
    {"dict_del", key_deleted},      {"dict_has", key_tested},   {"dict_must", item_required},
    {"dict_or", item_or_default},   {"dict_get", item_if_any},  {0},
};
