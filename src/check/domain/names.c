#include "check/domain/names.h"

#include "base/text/suggest.h"
#include "check/domain/diagnostic.h"
#include "check/domain/share.h"
#include "vm/machine.h"

/* Each use of a name may search all the scopes around it. */
Env *env_new(Checker *c, Env *parent, EnvKind kind) {
    enum { MAX_SCOPES_DEEP = 2000 };
    Env *env = NEW(c, Env);
    env->depth = parent ? parent->depth + 1 : 0;
    if (env->depth > MAX_SCOPES_DEEP)
        give_up();
    env->parent = parent;
    env->kind = kind;
    env->born = c->steps;
    return env;
}

/* In an aliased module, the name of one of twill 1.7's builtins means the builtin. */
static bool stops_search(const Env *env, const Symbol *symbol) {
    return env->kind == ENV_MODULE && symbol->predefined && !symbol->is_added;
}

Slot *find_slot(const Env *env, const Symbol *symbol) {
    for (; env; env = env->parent) {
        Slot *slot = own_slot(env, symbol);
        if (slot || stops_search(env, symbol))
            return slot;
    }
    return NULL;
}

/* The base pass. A block's own statements do not see the names that it has promised. */
static Slot *find_visible_slot(const Checker *c, const Symbol *symbol, bool *is_outer) {
    *is_outer = false;
    for (const Env *env = c->env; env; env = env->parent) {
        Slot *slot = own_slot(env, symbol);
        if (slot && (!slot->is_promised || *is_outer || env == c->global))
            return slot;
        *is_outer |= env->kind == ENV_FUNCTION;
    }
    return NULL;
}

static const AbstractValue *peek_in_base_pass(Checker *c, const Symbol *symbol) {
    bool is_outer;
    Slot *slot = find_visible_slot(c, symbol, &is_outer);
    if (!slot && symbol->predefined) {
        bool may_be_hidden = symbol->is_added && c->has_unread_plain_import;
        return may_be_hidden || symbol->is_reassigned ? UNKNOWN : symbol->predefined;
    }
    if (!slot)
        return symbol->owner ? UNKNOWN : NULL;
    slot->cell.is_captured |= is_outer && !slot->is_promised;
    bool may_differ_at_a_call = slot->cell.born < c->definition_began || is_pressed(c);
    if (symbol->is_assigned_from_afar || (symbol->is_reassigned && may_differ_at_a_call))
        return UNKNOWN;
    return slot->cell.value;
}

const AbstractValue *peek_variable(Checker *c, const Name *name) {
    const Symbol *symbol = variable_symbol(c, c->script, name);
    if (!c->is_deep)
        return peek_in_base_pass(c, symbol);
    const Slot *slot = find_slot(c->env, symbol);
    if (slot)
        return slot->is_volatile ? UNKNOWN : slot->cell.value;
    return symbol->predefined && symbol->is_assigned_blindly ? UNKNOWN : symbol->predefined;
}

bool is_alias(Checker *c, const Name *name) {
    const Slot *slot = find_slot(c->env, variable_symbol(c, c->script, name));
    return slot && slot->is_alias;
}

bool may_be_imported(const Checker *c, const Symbol *symbol) {
    if (c->is_deep)
        return false;
    bool may_be_variant = symbol->text.bytes[0] >= 'A' && symbol->text.bytes[0] <= 'Z';
    return c->has_plain_import ||
           (c->has_alias && may_be_variant && name_is(c->module->tree.mode, "systems"));
}

static const char *likely_name(Checker *c, Chars written) {
    enum { MAX_OFFERS = 2000 };
    if (has_many_diagnostics(c))
        return "";
    Suggestion suggestion = suggestion_for(written);
    size_t offers = 0;
    for (const Env *env = c->env; env; env = env->parent)
        for (const Slot *slot = env->latest; slot && offers++ < MAX_OFFERS; slot = slot->next)
            if (!slot->symbol->is_private && !chars_equal(slot->symbol->text, written))
                suggestion_offer(&suggestion, slot->symbol->text);
    const Table *builtins = c->machine->builtins;
    for (const Entry *entry = NULL; (entry = table_next(builtins, entry));)
        suggestion_offer(&suggestion, str_chars(entry->key));
    return suggestion_text(&suggestion);
}

static const Node *later_declaration(const Checker *c, const Node *name) {
    for (const Node *node = c->script->module->tree.statements; node; node = node->next)
        if (node->kind == NODE_LET && node->assign.target->name == name->name)
            return node->assign.target;
    return NULL;
}

