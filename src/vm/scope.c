#include "vm/scope.h"

#include "base/error.h"
#include "base/memory.h"

static void destroy_variable(Object *object) {
    value_release(((Variable *)object)->value);
    memory_free(object, sizeof(Variable));
}

static const Class variable_class = {.destroy = destroy_variable};

static Variable *variable_at(const Table *variables, uint32_t index) {
    return (Variable *)variables->entries[index].value.object;
}

static void destroy_scope(Object *object) {
    Scope *scope = (Scope *)object;
    container_forget(&scope->container);
    release(scope->variables);
    release_if_any(scope->parent);
    memory_free(scope, sizeof *scope);
}

static void traverse_scope(Container *container, Visitor *visitor) {
    Scope *scope = (Scope *)container;
    visit_container(visitor, scope->parent);
    for (uint32_t i = 0; i < scope->variables->count; i++)
        visit_values(visitor, &variable_at(scope->variables, i)->value, 1);
}

static void clear_scope(Container *container) {
    const Table *variables = ((Scope *)container)->variables;
    for (uint32_t i = 0; i < variables->count; i++)
        value_replace(&variable_at(variables, i)->value, ABSENT);
}

static const ContainerClass scope_class = {
    .class = {.destroy = destroy_scope}, .traverse = traverse_scope, .clear = clear_scope};

static Scope *scope_new(const Table *builtins, Scope *parent) {
    Table *variables = table_new(0);
    Scope *scope = container_new(&scope_class, sizeof *scope);
    *scope = (Scope){
        .container = scope->container,
        .parent = retain_if_any(parent),
        .builtins = builtins,
        .variables = retain(variables),
        .last_bound = &scope->first_bound,
    };
    /* A scope is a candidate for cycle collection from the start, so a store to one of its
     * variables needs no write barrier. */
    collector_add_candidate(temporary(scope));
    return scope;
}

Scope *scope_top_level(const Table *builtins, Scope *parent) {
    return scope_new(builtins, parent);
}

Scope *scope_block(Scope *parent) {
    return scope_new(NULL, parent);
}

static Value builtin_in(const Scope *scope, Str *name) {
    return scope->builtins ? table_get(scope->builtins, name) : ABSENT;
}

Variable *scope_variable(Scope *scope, Str *name) {
    const Entry *entry = table_find(scope->variables, name);
    if (entry)
        return (Variable *)entry->value.object;

    check_stack();
    Value builtin = builtin_in(scope, name);
    Variable *outer =
        is_absent(builtin) && scope->parent ? scope_variable(scope->parent, name) : NULL;
    Variable *variable = object_new(&variable_class, sizeof *variable);
    *variable = (Variable){.object = variable->object,
                           .value = value_retain(builtin),
                           .outer = outer,
                           .name = name,
                           .scope = scope};
    Mark mark = temporaries_mark();
    table_set(scope->variables, name, object_value(KIND_INTERNAL, temporary(variable)));
    temporaries_cut(mark);
    return variable;
}

bool variable_holds_builtin(const Variable *variable) {
    Value held = variable->value, builtin = builtin_in(variable->scope, variable->name);
    if (held.kind == KIND_NUMBER)
        return builtin.kind == KIND_NUMBER && held.i64 == builtin.i64; /* by bits, for nan */
    return held.kind == KIND_BUILTIN && held.native == builtin.native;
}

void variable_bind(Variable *variable, Value value) {
    value_replace(&variable->value, value_retain(value));
    if (variable->bound)
        return;
    variable->bound = true;
    *variable->scope->last_bound = variable;
    variable->scope->last_bound = &variable->next_bound;
}

/* A declaration hides a builtin even after `import "std/builtins"` has bound it. */
void variable_hoist(Variable *variable, Value value) {
    if (!variable->bound || variable_holds_builtin(variable))
        value_replace(&variable->value, value_retain(value));
}

static Table *snapshot(const Scope *scope, bool is_public_only) {
    size_t count = 0;
    for (const Variable *variable = scope->first_bound; variable; variable = variable->next_bound)
        count++;
    Table *record = table_new(count);
    for (const Variable *variable = scope->first_bound; variable; variable = variable->next_bound)
        if (!is_public_only || str_chars(variable->name).bytes[0] != '_')
            table_fill(record, variable->name, value_retain(variable->value));
    return record;
}

Table *scope_snapshot(const Scope *scope) {
    return snapshot(scope, false);
}

Table *scope_public_snapshot(const Scope *scope) {
    return snapshot(scope, true);
}
