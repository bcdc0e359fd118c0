#include "check/walk/record.h"

#include "base/text/suggest.h"
#include "check/domain/diagnostic.h"
#include "check/domain/names.h"
#include "check/domain/share.h"
#include "check/types/contract.h"
#include "check/walk/walk.h"

const AbstractValue *find_field_of(Checker *c, const AbstractValue *record, const Symbol *name) {
    const Declaration *type = declared_fields(c, record);
    const Node *member = type ? member_named(type, name) : NULL;
    if (type && (type->node->kind == NODE_STRUCT || !name->is_assigned_field))
        return member ? member_type(c, record, member) : NULL;
    if (!c->is_deep && name->is_assigned_field)
        return UNKNOWN;
    const Parts *parts = &contents_of(c, record)->parts;
    Dim position = position_of_key(parts, name);
    return position == OPEN ? parts->rest : parts->items[position];
}

const AbstractValue *refuse_field(Checker *c, const Node *at, const AbstractValue *record,
                                  const Symbol *name) {
    enum { FIELDS_SHOWN = 8 };
    const Declaration *type = declared_fields(c, record);
    const List *names = has_many_diagnostics(c) ? list_new(0) : field_names(c, record);
    Suggestion suggestion = suggestion_for(name->text);
    Text *shown = text_new();
    for (size_t i = 0; i < names->count; i++) {
        suggestion_offer(&suggestion, str_chars(names->items[i].str));
        text_printf(shown, "%s%s", i ? ", " : "", str_c(names->items[i].str));
    }
    bool is_module =
        at->kind == NODE_FIELD && at->operand->kind == NODE_NAME && is_alias(c, at->operand->name);
    const char *subject = type ? type->name->text.bytes : "this record";
    runtime_error(c, at, "%s has no %s %s%s", is_module ? "this module" : subject,
                  is_module ? "member" : "field", name->text.bytes, suggestion_text(&suggestion));
    if (names->count > 0 && names->count <= FIELDS_SHOWN)
        add_note(c, (Span){0}, "it has %s", shown->bytes);
    return NEVER;
}

List *field_names(Checker *c, const AbstractValue *record) {
    const Declaration *type = record->parts.cell ? NULL : record->parts.type;
    const Parts *parts = &contents_of(c, record)->parts;
    List *names = list_new(0);
    for (const Node *member = type ? type->node->declaration.members : NULL; member;
         member = member->next)
        list_push(names, str_value(str_new(member->name->text)));
    for (Dim i = 0; i < parts->length; i++)
        list_push(names, str_value(str_new(parts->keys[i]->text)));
    return names;
}

Draft draft_of(Checker *c, const AbstractValue *contents, size_t room) {
    size_t length = (size_t)contents->parts.length;
    spend(c, length / 8);
    Draft draft = {.contents = abstract_copy(c, contents),
                   .items = NEW_ARRAY(c, const AbstractValue *, length + room),
                   .keys = NEW_ARRAY(c, Symbol *, length + room)};
    for (size_t i = 0; i < length; i++) {
        draft.items[i] = contents->parts.items[i];
        draft.keys[i] = contents->parts.keys[i];
    }
    return draft;
}

void draft_set(Checker *c, const Draft *draft, Symbol *key, const AbstractValue *item) {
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
        share(c, draft->contents);
        share(c, item);
        *draft->contents = *abstract_any(draft->contents->kind);
    }
}

