/* names.h: variables, in scopes that nest as the run time's do. */
#ifndef TWILL_CHECK_DOMAIN_NAMES_H
#define TWILL_CHECK_DOMAIN_NAMES_H

#include "check/domain/checker.h"

typedef struct Slot {
    Cell cell;
    Symbol *symbol;
    struct Slot *next;
    bool is_promised; /* its declaration lies ahead */
    bool is_volatile; /* code that the checker does not follow may assign to it at any time */
    bool is_alias;    /* it names a module */
} Slot;

typedef enum { ENV_BLOCK, ENV_FUNCTION, ENV_MODULE, ENV_GLOBAL } EnvKind;

typedef struct Env {
    struct Env *parent;
    EnvKind kind;
    uint32_t depth;
    Time born;
    Slot *latest;
    size_t count;
    Lookup slots;           /* by symbol, once there are more than FEW_VARIABLES */
    const Node *unpromised; /* a block's statements, until a function is made in it */
    bool is_exposed;        /* to a function that has got loose */
} Env;

Env *env_new(Checker *c, Env *parent, EnvKind kind);

enum { FEW_VARIABLES = 6 };

/* The scope's own variable of that name, or NULL. */
static inline Slot *own_slot(const Env *env, const Symbol *symbol) {
    if (env->count > FEW_VARIABLES)
        return lookup_get(&env->slots, symbol);
    Slot *slot = env->latest;
    while (slot && slot->symbol != symbol)
        slot = slot->next;
    return slot;
}

/* The innermost variable of that name, or NULL where the name means a builtin or nothing. */
Slot *find_slot(const Env *env, const Symbol *symbol);

/* What a name of the present file holds here, or NULL if nothing binds it. */
const AbstractValue *peek_variable(Checker *c, const Name *name);

/* The same, with a finding if nothing does. */
const AbstractValue *read_variable(Checker *c, const Node *name);

/* Whether it names a module. */
bool is_alias(Checker *c, const Name *name);

/* Whether the base pass cannot tell that nothing binds the name. */
bool may_be_imported(const Checker *c, const Symbol *symbol);

/* Binds in that scope, as `let` does. */
Slot *declare_in(Checker *c, Env *env, Symbol *symbol, const AbstractValue *value);

/* The same in the present scope, for the name of a node. */
Slot *declare_variable(Checker *c, const Node *named, const AbstractValue *value);

void assign_variable(Checker *c, const Node *name, const AbstractValue *value);

/* For the base pass: lets functions see the names that these statements will declare. */
void promise_declarations(Checker *c, Env *env, Script *script, const Node *statements);

/* The base pass keeps no values, and cannot see what becomes of a list. */
const AbstractValue *as_stored(Checker *c, const AbstractValue *value);

/* editor.c: notes what a node stands for, if an editor will ask. */
void remember(Checker *c, const Node *node, const AbstractValue *value);

#endif
