/* Variables in the type check, and what imports may do to them. */
#include "check/domain/diagnostic.h"
#include "check/types/type_check.h"
#include "vm/std_modules.h"

/* Reading and writing */

/* A forward declaration is visible inside functions, which may be called after it has run. At the
 * top level it is visible as well, unless the name means a builtin until then. */
static EnvSlot *find_visible_slot(const Checker *c, const Symbol *symbol, bool *is_captured) {
    *is_captured = false;
    const Env *end = symbol->owner ? NULL : c->global->parent; /* the prelude has only variants */
    for (const Env *env = c->env; env != end; env = env->parent) {
        EnvSlot *slot = own_slot(env, symbol);
        if (slot &&
            (!slot->is_forward || *is_captured || (env == c->global && !symbol->is_builtin)))
            return slot;
        *is_captured |= env->kind == ENV_FUNCTION;
    }
    return NULL;
}

static bool may_be_imported(const Checker *c, const Symbol *symbol) {
    bool may_be_variant = symbol->text.bytes[0] >= 'A' && symbol->text.bytes[0] <= 'Z';
    return type_check(c)->has_plain_import ||
           (type_check(c)->has_alias && may_be_variant && is_systems_mode(&c->module->tree));
}

/* A dtype's name stays unbound, so that it can end the arguments of a call. */
static const AbstractValue *type_without_variable(const Checker *c, const Symbol *name) {
    DType dtype;
    if (name->owner)
        return UNKNOWN;
    if (name->builtin)
        return type_check(c)->has_unread_plain_import || name->is_reassigned ? UNKNOWN
                                                                             : name->builtin;

    if (!may_be_imported(c, name) || dtype_from_name(name->text.bytes, name->text.length, &dtype))
        return NULL;
    return UNKNOWN;
}

const AbstractValue *type_of_name(Checker *c, const Symbol *name) {
    const TypeCheck *check = type_check(c);
    bool is_captured;
    EnvSlot *slot = find_visible_slot(c, name, &is_captured);
    if (!slot)
        return type_without_variable(c, name);
    slot->cell.has_escaped |= is_captured && !slot->is_forward;
    bool may_differ_at_a_call = slot->cell.born < check->definition_began || is_past_deadline(c);
    if (name->is_assigned_nonlocally || (name->is_reassigned && may_differ_at_a_call) ||
        (name->builtin && check->may_rebind_builtins))
        return UNKNOWN;
    return slot->cell.value;
}

const AbstractValue *check_name(Checker *c, const Node *node) {
    const Symbol *name = symbol_of(c, node->name);
    const AbstractValue *value = type_of_name(c, name);
    if (value) {
        record_for_editor(c, node, value);
        return value;
    }
    if (may_be_imported(c, name) || c->entry_start) /* a later entry may bind it */
        return UNKNOWN;
    type_error(c, node, node, "%s", unbound_name_text(c, name));
    return NEVER;
}

static EnvSlot *declare_in(Checker *c, Env *env, Symbol *name, const AbstractValue *type) {
    EnvSlot *slot = own_slot(env, name);
    if (!slot)
        return slot_new(c, env, name, type);
    slot_store(c, slot, type);
    return slot;
}

void declare_type_of(Checker *c, Symbol *name, const AbstractValue *value) {
    declare_in(c, c->env, name, as_stored(c, value));
}

/* A captured variable is left alone: the survey has marked it, and every read gives UNKNOWN. */
void check_assignment(Checker *c, const Node *name, const AbstractValue *value) {
    bool is_captured;
    EnvSlot *slot = find_visible_slot(c, symbol_of(c, name->name), &is_captured);
    record_for_editor(c, name, value);
    if (slot && !is_captured)
        slot_store(c, slot, as_stored(c, value));
}

/* Forward declarations */

static void declare_forward(Checker *c, Env *env, Symbol *name) {
    if (!own_slot(env, name))
        slot_new(c, env, name, UNKNOWN)->is_forward = true;
}

/* Each node of the list is a name, or has one. */
static void declare_each_forward(Checker *c, Env *env, Script *script, const Node *list) {
    for (; list; list = list->next)
        declare_forward(c, env, symbol_in(c, script, list->name));
}

