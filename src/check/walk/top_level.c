/* The top level of a file: hoisting, enums and imports. */
#include "check/domain/diagnostic.h"
#include "check/domain/names.h"
#include "check/domain/share.h"
#include "check/types/types.h"
#include "check/walk/call.h"
#include "check/walk/walk.h"

/* Enums and structs */

static Declaration *declaration_of(const Checker *c, const Node *node) {
    return lookup_get(&c->declarations, node);
}

static const AbstractValue *variant_value(Checker *c, const Declaration *type, const Node *member) {
    Symbol *variant = symbol_of(c, member->name);
    if (!c->is_deep && variant->is_ambiguous)
        return UNKNOWN;
    if (member->pair.type)
        return abstract_function(c, (Callee){CALLEE_CONSTRUCTOR, .type = type, .member = member});
    return c->is_deep ? abstract_case(c, variant, NULL) : abstract_nominal(c, type, NULL);
}

/* In the global scope, one of twill 1.7's builtins counts as a binding. */
static bool is_bound_in(const Checker *c, const Env *env, const Symbol *symbol) {
    const Slot *slot = own_slot(env, symbol);
    if (slot)
        return !slot->is_promised;
    return c->is_deep && env == c->global && symbol->predefined && !symbol->is_added;
}

/* A hoisted declaration yields to a real binding. */
static void bind_name(Checker *c, Env *env, Symbol *symbol, const AbstractValue *value,
                      bool is_hoisted) {
    if (!is_hoisted || !is_bound_in(c, env, symbol))
        declare_in(c, env, symbol, value)->is_promised = is_hoisted;
}

static void declare_enum(Checker *c, const Node *node, bool is_hoisted) {
    const Declaration *type = declaration_of(c, node);
    for (const Node *member = node->declaration.members; member; member = member->next) {
        Symbol *variant = symbol_of(c, member->name);
        const AbstractValue *value = variant_value(c, type, member);
        if (c->is_deep) {
            variant->latest_case = value;
            bind_name(c, c->global, variant, value, is_hoisted);
        }
        bind_name(c, c->env, variant, value, is_hoisted && c->is_deep);
    }
}

const AbstractValue *walk_enum(Checker *c, const Node *node) {
    declare_enum(c, node, false);
    return abstract_any(ABSTRACT_UNIT);
}

const AbstractValue *walk_struct(Checker *c, const Node *node) {
    declaration_of(c, node)->has_run = c->is_deep;
    return abstract_any(ABSTRACT_UNIT);
}

/* Files */

static void hoist_declarations(Checker *c, const Node *statements) {
    for (const Node *node = statements; node; node = node->next) {
        if (node->kind == NODE_ENUM)
            declare_enum(c, node, true);
        else if (node->kind == NODE_STRUCT)
            walk_struct(c, node);
        else if (c->is_deep && is_function_declaration(node))
            bind_name(c, c->env, variable_symbol(c, c->script, node->name), closure_here(c, node),
                      true);
    }
}

/* The base pass gives each statement steps in proportion to its length, and some to spare. Each
 * step may take memory, so a very long file gets fewer to spare in all. */
static void allot_steps(Checker *c, const Node *statement) {
    enum { STEPS_OF_A_STATEMENT = 50000, STEPS_OF_A_FILE = 4000000, STEPS_PER_BYTE = 4 };
    Time length = statement->extent.end - statement->extent.begin;
    Time in_all = STEPS_OF_A_FILE + STEPS_PER_BYTE * c->module->source.text.length;
    c->deadline = min_size(c->steps + STEPS_OF_A_STATEMENT + STEPS_PER_BYTE * length,
                           min_size(in_all, c->limit / 2));
}

static const AbstractValue *walk_file(Checker *c, Opening opening, Env *env, const Node *site) {
    const Node *statements = opening.script->module->tree.statements;
    Activation activation = {.caller = c->activation,
                             .script = opening.script,
                             .site = site ? span_of(c, site) : (Span){0},
                             .depth = c->activation ? c->activation->depth + 1 : 0};
    Env *outer = c->env;
    opening.outer = c->opening;
    c->opening = &opening;
    c->activation = &activation;
    c->script = opening.script;
    c->env = env;

    hoist_declarations(c, statements);
    const AbstractValue *value = abstract_any(ABSTRACT_UNIT);
    for (const Node *node = statements; node; node = node->next) {
        if (!c->is_deep)
            allot_steps(c, node);
        if (c->purpose == CHECK_FOR_SESSION && !site && !node->next && c->script == c->entry)
            adopt_session(c);
        value = walk(c, node);
    }

    c->opening = opening.outer;
    c->activation = activation.caller;
    c->script = activation.caller ? activation.caller->script : c->entry;
    c->env = outer;
    return value;
}

/* Imports in the deep pass */

static void import_plainly(Checker *c, const Node *node, Script *script) {
    Lookup *imported = c->opening->imported;
    if (lookup_get(imported, script))
        return;
    /* Only some runs would have it, and for them alone a second import would be skipped. */
    if (c->flow.paths_waiting > c->opening->paths_waiting)
        give_up();
    lookup_set(imported, &c->arena, script, script);
    walk_file(c,
              (Opening){.script = script,
                        .imported = imported,
                        .paths_waiting = c->opening->paths_waiting},
              c->env, node);
}

