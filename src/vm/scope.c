#include "vm/scope.h"

#include "base/memory.h"
#include "vm/builtin.h"

static void destroy_variable(Object *object) {
    value_release(((Variable *)object)->value);
    memory_free(object, sizeof(Variable));
}

static const Class variable_class = {destroy_variable};

static Variable *variable_at(const Table *variables, uint32_t index) {
    return (Variable *)variables->entries[index].value.object;
}

static void destroy_scope(Object *object) {
    Scope *scope = (Scope *)object;
    container_forget(&scope->container);
    release(scope->variables);
    release(scope->std_variables);
    release_if_any(scope->parent);
    memory_free(scope, sizeof *scope);
}

static void visit_variables(Visitor *visitor, const Table *variables) {
    for (uint32_t i = 0; i < variables->count; i++)
        visit_values(visitor, &variable_at(variables, i)->value, 1);
}

static void traverse_scope(Container *container, Visitor *visitor) {
    Scope *scope = (Scope *)container;
    visit_container(visitor, scope->parent);
    visit_variables(visitor, scope->variables);
    visit_variables(visitor, scope->std_variables);
}

static void clear_variables(const Table *variables) {
    for (uint32_t i = 0; i < variables->count; i++)
        value_replace(&variable_at(variables, i)->value, ABSENT);
}

static void clear_scope(Container *container) {
    clear_variables(((Scope *)container)->variables);
    clear_variables(((Scope *)container)->std_variables);
}

static const ContainerClass scope_class = {{destroy_scope}, traverse_scope, clear_scope};

static Scope *make_scope(Scope *parent, ScopeKind kind, const Table *builtins) {
    Table *variables = table_new(0), *std_variables = table_new(0);
    Scope *scope = container_new(&scope_class, sizeof *scope);
    *scope = (Scope){
        .container = scope->container,
        .kind = kind,
        .parent = retain_if_any(parent),
        .builtins = builtins,
        .variables = retain(variables),
        .std_variables = retain(std_variables),
        .last_bound = &scope->first_bound,
    };
    /* Suspecting it from the start spares every store to a variable the check. */
    collector_suspect(temporary(scope));
    return scope;
}

Scope *scope_outermost(const Table *builtins) {
    return make_scope(NULL, SCOPE_OUTERMOST, builtins);
}

Scope *scope_new(Scope *parent, ScopeKind kind) {
    return make_scope(parent, kind, parent->builtins);
}

static bool is_added(Value builtin) {
    return builtin.kind == KIND_BUILTIN && builtin.native->builtin->added;
}

/* Call it after all else that can fail, or a variable that leads nowhere stays in the table. */
static Variable *add_variable(Scope *scope, Table *variables, Str *name) {
    Variable *variable = object_new(&variable_class, sizeof *variable);
    *variable = (Variable){.object = variable->object, .name = name, .scope = scope};
    Mark mark = temporaries_mark();
    table_set(variables, name, object_value(KIND_INTERNAL, temporary(variable)));
    temporaries_cut(mark);
    return variable;
}

Variable *scope_variable(Scope *scope, Str *name) {
    const Entry *entry = table_find(scope->variables, name);
    if (entry)
        return (Variable *)entry->value.object;

    check_stack();
    Value builtin = table_get(scope->builtins, name);
    bool is_original = !is_absent(builtin) && !is_added(builtin);
    bool is_last = scope->kind == SCOPE_OUTERMOST || (is_original && scope->kind != SCOPE_BLOCK);
    Variable *outer = is_last ? NULL : scope_variable(scope->parent, name);
    Variable *variable = add_variable(scope, scope->variables, name);
    variable->outer = outer;
    if (is_last) {
        variable->value = value_retain(builtin);
        variable->bound = scope->kind == SCOPE_GLOBAL;
    }
    return variable;
}

Variable *scope_std_variable(Scope *scope, const Str *module, Str *name) {
    Value builtin = table_get(scope->builtins, name);
    bool is_private = str_chars(name).bytes[0] == '_';
    if (!is_private && !is_added(builtin))
        return scope_variable(scope, name);
    Str *qualified = str_from_c(scratch_text("%s.%s", str_c(module), str_c(name)));
    const Entry *entry = table_find(scope->std_variables, qualified);
    if (entry)
        return (Variable *)entry->value.object;

    Variable *published = is_private ? NULL : scope_variable(scope, name);
    Variable *outer =
        scope->kind == SCOPE_BLOCK ? scope_std_variable(scope->parent, module, name) : NULL;
    Variable *variable = add_variable(scope, scope->std_variables, qualified);
    variable->is_private = is_private;
    variable->published = published;
    variable->outer = outer;
    if (!outer)
        variable->value = value_retain(builtin);
    return variable;
}

void variable_bind(Variable *variable, Value value) {
    value_replace(&variable->value, value_retain(value));
    if (variable->published) {
        variable_bind(variable->published, value);
    } else if (!variable->bound && !variable->is_private) {
        *variable->scope->last_bound = variable;
        variable->scope->last_bound = &variable->next_bound;
    }
    variable->bound = true;
}

void variable_hoist(Variable *variable, Value value) {
    if (!variable->bound)
        value_replace(&variable->value, value_retain(value));
    if (variable->published)
        variable_hoist(variable->published, value);
}

Table *scope_snapshot(const Scope *scope) {
    size_t count = 0;
    for (const Variable *variable = scope->first_bound; variable; variable = variable->next_bound)
        count++;
    Table *record = table_new(count);
    for (const Variable *variable = scope->first_bound; variable; variable = variable->next_bound)
        table_fill(record, variable->name, value_retain(variable->value));
    return record;
}
