/* scope.h: the scopes whose names are not known until the program runs.
 *
 * An import can bind any name, so a file's top level, and a block with an import inside, keep their
 * variables in a table. Every other scope lives in the slots of a frame (frame.h), and lies inside
 * these.
 *
 * Looking up a name always gives a Variable, unbound if need be, which points at the next scope's
 * Variable for that name. To read a name is to follow those pointers to the first value. So code
 * can cache the Variable with no invalidation, and still see a binding that is made later. */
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

    /* A variable may have a value and yet be unbound: it holds a builtin or a hoisted declaration.
     * Hoisting replaces such a value, and a module does not export it. */
    bool bound;
    struct Variable *next_bound;
} Variable;

struct Scope {
    Container container;
    Scope *parent;         /* NULL for the entry file and for a module of std */
    const Table *builtins; /* NULL for a block */
    Table *variables;
    Variable *first_bound, **last_bound; /* in order of first binding */
};

/* A file's top level, as a temporary. Each builtin's name starts out in it as an unbound variable
 * that holds the builtin. So a call finds a builtin in one step, and no binding in another scope
 * can hide it. `parent` may be NULL, and `builtins` must outlive the scope. */
Scope *scope_top_level(const Table *builtins, Scope *parent);

/* A block's scope, as a temporary. */
Scope *scope_block(Scope *parent);

/* The variable belongs to the scope. */
Variable *scope_variable(Scope *scope, Str *name);

/* The innermost variable of the chain that has a value, or NULL. */
static inline Variable *variable_in_force(Variable *variable) {
    while (variable && is_absent(variable->value))
        variable = variable->outer;
    return variable;
}

/* Whether the variable's value is the builtin of its name. */
bool variable_holds_builtin(const Variable *variable);

/* These retain the value. */
void variable_bind(Variable *variable, Value value);
void variable_hoist(Variable *variable, Value value);

/* A new record of what is bound now. */
Table *scope_snapshot(const Scope *scope);

/* As scope_snapshot(), without the names that start with `_`, which a module of std keeps
 * private. */
Table *scope_public_snapshot(const Scope *scope);

#endif
