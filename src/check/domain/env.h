/* env.h: variables, in environments that nest as the run time's scopes do. */
#ifndef TWILL_CHECK_DOMAIN_ENV_H
#define TWILL_CHECK_DOMAIN_ENV_H

#include "check/domain/checker.h"

typedef struct EnvSlot {
    AbstractCell cell;
    Symbol *symbol;
    struct EnvSlot *next;
    bool is_forward;  /* its declaration lies ahead */
    bool is_volatile; /* code that the checker does not follow may assign to it at any time */
    bool is_alias;    /* it names a module */
} EnvSlot;

typedef enum { ENV_BLOCK, ENV_FUNCTION, ENV_FILE } EnvKind;

typedef struct Env {
    struct Env *parent;
    EnvKind kind;
    uint32_t depth;
    Time born;
    EnvSlot *latest;
    size_t count;
    Lookup slots;           /* by symbol, once there are more than FEW_VARIABLES */
    const Node *undeclared; /* see declare_ahead() in types/names.c */
    bool has_escaped;       /* a closure over it has: see run/escape.h */
} Env;

Env *env_new(Checker *c, Env *parent, EnvKind kind);

enum { FEW_VARIABLES = 6 };

/* The environment's own variable of that name, or NULL. */
static inline EnvSlot *own_slot(const Env *env, const Symbol *symbol) {
    if (env->count > FEW_VARIABLES)
        return lookup_get(&env->slots, symbol);
    EnvSlot *slot = env->latest;
    while (slot && slot->symbol != symbol)
        slot = slot->next;
    return slot;
}

/* The innermost variable of that name, or NULL where the name means a builtin or nothing. No
 * variable beyond a file's top level hides a builtin. */
EnvSlot *find_slot(const Env *env, const Symbol *symbol);

/* A new variable. The environment has none of that name. */
EnvSlot *slot_new(Checker *c, Env *env, Symbol *symbol, const AbstractValue *value);

void slot_store(Checker *c, EnvSlot *slot, const AbstractValue *value);

/* `; did you mean ...?` for a name that nothing binds, or an empty text. */
const char *likely_name(Checker *c, Chars written);

/* The message for reading such a name, as a temporary. */
const char *unbound_name_text(Checker *c, const Symbol *symbol);

void observe_value(Checker *c, const Node *node, const AbstractValue *value);

/* Notes what a node stands for, if an editor will ask. */
static inline void record_for_editor(Checker *c, const Node *node, const AbstractValue *value) {
    if (UNLIKELY(c->observed))
        observe_value(c, node, value);
}

#endif