const AbstractValue *with_key(Checker *c, const AbstractValue *contents, Symbol *key,
                              const AbstractValue *item) {
    Dim position = position_of_key(&contents->parts, key);
    if (position == OPEN) {
        Draft draft = draft_of(c, contents, 1);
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

/* Reading */

static const AbstractValue *read_field(Checker *c, const Node *field, const AbstractValue *owner);

const AbstractValue *walk_owner(Checker *c, const Node *field) {
    const Node *owner = field->operand;
    const Symbol *name = symbol_of(c, field->name);
    bool is_case = c->is_deep ? name->latest_case != NULL : name->owner != NULL;
    if (owner->kind == NODE_NAME && is_case) {
        const AbstractValue *bound = peek_variable(c, owner->name);
        const Symbol *qualifier = symbol_of(c, owner->name);
        if (!bound || (qualifier->is_added && bound == qualifier->predefined))
            return NULL;
    }
    if (owner->kind != NODE_FIELD || !is_case || !c->is_deep)
        return walk(c, owner);

    /* As in m.Color.Red */
    const AbstractValue *module = walk_owner(c, owner);
    if (module && module->kind == ABSTRACT_RECORD &&
        !find_field_of(c, module, symbol_of(c, owner->name)))
        return NULL;
    return module ? read_field(c, owner, module) : qualified_case_of(c, owner);
}

const AbstractValue *qualified_case_of(Checker *c, const Node *field) {
    return c->is_deep ? symbol_of(c, field->name)->latest_case : UNKNOWN;
}

/* twill 1.7 lets a tensor or a function have fields, on paper. */
static bool may_have_fields(const Checker *c, const AbstractValue *owner) {
    bool is_let_off =
        owner->kind == ABSTRACT_FUNCTION || (owner->kind == ABSTRACT_TENSOR && !is_i64(owner));
    return is_unjudged(owner) || (!c->is_deep && is_let_off);
}

static const AbstractValue *refuse_owner(Checker *c, const Node *field,
                                         const AbstractValue *owner) {
    const Symbol *name = symbol_of(c, field->name);
    bool is_function = name->predefined && name->predefined->kind == ABSTRACT_FUNCTION;
    return runtime_error(c, field, "only a record has a field %s, and this is %s%s",
                         name->text.bytes, abstract_text(c, owner),
                         is_function ? scratch_text("; %s(...) is a function", name->text.bytes)
                                     : "");
}

static const AbstractValue *read_field(Checker *c, const Node *field, const AbstractValue *owner) {
    const Symbol *name = symbol_of(c, field->name);
    if (may_have_fields(c, owner))
        return is_never(owner) ? NEVER : UNKNOWN;
    if (owner->kind != ABSTRACT_RECORD)
        return refuse_owner(c, field, owner);
    const AbstractValue *found = find_field_of(c, owner, name);
    if (!found)
        return refuse_field(c, field, owner, name);
    remember(c, field, found);
    return found;
}

const AbstractValue *walk_field(Checker *c, const Node *node) {
    const AbstractValue *owner = walk_owner(c, node);
    return owner ? read_field(c, node, owner) : qualified_case_of(c, node);
}

/* Writing */

const AbstractValue *converted_for(Checker *c, const Declaration *type, const Node *field,
                                   const AbstractValue *value) {
    const Node *member = type ? member_named(type, symbol_of(c, field->name)) : NULL;
    return member ? convert_abstract(c, field, conversion_for(member->pair.type, ON_FIELD), value)
                  : value;
}

void require_declared(Checker *c, const Node *field, const AbstractValue *record,
                      const Node *written, const AbstractValue *value) {
    const Symbol *name = symbol_of(c, field->name);
    const AbstractValue *type = find_field_of(c, record, name);
    Contract contract = contract_here(c, ON_FIELD, field, field->name);
    contract.written = written;
    if (type)
        require_fit(c, &contract, type, value);
    else
        refuse_field(c, field, record, name);
}

static void write_field(Checker *c, const Node *field, const AbstractValue *owner,
                        const AbstractValue *value) {
    if (owner->kind == ABSTRACT_RECORD) {
        const AbstractValue *contents = contents_of(c, owner);
        value = converted_for(c, contents->parts.type, field, value);
        set_contents(c, owner, with_key(c, contents, symbol_of(c, field->name), value));
    } else if (is_unjudged(owner)) {
        share(c, value);
        write_blindly(c, ABSTRACT_RECORD);
    } else {
        refuse_owner(c, field, owner);
    }
}

const AbstractValue *walk_field_assignment(Checker *c, const Node *node) {
    const Node *field = node->assign.target;
    bool is_update = node->op != TOKEN_ASSIGN;
    const AbstractValue *value = is_update ? NULL : walk(c, node->assign.value);
    const AbstractValue *owner = walk(c, field->operand);
    if (is_update) {
        const AbstractValue *old = read_field(c, field, owner);
        value = apply_operator(c, node, old, walk(c, node->assign.value));
    }
    const Declaration *type = owner->kind == ABSTRACT_RECORD ? declared_fields(c, owner) : NULL;
    if (c->is_deep)
        write_field(c, field, owner, value);
    else if (type && type->node->kind == NODE_STRUCT)
        require_declared(c, field, owner, is_update ? NULL : node->assign.value, value);
    remember(c, field, value);
    return abstract_any(ABSTRACT_UNIT);
}