/* Gives a forward declaration to each name that these statements will declare. */
static void declare_ahead(Checker *c, Env *env, Script *script, const Node *statements) {
    for (const Node *node = statements; node; node = node->next) {
        switch (node_declares(node)) {
        case DECLARES_TARGET: {
            const Node *target = node->assign.target;
            declare_each_forward(c, env, script,
                                 target->kind == NODE_TUPLE ? target->items : target);
            break;
        }
        case DECLARES_ENUM:
            declare_each_forward(c, env, script, node->declaration.members);
            break;
        case DECLARES_FUNCTION:
        case DECLARES_ALIAS:
            declare_forward(c, env, symbol_in(c, script, node->name));
            break;
        case DECLARES_NOTHING:
        case DECLARES_STRUCT:
        case DECLARES_UNIT:
            break;
        }
    }
}

/* Only a closure can see a forward declaration in a block, so a block without one makes none. */
void declare_blocks_ahead(Checker *c) {
    for (Env *env = c->env; env; env = env->parent) {
        declare_ahead(c, env, c->script, env->undeclared);
        env->undeclared = NULL;
    }
}

/* Imports */

static void gather_plain_imports(Checker *c, const Script *script, Lookup *visited) {
    check_stack();
    TypeCheck *check = type_check(c);
    for (const ScriptImport *import = script->imports; import; import = import->next) {
        if (import->node->name) {
            check->has_alias = true;
            continue;
        }
        check->has_plain_import = true;
        check->has_unread_plain_import |= !import->script;
        check->has_late_plain_import |= import->is_late && script == c->entry;
        if (!import->script || lookup_get(visited, import->script))
            continue;
        const Module *module = import->script->module;
        check->may_rebind_builtins |= module->is_builtins;
        lookup_set(visited, &c->arena, import->script, import->script);
        declare_ahead(c, check->plainly_imported, import->script, module->tree.statements);
        gather_plain_imports(c, import->script, visited);
    }
}

/* Forgets whatever a plain import may replace: the builtins, and what is in scope by now. A
 * function above the import may be called below it, and so cannot rely on such a name either. */
static void yield_to_plain_imports(Checker *c) {
    const TypeCheck *check = type_check(c);
    for (const EnvSlot *slot = check->plainly_imported->latest; slot; slot = slot->next) {
        slot->symbol->is_reassigned |= check->has_late_plain_import;
        const EnvSlot *own = find_slot(c->env, slot->symbol);
        bool replaces_variable = own && !own->is_forward && !slot->symbol->owner;
        bool replaces_builtin = !own && slot->symbol->builtin;
        if (replaces_variable || replaces_builtin)
            declare_in(c, c->env, slot->symbol, UNKNOWN);
    }
}

void begin_global_scope(Checker *c) {
    const Node *statements = c->module->tree.statements;
    type_check(c)->plainly_imported = env_new(c, NULL, ENV_BLOCK);
    gather_plain_imports(c, c->entry, &(Lookup){0});
    yield_to_plain_imports(c);
    declare_ahead(c, c->global, c->entry, statements);

    /* A function hides a builtin from the start of the file. */
    for (const Node *node = statements; node; node = node->next)
        if (is_function_declaration(node) && symbol_of(c, node->name)->is_builtin)
            declare_in(c, c->global, symbol_of(c, node->name), UNKNOWN);
}

static const AbstractValue *type_of_builtin(UNUSED Checker *c, const Symbol *name) {
    return name->builtin ? name->builtin : UNKNOWN;
}

/* Of all modules, only std/builtins is looked into. */
static void declare_alias(Checker *c, const Node *node) {
    bool is_builtins = chars_are(node->string, builtins_module.name);
    const AbstractValue *module = is_builtins ? all_builtins(c, type_of_builtin) : UNKNOWN;
    record_for_editor(c, node, module);
    declare_in(c, c->env, symbol_of(c, node->name), module)->is_alias = true;
}

static bool is_plain_import(const Node *node) {
    return node && node->kind == NODE_IMPORT && !node->name;
}

/* The last of a row of plain imports stands for them all. */
const AbstractValue *check_import(Checker *c, const Node *node) {
    if (node->name)
        declare_alias(c, node);
    else if (!is_plain_import(node->next))
        yield_to_plain_imports(c);
    return abstract_any(ABSTRACT_UNIT);
}
