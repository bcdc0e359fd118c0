#include "check/walk/record.h"

#include "base/text/suggest.h"
#include "check/domain/diagnostic.h"
#include "check/domain/env.h"
#include "check/domain/join.h"
#include "check/domain/keyed.h"
#include "check/walk/walk.h"

static bool is_of_module(Checker *c, const Node *at) {
    if (at->kind != NODE_FIELD || at->operand->kind != NODE_NAME)
        return false;
    const EnvSlot *slot = find_slot(c->env, symbol_of(c, at->operand->name));
    return slot && slot->is_alias;
}

const AbstractValue *refuse_field(Checker *c, const Node *at, const AbstractValue *record,
                                  const Symbol *name) {
    enum { FIELDS_SHOWN = 8 };
    const Declaration *type = record->parts.type;
    const List *names = has_many_diagnostics(c) ? list_new(0) : field_names(c, record);
    Suggestion suggestion = suggestion_for(name->text);
    Text *shown = text_new();
    for (size_t i = 0; i < names->count; i++) {
        suggestion_offer(&suggestion, str_chars(names->items[i].str));
        text_printf(shown, "%s%s", i ? ", " : "", str_c(names->items[i].str));
    }
    bool is_module = is_of_module(c, at);
    const char *subject = type ? type->name->text.bytes : "this record";
    runtime_error(c, at, "%s has no %s %s%s", is_module ? "this module" : subject,
                  is_module ? "member" : "field", name->text.bytes, suggestion_text(&suggestion));
    if (names->count > 0 && names->count <= FIELDS_SHOWN)
        add_note(c, (Span){0}, "it has %s", shown->bytes);
    add_source(c, record);
    return NEVER;
}

List *field_names(Checker *c, const AbstractValue *record) {
    const Declaration *type = record->parts.type;
    const Parts *parts = &(record->parts.cell ? contents_of(c, record) : record)->parts;
    List *names = list_new(0);
    for (const Node *member = type ? type->node->declaration.members : NULL; member;
         member = member->next)
        list_push(names, str_value(str_new(member->name->text)));
    for (Dim i = 0; i < parts->length; i++)
        list_push(names, str_value(str_new(parts->keys[i]->text)));
    return names;
}

/* Reading */

static const AbstractValue *read_field(Checker *c, const Node *field, const AbstractValue *owner);

const AbstractValue *walk_owner(Checker *c, const Node *field) {
    const Node *owner = field->operand;
    const Symbol *name = symbol_of(c, field->name);
    if (!name->owner || !c->analysis->variant(c, name))
        return walk(c, owner);
    if (owner->kind == NODE_NAME) {
        const Symbol *qualifier = symbol_of(c, owner->name);
        const AbstractValue *bound = c->analysis->lookup(c, qualifier);
        if (!bound || (bound == qualifier->builtin && bound->kind == ABSTRACT_FUNCTION))
            return NULL;
    }
    if (owner->kind != NODE_FIELD)
        return walk(c, owner);

    /* As in m.Color.Red */
    const Symbol *member = symbol_of(c, owner->name);
    const AbstractValue *module = walk_owner(c, owner);
    if (module && module->kind == ABSTRACT_RECORD && !find_field_of(c, module, member))
        return NULL;
    return module ? read_field(c, owner, module) : c->analysis->variant(c, member);
}

static const AbstractValue *refuse_owner(Checker *c, const Node *field,
                                         const AbstractValue *owner) {
    const Symbol *name = symbol_of(c, field->name);
    bool is_function = name->builtin && name->builtin->kind == ABSTRACT_FUNCTION;
    return runtime_error(c, field, "only a record has a field %s, and this is %s%s",
                         name->text.bytes, abstract_text(c, owner),
                         is_function ? scratch_text("; %s(...) is a function", name->text.bytes)
                                     : "");
}

static const AbstractValue *read_field(Checker *c, const Node *field, const AbstractValue *owner) {
    const Symbol *name = symbol_of(c, field->name);
    if (may_be_anything(owner))
        return is_never(owner) ? NEVER : UNKNOWN;
    if (owner->kind != ABSTRACT_RECORD)
        return refuse_owner(c, field, owner);
    const AbstractValue *found = find_field_of(c, owner, name);
    if (!found)
        return refuse_field(c, field, owner, name);
    record_for_editor(c, field, found);
    return found;
}

const AbstractValue *walk_field(Checker *c, const Node *node) {
    const AbstractValue *owner = walk_owner(c, node);
    return owner ? read_field(c, node, owner) : c->analysis->variant(c, symbol_of(c, node->name));
}

/* Writing */

const AbstractValue *walk_field_assignment(Checker *c, const Node *node, FieldWriteFn *write) {
    const Node *field = node->assign.target;
    bool is_update = node->op != TOKEN_ASSIGN;
    const AbstractValue *value = is_update ? NULL : walk(c, node->assign.value);
    const AbstractValue *owner = walk(c, field->operand);
    if (is_update) {
        const AbstractValue *old = read_field(c, field, owner);
        value = apply_operator(c, node, old, walk(c, node->assign.value));
    }
    if (owner->kind == ABSTRACT_RECORD) {
        write(c, node, owner, value);
    } else if (may_be_anything(owner)) {
        escape(c, value);
        write_any(c, abstract_any(ABSTRACT_RECORD));
    } else {
        refuse_owner(c, field, owner);
    }
    record_for_editor(c, field, value);
    return abstract_any(ABSTRACT_UNIT);
}

const AbstractValue *field_by_name(Checker *c, const Node *at, const AbstractValue *record,
                                   const AbstractValue *name) {
    if (!may_be_anything(name) && name->kind != ABSTRACT_STR)
        return runtime_error(c, at, "the name of a field must be a Str, but is %s",
                             abstract_text(c, name));
    const Symbol *symbol = key_symbol(c, name);
    if (!symbol)
        return join_items(c, &contents_of(c, record)->parts);
    const AbstractValue *found = field_in(&contents_of(c, record)->parts, symbol);
    return found ? found : refuse_field(c, at, record, symbol);
}

/* Literals */

const AbstractValue *walk_spread(Checker *c, const Node *literal, RecordCopyFn *copy) {
    const Node *spread = literal->record.spread;
    if (!spread)
        return abstract_items(c, ABSTRACT_RECORD, NULL, 0);
    const AbstractValue *from = walk(c, spread);
    if (from->kind == ABSTRACT_RECORD)
        return copy(c, from);
    if (!may_be_anything(from))
        runtime_error(c, spread, "what follows `...` must be a record, but is %s",
                      abstract_text(c, from));
    return abstract_any(ABSTRACT_RECORD);
}
