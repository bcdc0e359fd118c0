/* The builtins on records and dicts. */
#include "check/domain/keyed.h"
#include "check/domain/join.h"
#include "check/domain/sequence.h"
#include "check/rules/rules.h"
#include "check/walk/record.h"

const AbstractValue *keys_rule(Checker *c, const BuiltinUse *use) {
    const AbstractValue *owner = contents_of(c, use->args[0]);
    Dim limit = INT64_MAX;
    bool is_limit_known = use->count < 2 || !use->args[1] || known_count(use->args[1], &limit);
    if (may_be_anything(owner) || !owner->parts.items || owner->parts.rest || !is_limit_known ||
        limit < 0)
        return new_list(c, OPEN, abstract_any(ABSTRACT_STR));
    size_t count = (size_t)(owner->parts.length < limit ? owner->parts.length : limit);
    const AbstractValue **keys = NEW_ARRAY(c, const AbstractValue *, count);
    for (size_t i = 0; i < count; i++)
        keys[i] = abstract_str(c, owner->parts.keys[i]->text);
    spend(c, count);
    return container_of(c, abstract_items(c, ABSTRACT_LIST, keys, count));
}

const AbstractValue *field_rule(Checker *c, const BuiltinUse *use) {
    if (use->args[0]->kind != ABSTRACT_RECORD)
        return NULL;
    return field_by_name(c, use->at, use->args[0], use->args[1]);
}

const AbstractValue *has_field_rule(Checker *c, const BuiltinUse *use) {
    const Symbol *name = key_symbol(c, use->args[1]);
    if (use->args[0]->kind != ABSTRACT_RECORD || !name)
        return NULL;
    const Parts *record = &contents_of(c, use->args[0])->parts;
    if (position_of_key(record, name) != OPEN)
        return abstract_bool(true);
    return record->rest ? NULL : abstract_bool(false);
}

const AbstractValue *with_field_rule(Checker *c, const BuiltinUse *use) {
    Symbol *name = key_symbol(c, use->args[1]);
    if (use->args[0]->kind != ABSTRACT_RECORD || !name)
        return NULL;
    const AbstractValue *contents = with_key(c, contents_of(c, use->args[0]), name, use->args[2]);
    return container_of(c, untagged(c, contents));
}

const AbstractValue *dict_new_rule(Checker *c, UNUSED const BuiltinUse *use) {
    return container_of(c, abstract_items(c, ABSTRACT_DICT, NULL, 0));
}

const AbstractValue *dict_set_rule(Checker *c, const BuiltinUse *use) {
    if (use->args[0]->kind == ABSTRACT_DICT)
        dict_store(c, use->args[0], use->args[1], use->args[2]);
    else
        change_unknown_container(c, use);
    return NULL;
}

const AbstractValue *dict_del_rule(Checker *c, const BuiltinUse *use) {
    const AbstractValue *dict = use->args[0];
    if (dict->kind == ABSTRACT_DICT)
        set_contents(c, dict, without_key(c, &contents_of(c, dict)->parts, use->args[1]));
    else
        change_unknown_container(c, use);
    return NULL;
}

const AbstractValue *dict_has_rule(Checker *c, const BuiltinUse *use) {
    const AbstractValue *item;
    return abstract_of_truth(dict_look_up(c, use->args[0], use->args[1], &item));
}

const AbstractValue *dict_must_rule(Checker *c, const BuiltinUse *use) {
    return dict_item(c, use->at, use->args[0], use->args[1]);
}

const AbstractValue *dict_or_rule(Checker *c, const BuiltinUse *use) {
    const AbstractValue *item;
    return dict_look_up(c, use->args[0], use->args[1], &item) == YES ? item
                                                                     : join(c, item, use->args[2]);
}

const AbstractValue *dict_get_rule(Checker *c, const BuiltinUse *use) {
    const AbstractValue *item;
    Truth has_key = dict_look_up(c, use->args[0], use->args[1], &item);
    return c->analysis->optional(c, OPT_TYPE, has_key, item);
}