static const AbstractValue *snapshot(Checker *c, const Env *env) {
    size_t count = env->count, first = count;
    const AbstractValue **items = NEW_ARRAY(c, const AbstractValue *, count);
    Symbol **keys = NEW_ARRAY(c, Symbol *, count);
    for (const Slot *slot = env->latest; slot; slot = slot->next) {
        if (!slot->symbol->is_private) {
            keys[--first] = slot->symbol;
            items[first] = slot->is_volatile ? UNKNOWN : slot->cell.value;
        }
    }
    AbstractValue *members = abstract_items(c, ABSTRACT_RECORD, items + first, count - first);
    members->parts.keys = keys + first;
    return container_of(c, members);
}

static void import_aliased(Checker *c, const Node *node, Script *script) {
    for (const Opening *running = c->opening; running; running = running->outer)
        if (running->is_aliased && running->script == script)
            return;
    Lookup imported = {0};
    Env *env = env_new(c, c->global, ENV_MODULE);
    Opening opening = {.script = script,
                       .imported = &imported,
                       .is_aliased = true,
                       .paths_waiting = c->flow.paths_waiting};
    walk_file(c, opening, env, node);
    declare_variable(c, node, snapshot(c, env))->is_alias = true;
}

/* A file that is missing here may be there for the run, and may do anything. */
static void import_deeply(Checker *c, const Node *node) {
    enum { STEPS_TO_FIND_A_FILE = 16 };
    spend(c, STEPS_TO_FIND_A_FILE);
    const char *problem;
    Script *script = script_imported(c, c->opening->script->module, node->string, &problem);
    bool is_std = is_std_path(node->string);
    if (problem && is_std)
        runtime_error(c, node, "cannot import \"%.*s\": %s", (int)node->string.length,
                      node->string.bytes, problem);
    if (!script || (c->may_have_written_files && !is_std))
        give_up();
    if (node->name)
        import_aliased(c, node, script);
    else
        import_plainly(c, node, script);
}

/* Imports in the base pass */

static void gather_plain_imports(Checker *c, const Script *script, Lookup *visited) {
    check_stack();
    for (const Import *import = script->imports; import; import = import->next) {
        c->has_alias |= !import->is_plain;
        if (!import->is_plain)
            continue;
        c->has_plain_import = true;
        c->has_unread_plain_import |= !import->script;
        if (!import->script || lookup_get(visited, import->script))
            continue;
        lookup_set(visited, &c->arena, import->script, import->script);
        promise_declarations(c, c->plainly_imported, import->script,
                             import->script->module->tree.statements);
        gather_plain_imports(c, import->script, visited);
    }
}

/* Forgets whatever a plain import may replace: the builtins, and what is in scope by now. A
 * function above the import may be called below it, and so cannot rely on such a name either. */
static void yield_to_plain_imports(Checker *c, Env *env) {
    for (const Slot *slot = c->plainly_imported->latest; slot; slot = slot->next) {
        slot->symbol->is_reassigned |= c->has_late_plain_import;
        const Slot *own = find_slot(env, slot->symbol);
        bool replaces_variable = own && !own->is_promised && !slot->symbol->owner;
        bool replaces_builtin = !own && slot->symbol->predefined;
        if (replaces_variable || replaces_builtin)
            declare_in(c, env, slot->symbol, UNKNOWN);
    }
}

static bool is_plain_import(const Node *node) {
    return node && node->kind == NODE_IMPORT && !node->name;
}

/* In the base pass, the last of a row of plain imports stands for them all. */
const AbstractValue *walk_import(Checker *c, const Node *node) {
    if (c->is_deep)
        import_deeply(c, node);
    else if (node->name)
        declare_variable(c, node, UNKNOWN);
    else if (!is_plain_import(node->next))
        yield_to_plain_imports(c, c->env);
    return abstract_any(ABSTRACT_UNIT);
}

/* The program */

static void call_main(Checker *c) {
    const Slot *slot = own_slot(c->global, symbol_for(c, chars_of("main")));
    const AbstractValue *main = slot && !slot->is_volatile ? slot->cell.value : UNKNOWN;
    if (main->kind != ABSTRACT_FUNCTION || main->callee->form != CALLEE_CLOSURE ||
        main->callee->node->function.params)
        return;
    Lookup imported = {0};
    c->opening = &(Opening){.script = c->entry, .imported = &imported};
    c->activation = &(Activation){.script = c->entry};
    call_abstract(c, main, &(Request){.at = main->callee->node});
    c->opening = NULL;
    c->activation = NULL;
}

void walk_program(Checker *c) {
    Lookup imported = {0};
    c->env = c->global = c->top_levels[c->is_deep] = env_new(c, NULL, ENV_GLOBAL);
    walk_file(c, (Opening){.script = c->prelude}, c->global, NULL);
    if (!c->is_deep) {
        c->plainly_imported = env_new(c, NULL, ENV_BLOCK);
        gather_plain_imports(c, c->entry, &(Lookup){0});
        yield_to_plain_imports(c, c->global);
        promise_declarations(c, c->global, c->entry, c->module->tree.statements);
    }
    c->result = walk_file(c, (Opening){.script = c->entry, .imported = &imported}, c->global, NULL);
    if (c->is_deep && c->purpose != CHECK_FOR_SESSION && name_is(c->module->tree.mode, "systems"))
        call_main(c);
}