static const AbstractValue *refuse_name(Checker *c, const Node *name) {
    const Symbol *symbol = symbol_of(c, name->name);
    const Node *later = c->is_deep && !has_many_diagnostics(c) ? later_declaration(c, name) : NULL;
    DType dtype;
    if (later) {
        const AbstractValue *result =
            runtime_error(c, name, "%s is used before its `let` has run", symbol->text.bytes);
        add_note(c, span_of(c, later), "it is declared at");
        return result;
    }
    if (dtype_from_name(symbol->text.bytes, symbol->text.length, &dtype))
        return runtime_error(
            c, name,
            "%s is a dtype, not a value: it can end the arguments of zeros and its "
            "like, or stand in .to(...)",
            symbol->text.bytes);
    return runtime_error(c, name, "nothing is named %s%s", symbol->text.bytes,
                         likely_name(c, symbol->text));
}

const AbstractValue *read_variable(Checker *c, const Node *name) {
    const AbstractValue *value = peek_variable(c, name->name);
    if (!value)
        return may_be_imported(c, symbol_of(c, name->name)) ? UNKNOWN : refuse_name(c, name);
    remember(c, name, value);
    return value;
}

const AbstractValue *as_stored(Checker *c, const AbstractValue *value) {
    if (c->is_deep)
        return value;
    if (value->kind != ABSTRACT_LIST || !value->parts.items || value->parts.may_have_changed)
        return abstract_vague(c, value);
    AbstractValue *list = abstract_copy(c, value);
    list->parts.may_have_changed = true;
    return list;
}

/* A variable is as old as its scope, so that a path on which it is not yet bound is joined too. */
static Slot *slot_new(Checker *c, Env *env, Symbol *symbol, const AbstractValue *value) {
    Slot *slot = NEW(c, Slot);
    *slot =
        (Slot){.cell = {.value = value, .born = env->born}, .symbol = symbol, .next = env->latest};
    env->latest = slot;
    if (++env->count > FEW_VARIABLES)
        for (Slot *each = slot; each && env->slots.count < env->count; each = each->next)
            lookup_set(&env->slots, &c->arena, each->symbol, each);
    if (env->is_exposed) {
        slot->is_volatile = symbol->is_assigned_blindly;
        slot->cell.is_shared = symbol->is_read_blindly;
        if (slot->cell.is_shared)
            share(c, value);
    }
    return slot;
}

static void store(Checker *c, Slot *slot, const AbstractValue *value) {
    slot->is_promised = slot->is_alias = false;
    cell_write(c, &slot->cell, value);
}

Slot *declare_in(Checker *c, Env *env, Symbol *symbol, const AbstractValue *value) {
    value = as_stored(c, value);
    if (symbol->published && env->kind >= ENV_MODULE)
        declare_in(c, env, symbol->published, value);
    Slot *slot = own_slot(env, symbol);
    if (!slot)
        return slot_new(c, env, symbol, value);
    store(c, slot, value);
    return slot;
}

Slot *declare_variable(Checker *c, const Node *named, const AbstractValue *value) {
    remember(c, named, value);
    return declare_in(c, c->env, variable_symbol(c, c->script, named->name), value);
}

/* A builtin's name can be assigned to without a `let`. */
static Slot *slot_of_builtin(Checker *c, Symbol *symbol) {
    Env *env = c->env;
    while (env->parent && !stops_search(env, symbol))
        env = env->parent;
    return slot_new(c, env, symbol, symbol->predefined);
}

void assign_variable(Checker *c, const Node *name, const AbstractValue *value) {
    Symbol *symbol = variable_symbol(c, c->script, name->name);
    bool is_outer = false;
    Slot *slot = c->is_deep ? find_slot(c->env, symbol) : find_visible_slot(c, symbol, &is_outer);
    remember(c, name, value);
    if (!slot && c->is_deep && symbol->predefined)
        slot = slot_of_builtin(c, symbol);
    if (slot && !is_outer)
        store(c, slot, as_stored(c, value));
    if (!slot && c->is_deep)
        runtime_error(c, name, "cannot assign to %s, which no `let` has declared%s",
                      symbol->text.bytes, likely_name(c, symbol->text));
}

static void promise(Checker *c, Env *env, Symbol *symbol) {
    if (!own_slot(env, symbol))
        slot_new(c, env, symbol, UNKNOWN)->is_promised = true;
}

/* Each is a name, or a node with one. */
static void promise_each(Checker *c, Env *env, Script *script, const Node *list) {
    for (; list; list = list->next)
        promise(c, env, symbol_in(c, script, list->name));
}

void promise_declarations(Checker *c, Env *env, Script *script, const Node *statements) {
    for (const Node *node = statements; node; node = node->next) {
        const Node *target = node->kind == NODE_LET ? node->assign.target : NULL;
        if (target)
            promise_each(c, env, script, target->kind == NODE_TUPLE ? target->items : target);
        else if (node->kind == NODE_ENUM)
            promise_each(c, env, script, node->declaration.members);
        else if (is_function_declaration(node) || (node->kind == NODE_IMPORT && node->name))
            promise(c, env, symbol_in(c, script, node->name));
    }
}
