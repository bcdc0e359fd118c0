/* Variables in the abstract interpretation, by the run time's rules: see vm/scope.h. */
#include "check/domain/diagnostic.h"
#include "check/domain/number.h"
#include "check/run/interpretation.h"

const AbstractValue *value_of_builtin(Checker *c, const Symbol *name) {
    if (name->builtin)
        return name->builtin;
    const EnvSlot *variant = name->is_builtin ? own_slot(interpretation(c)->prelude, name) : NULL;
    return variant ? variant->cell.value : NULL;
}

const AbstractValue *value_of_name(Checker *c, const Symbol *name) {
    const EnvSlot *slot = find_slot(c->env, name);
    if (slot)
        return slot->is_volatile ? UNKNOWN : slot->cell.value;
    if (name->is_builtin && lookup_get(&interpretation(c)->escapes.names_assigned, name))
        return UNKNOWN;
    return value_of_builtin(c, name);
}

static const Node *later_declaration(const Checker *c, const Node *name) {
    for (const Node *node = c->script->module->tree.statements; node; node = node->next)
        if (node->kind == NODE_LET && node->assign.target->name == name->name)
            return node->assign.target;
    return NULL;
}

/* The variable keeps the names, so that its next reading is seen to be the same. */
static const AbstractValue *named_in_place(Checker *c, const Node *name,
                                           const AbstractValue *value) {
    const AbstractValue *named = with_named_sizes(c, value, name);
    if (named != value)
        cell_write(c, &find_slot(c->env, symbol_of(c, name->name))->cell, named);
    return named;
}

const AbstractValue *interpret_name(Checker *c, const Node *node) {
    const Symbol *name = symbol_of(c, node->name);
    const AbstractValue *value = value_of_name(c, name);
    if (value && value->kind == ABSTRACT_TENSOR && is_absent(value->known))
        value = with_learnt_sizes(c, named_in_place(c, node, value));
    if (value) {
        record_for_editor(c, node, value);
        return value;
    }
    const Node *later = has_many_diagnostics(c) ? NULL : later_declaration(c, node);
    if (!later)
        return runtime_error(c, node, "%s", unbound_name_text(c, name));
    runtime_error(c, node, "%s is used before its `let` has run", name->text.bytes);
    add_note(c, span_of(c, later), "it is declared at");
    return NEVER;
}

EnvSlot *bind_in(Checker *c, Env *env, Symbol *name, const AbstractValue *value) {
    EnvSlot *slot = own_slot(env, name);
    if (slot) {
        slot_store(c, slot, value);
        return slot;
    }
    slot = slot_new(c, env, name, value);
    if (env->has_escaped)
        expose_variable(c, slot);
    return slot;
}

static Env *file_around(Env *env) {
    while (env->kind != ENV_FILE)
        env = env->parent;
    return env;
}

/* Assigning to a builtin's name that nothing has bound binds it at the file's top level. The
 * variable starts with the builtin, which it still holds on the paths that do not assign. */
static EnvSlot *bind_builtin(Checker *c, Symbol *name) {
    return bind_in(c, file_around(c->env), name, value_of_builtin(c, name));
}

void assign_variable(Checker *c, const Node *name, const AbstractValue *value) {
    Symbol *symbol = symbol_of(c, name->name);
    EnvSlot *slot = find_slot(c->env, symbol);
    record_for_editor(c, name, value);
    if (!slot && symbol->is_builtin)
        slot = bind_builtin(c, symbol);
    /* Calls of std are memoised, and its modules shared, on the ground that none does this. */
    if (slot && c->activation->function && c->script->module->source.is_std &&
        own_slot(file_around(c->env), symbol) == slot)
        give_up();
    if (slot)
        slot_store(c, slot, value);
    else
        runtime_error(c, name, "cannot assign to %s, which no `let` has declared%s",
                      symbol->text.bytes, likely_name(c, symbol->text));
}
