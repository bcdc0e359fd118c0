/* The top level of a file in the abstract interpretation: hoisting, enums and imports, as
 * vm/eval/declaration.c and vm/eval/import.c run them. */
#include "check/domain/diagnostic.h"
#include "check/domain/outside.h"
#include "check/run/interpretation.h"
#include "check/walk/closure.h"

typedef struct RunningFile {
    const struct RunningFile *outer;
    Script *script;
    Lookup *imported;     /* the scripts that a plain import now skips */
    size_t paths_waiting; /* when that set was started */
    bool has_own_scope;
} RunningFile;

/* Declarations */

/* A hoisted declaration yields to a real binding, unless that holds the builtin of its name. */
static void hoist(Checker *c, Env *env, Symbol *name, const AbstractValue *value) {
    const EnvSlot *slot = own_slot(env, name);
    if (!slot || slot->is_forward || slot->cell.value == name->builtin)
        bind_in(c, env, name, value)->is_forward = true;
}

static void declare_enum(Checker *c, const Node *node, bool is_hoisted) {
    const Declaration *type = lookup_get(&c->declarations, node);
    for (const Node *member = node->declaration.members; member; member = member->next) {
        Symbol *variant = symbol_of(c, member->name);
        Callee constructor = {.form = CALLEE_CONSTRUCTOR, .type = type, .member = member};
        const AbstractValue *value =
            member->pair.type ? abstract_function(c, constructor) : abstract_case(c, variant, NULL);
        lookup_set(&interpretation(c)->latest_variants, &c->arena, variant, value);
        if (is_hoisted) {
            hoist(c, c->global, variant, value);
            hoist(c, c->env, variant, value);
        } else {
            bind_in(c, c->global, variant, value);
            bind_in(c, c->env, variant, value);
        }
    }
}

const AbstractValue *interpret_enum(Checker *c, const Node *node) {
    declare_enum(c, node, false);
    return abstract_any(ABSTRACT_UNIT);
}

const AbstractValue *interpret_struct(Checker *c, const Node *node) {
    const Declaration *type = lookup_get(&c->declarations, node);
    lookup_set(&interpretation(c)->structs_reached, &c->arena, type, type);
    return abstract_any(ABSTRACT_UNIT);
}

static void hoist_declarations(Checker *c, const Node *statements) {
    for (const Node *node = statements; node; node = node->next) {
        if (node->kind == NODE_ENUM)
            declare_enum(c, node, true);
        else if (node->kind == NODE_STRUCT)
            interpret_struct(c, node);
        else if (is_function_declaration(node))
            hoist(c, c->env, symbol_of(c, node->name), closure_here(c, node));
    }
}

/* Files */

/* `import` is the statement that runs the file, or NULL. */
static const AbstractValue *interpret_file(Checker *c, RunningFile file, Env *env,
                                           const Node *import) {
    Interpretation *state = interpretation(c);
    const Node *statements = file.script->module->tree.statements;
    RunFrame frame = {
        .activation = {.script = file.script, .site = import ? span_of(c, import) : (Span){0}}};
    file.outer = state->file;
    state->file = &file;
    Module *outer = c->outside->top_level;
    c->outside->top_level = file.script->module;
    enter_activation(c, &frame.activation, env);

    hoist_declarations(c, statements);
    const AbstractValue *value = abstract_any(ABSTRACT_UNIT);
    for (const Node *node = statements; node; node = node->next) {
        bool is_new = c->entry_start
                          ? node->extent.begin >= c->entry_start && !c->outside->is_readable
                          : !node->next;
        if (c->purpose == CHECK_FOR_SESSION && !import && is_new && file.script == c->entry)
            adopt_session(c);
        if (node->next)
            walk_dropped(c, node);
        else
            value = walk(c, node);
    }

    leave_activation(c);
    state->file = file.outer;
    c->outside->top_level = outer;
    return value;
}

/* Imports */

/* The contents of a record of the environment's variables, in the order of their binding. */
static const AbstractValue *exports_of(Checker *c, const Env *env, bool is_std) {
    size_t count = env->count, first = count;
    const AbstractValue **items = NEW_ARRAY(c, const AbstractValue *, count);
    Symbol **keys = NEW_ARRAY(c, Symbol *, count);
    for (const EnvSlot *slot = env->latest; slot; slot = slot->next) {
        if (!is_std || slot->symbol->text.bytes[0] != '_') {
            keys[--first] = slot->symbol;
            items[first] = slot->is_volatile ? UNKNOWN : slot->cell.value;
        }
    }
    AbstractValue *members = abstract_items(c, ABSTRACT_RECORD, items + first, count - first);
    members->parts.keys = keys + first;
    return members;
}

static bool is_running(const Checker *c, const Script *script) {
    for (const RunningFile *file = interpretation(c)->file; file; file = file->outer)
        if (file->has_own_scope && file->script == script)
            return true;
    return false;
}

/* Runs a module in `env`, which is new, and gives its exports. */
static const AbstractValue *run_in_own_scope(Checker *c, const Node *import, Script *script,
                                             Env *env, Lookup *imported) {
    if (script->module->is_builtins)
        return all_builtins(c, value_of_builtin);
    RunningFile file = {.script = script,
                        .imported = imported,
                        .paths_waiting = c->flow.paths_waiting,
                        .has_own_scope = true};
    interpret_file(c, file, env, import);
    return exports_of(c, env, script->module->source.is_std);
}

