/* checker.h: the state of one check.
 *
 * One walker goes over the program twice, evaluating it on facts in place of values.
 *
 * The base pass enforces the contracts. It takes every branch, visits every named
 * function, trusts annotations, knows no value but a literal where it stands, and
 * does not look inside imports. Whatever it finds is an error.
 *
 * The deep pass follows the run. It knows values, takes only the branches that can
 * be taken, enters imports, and trusts no annotation, since the run does not. What
 * it finds is an error only if every run gets there, and otherwise a warning. */
#ifndef TWILL_CHECK_DOMAIN_CHECKER_H
#define TWILL_CHECK_DOMAIN_CHECKER_H

#include "base/error.h"
#include "check/check.h"
#include "check/domain/flow.h"
#include "check/domain/symbol.h"

/* A call that is being walked, or a file's top level. */
typedef struct Activation {
    struct Activation *caller;
    const Node *function; /* NULL for a top level */
    Script *script;
    Span site; /* without a source for the checked file, `main`, and a definition */
    size_t depth;
    size_t paths_waiting; /* at its start */

    Merge *returns;
    struct Loop *loop; /* the innermost */

    /* For the base pass */
    bool is_definition;               /* the function is being checked for any call at all */
    const AbstractValue *result_type; /* its declared named type, or NULL */
    const AbstractValue *returned;    /* the join of each `return` so far */
    bool has_returned_value;
} Activation;

/* A file whose top level is being walked. */
typedef struct Opening {
    const struct Opening *outer;
    Script *script;
    Lookup *imported;     /* the scripts that a plain import now skips */
    size_t paths_waiting; /* when that set was started */
    bool is_aliased;
} Opening;

enum { SMALL_NUMBERS = 256 };

struct Checker {
    Arena arena;
    Machine *machine;
    CheckPurpose purpose;
    const AbstractValue *small_numbers[SMALL_NUMBERS];
    List *kept; /* the objects that facts and spans point into */

    /* The program */
    Module *module;
    Script *entry;
    Script *prelude;
    Table *scripts; /* by identity; NULL for one that cannot be read */
    Table *symbols;
    Lookup declarations; /* by node */
    size_t source_bytes;
    bool has_units; /* some file declares one */

    /* Where the walk is */
    bool is_deep;
    Script *script;
    struct Env *env, *global;
    Activation *activation;
    const Opening *opening;
    Flow flow;

    /* The budget */
    Time steps;
    Time deadline; /* after which the present call or loop is wound up without further detail */
    Time limit;    /* after which the pass is given up */

    size_t unknown_subscripts; /* met so far outside std */

    /* The base pass */
    Time definition_began; /* of the innermost function being checked at its definition, or 0 */
    size_t generation;     /* moves on when a remembered call may no longer give the same */
    Lookup types;          /* by annotation */
    struct Env *plainly_imported; /* the names that plain imports may bind */
    bool has_plain_import, has_alias, has_unread_plain_import;
    bool has_late_plain_import; /* one that follows a declaration of the checked file */

    /* The deep pass: see share.h */
    bool is_written_blindly[ABSTRACT_KINDS];
    bool loose_code_writes[ABSTRACT_KINDS];
    struct Callee *loose;  /* those not yet accounted for */
    Time oldest_loss;      /* the earliest birth of anything that has lately become unknown */
    Time oldest_overwrite; /* the same for the elements of tensors */
    Time tensor_written[MAX_KNOWN_ELEMENTS + 1];
    bool has_called_blindly, may_have_written_files;

    /* What comes of it */
    struct Raised *raised_so_far; /* latest first */
    struct Raised *settled;       /* those that stand even if the pass is given up */
    struct Raised *raised;        /* the one that notes go to, or NULL */
    Lookup type_errors;           /* the culprits of those of the base pass */
    size_t trials;                /* loops whose findings may yet be withdrawn */
    Lookup seen[2];               /* for an editor: facts by node, in each pass */
    struct Env *top_levels[2];
    const AbstractValue *result;
};

#define NEW(c, Type) ((Type *)arena_alloc(&(c)->arena, sizeof(Type)))
#define NEW_ARRAY(c, Type, count) ((Type *)arena_alloc(&(c)->arena, (count) * sizeof(Type)))

/* Ends the pass. What it has found so far stands. */
_Noreturn void give_up(void);

static inline void spend(Checker *c, size_t steps) {
    c->steps += steps;
    if (UNLIKELY(c->steps > c->limit))
        give_up();
    check_stack();
}

/* Whether to settle for less, so that enough is left for the rest of the program. A branch that
 * only some runs take can give no error, and so gets little. */
static inline bool is_pressed(const Checker *c) {
    enum { STEPS_IN_DOUBT = 6000 };
    return c->steps > c->deadline || (c->is_deep && c->flow.branches_waiting &&
                                      c->steps - c->flow.doubt_began > STEPS_IN_DOUBT);
}

/* Calls body. If that fails, gives its message as a temporary, and otherwise NULL. */
const char *attempt(ProtectedFn *body, void *data);

static inline Span span_of(const Checker *c, const Node *node) {
    return (Span){&c->script->module->source, node->at};
}

static inline Value opaque_value(const void *pointer) {
    return (Value){.kind = KIND_OPAQUE, .opaque = pointer};
}

#endif
