/* checker.h: the state that both analyses of a program need.
 *
 * The checker evaluates the syntax tree on abstract values, twice: in the type check
 * (types/type_check.h) and in the abstract interpretation (run/interpretation.h). Each has a state
 * of its own, and a table of the operations in which the two differ (analysis.h). */
#ifndef TWILL_CHECK_DOMAIN_CHECKER_H
#define TWILL_CHECK_DOMAIN_CHECKER_H

#include "base/error.h"
#include "check/domain/flow.h"
#include "check/domain/purpose.h"
#include "check/domain/size.h"
#include "check/domain/symbol.h"

/* A call that is being walked, or a file's top level. An analysis extends it with its own data. */
typedef struct Activation {
    struct Activation *caller;
    const Node *function; /* NULL for a top level */
    Script *script;
    Span site; /* without a source for the checked file, `main`, and a definition */
    size_t depth;
    struct Env *caller_env;
    struct LoopWalk *loop; /* the innermost */
} Activation;

typedef struct {
    struct Raised *all;      /* latest first */
    struct Raised *settled;  /* those that stand even if the analysis gives up */
    struct Raised *latest;   /* the one that notes go to, or NULL */
    Lookup broken_contracts; /* the culprits of the errors that type_error() has raised */
    size_t trials;           /* loops whose diagnostics may yet be withdrawn */
    size_t withdrawals;      /* how often some have been */
} DiagnosticLog;

enum { SMALL_NUMBERS = 256 };

struct Checker {
    Arena arena;
    Machine *machine;
    const AbstractValue *small_numbers[SMALL_NUMBERS];
    List *kept; /* the objects that abstract values and spans point into */

    /* The program */
    Module *module;
    uint32_t entry_start; /* for check_entry(), or 0 */
    Script *entry;
    Script *prelude;
    Table *scripts; /* by identity; NULL for one that cannot be read */
    Table *symbols;
    Lookup declarations; /* by node */
    size_t source_bytes;
    CheckPurpose purpose;

    bool has_units; /* some file declares one */
    bool has_vmap;  /* some file calls it, so a comparison of scalars may give a tensor */

    /* The analysis in progress */
    const struct Analysis *analysis;
    void *state;
    struct Outside *outside; /* the files and arguments of the run, or NULL in the type check */

    /* Where its walk is */
    Script *script;
    struct Env *env, *global;
    Activation *activation;
    Flow flow;

    SizeTable sizes;
    Lookup evaluations; /* walk/eval_memo.h */
    size_t
        turn_dependence; /* counts the signs that a loop's last turn may differ from the others */

    /* Its budget */
    Time steps;
    Time deadline; /* after which the present call or loop is summarised */
    Time limit;    /* after which the analysis gives up */

    /* Its results */
    DiagnosticLog log;
    Lookup *observed;            /* abstract values by node, or NULL if no editor will ask */
    const AbstractValue *result; /* of the checked file's last statement */
};

#define NEW(c, Type) ((Type *)arena_alloc(&(c)->arena, sizeof(Type)))
#define NEW_ARRAY(c, Type, count) ((Type *)arena_alloc(&(c)->arena, (count) * sizeof(Type)))

/* Ends the analysis. Its diagnostics so far stand. */
_Noreturn void give_up(void);

static inline void spend(Checker *c, size_t steps) {
    c->steps += steps;
    if (UNLIKELY(c->steps > c->limit))
        give_up();
    check_stack();
}

/* Calls body. If that fails, gives its message as a temporary, and otherwise NULL. */
const char *attempt(ProtectedFn *body, void *data);

static inline Span span_of(const Checker *c, const Node *node) {
    return (Span){.source = &c->script->module->source, .range = node->at};
}

/* The symbol for a name of the file that is being walked. */
static inline Symbol *symbol_of(Checker *c, const Name *name) {
    return symbol_in(c, c->script, name);
}

static inline Value opaque_value(const void *pointer) {
    return (Value){.kind = KIND_OPAQUE, .opaque = pointer};
}

#endif