/* Code in std does not see the checked file's top level. */
static Env *module_env(Checker *c, const Script *script) {
    return env_new(c, script->module->source.is_std ? NULL : c->global, ENV_FILE);
}

/* Whether it has only functions, constants and other modules. */
static bool is_stateless(const Env *env) {
    for (const EnvSlot *slot = env->latest; slot; slot = slot->next)
        if (is_mutable(slot->cell.value) && !slot->is_alias)
            return false;
    return true;
}

/* Each import runs a module anew, but one of std that has no state is the same each time. */
static const AbstractValue *exports_for_alias(Checker *c, const Node *node, Script *script) {
    Lookup *shared = &interpretation(c)->std_exports;
    const AbstractValue *exports = lookup_get(shared, script);
    if (exports)
        return exports;
    Env *env = module_env(c, script);
    exports = run_in_own_scope(c, node, script, env, &(Lookup){0});
    if (script->module->source.is_std && !c->flow.paths_waiting && !c->flow.is_dead &&
        is_stateless(env))
        lookup_set(shared, &c->arena, script, exports);
    return exports;
}

static void import_aliased(Checker *c, const Node *node, Script *script) {
    if (is_running(c, script))
        return;
    const AbstractValue *module = container_of(c, exports_for_alias(c, node, script));
    record_for_editor(c, node, module);
    bind_in(c, c->env, symbol_of(c, node->name), module)->is_alias = true;
}

/* The modules that it imports plainly count as imported too, since their names come with it.
 * std/builtins never counts, so that each import of it binds the builtins again. */
static void import_std_plainly(Checker *c, const Node *node, Script *script) {
    if (is_running(c, script))
        return;
    Lookup imported = {0};
    if (!script->module->is_builtins)
        lookup_set(&imported, &c->arena, script, script);
    Env *env = module_env(c, script);
    const Parts *exports = &run_in_own_scope(c, node, script, env, &imported)->parts;
    for (Dim i = 0; i < exports->length; i++) {
        const EnvSlot *own = own_slot(env, exports->keys[i]);
        bind_in(c, c->env, exports->keys[i], exports->items[i])->is_alias = own && own->is_alias;
    }
    for (uint32_t i = 0; i < imported.capacity; i++) {
        const void *each = imported.entries[i].key;
        if (each)
            lookup_set(interpretation(c)->file->imported, &c->arena, each, each);
    }
}

static void import_plainly(Checker *c, const Node *node, Script *script) {
    const RunningFile *importer = interpretation(c)->file;
    if (lookup_get(importer->imported, script))
        return;
    /* Only some runs would import it here, and for them alone a second import would be skipped. */
    if (c->flow.paths_waiting > importer->paths_waiting)
        give_up();
    if (script->module->source.is_std) {
        import_std_plainly(c, node, script);
        return;
    }
    lookup_set(importer->imported, &c->arena, script, script);
    RunningFile file = {
        .script = script, .imported = importer->imported, .paths_waiting = importer->paths_waiting};
    interpret_file(c, file, c->env, node);
}

/* A file that is missing here may be there for the run, and may do anything. */
const AbstractValue *interpret_import(Checker *c, const Node *node) {
    enum { STEPS_TO_FIND_A_FILE = 16 };
    spend(c, STEPS_TO_FIND_A_FILE);
    const Interpretation *state = interpretation(c);
    const char *problem;
    Script *script = script_imported(c, state->file->script->module, node->string, &problem);
    bool is_std = is_std_path(node->string);
    if (problem && is_std)
        runtime_error(c, node, "cannot import \"%.*s\": %s", (int)node->string.length,
                      node->string.bytes, problem);
    if (!script || (state->may_have_written_files && !is_std))
        give_up();
    if (node->name)
        import_aliased(c, node, script);
    else
        import_plainly(c, node, script);
    return abstract_any(ABSTRACT_UNIT);
}

/* The program */

static void call_main(Checker *c) {
    const EnvSlot *slot = own_slot(c->global, symbol_for(c, chars_of("main")));
    const AbstractValue *main = slot && !slot->is_volatile ? slot->cell.value : UNKNOWN;
    if (main->kind != ABSTRACT_FUNCTION || main->callee->form != CALLEE_CLOSURE ||
        main->callee->node->function.params)
        return;
    RunningFile file = {.script = c->entry, .imported = &(Lookup){0}};
    RunFrame frame = {.activation.script = c->entry};
    interpretation(c)->file = &file;
    c->outside->top_level = c->module;
    enter_activation(c, &frame.activation, c->global);
    call_abstract(c, main, &(CallRequest){.at = main->callee->node});
    leave_activation(c);
    interpretation(c)->file = NULL;
}

void interpret_program(void *checker) {
    Checker *c = checker;
    Interpretation *state = NEW(c, Interpretation);

    state->from_type_check = c->log.all;
    state->prelude = env_new(c, NULL, ENV_FILE);
    state->began = c->steps;
    c->state = state;
    c->analysis = &INTERPRETATION;
    c->global = state->prelude;
    interpret_file(c, (RunningFile){.script = c->prelude}, state->prelude, NULL);
    c->global = env_new(c, NULL, ENV_FILE);
    RunningFile entry = {.script = c->entry, .imported = &(Lookup){0}};
    c->result = interpret_file(c, entry, c->global, NULL);
    if (is_systems_mode(&c->module->tree) && c->purpose != CHECK_FOR_SESSION)
        call_main(c);
}
