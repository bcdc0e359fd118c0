/* scope.h: the scopes whose names are not known until the program runs.
 *
 * An import can bind any name, so a file's top level, and a block with an import
 * inside, keep their variables in a table. Every other scope lives in the slots of
 * a frame (code.h), and lies inside these.
 *
 * Asking a scope for a name always gives a Variable, unbound if need be, which
 * points at the next scope's Variable for that name. To read a name is to follow
 * those pointers to the first value. So code can keep the Variable for good, and
 * still see a binding that is made later. */
#ifndef TWILL_VM_SCOPE_H
#define TWILL_VM_SCOPE_H

#include "value/table.h"

typedef struct Scope Scope;

typedef struct Variable {
    Object object;
    Value value; /* ABSENT sends a reader on to `outer` */
    struct Variable *outer;
    Str *name;
    Scope *scope;

    /* A variable may have a value and yet be unbound: a hoisted declaration, or a
     * builtin as a module sees it. It then yields to a hoisting, and is not exported. */
    bool bound;
    bool is_private; /* one of std_variables that no program sees */
    struct Variable *next_bound;
    struct Variable *published; /* for any other of them: the one that programs see */
} Variable;

typedef enum {
    SCOPE_OUTERMOST, /* the builtins that were added after twill 1.7 */
    SCOPE_GLOBAL,    /* the other builtins, and the entry file's top level */
    SCOPE_MODULE,    /* the top level of one aliased import */
    SCOPE_BLOCK,
} ScopeKind;

struct Scope {
    Container container;
    ScopeKind kind;
    Scope *parent;
    const Table *builtins;
    Table *variables;
    Table *std_variables;                /* see scope_std_variable() */
    Variable *first_bound, **last_bound; /* in order of first binding */
};

/* These give temporaries. `builtins` must outlive the scope. */
Scope *scope_outermost(const Table *builtins);
Scope *scope_new(Scope *parent, ScopeKind kind);

/* It belongs to the scope. */
Variable *scope_variable(Scope *scope, Str *name);

/* The same, as a module of std sees the name. Each has its own copies of the added builtins'
 * names, which nothing outside it can rebind, and keeps to itself the names that start with `_`. */
Variable *scope_std_variable(Scope *scope, const Str *module, Str *name);

/* The innermost variable of the chain that has a value, or NULL. */
static inline Variable *variable_in_force(Variable *variable) {
    while (variable && is_absent(variable->value))
        variable = variable->outer;
    return variable;
}

/* These retain the value. */
void variable_bind(Variable *variable, Value value);
void variable_hoist(Variable *variable, Value value);

/* A new record of what is bound now. */
Table *scope_snapshot(const Scope *scope);

#endif
