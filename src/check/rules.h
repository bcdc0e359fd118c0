/* rules.h: what the checker knows of a builtin beyond its declaration.
 *
 * The declaration gives the arguments and the kind of result, and a tensor builtin's
 * body gives its shape rule. What is left is the effect on units, what can be said
 * when an argument is unknown, and the builtins that build, change or call values. */
#ifndef TWILL_RULES_H
#define TWILL_RULES_H

#include "check/call.h"

enum {
    /* How the result is found */
    SHAPED = 1 << 0,       /* by rehearsing the body on hollow tensors */
    PURE = 1 << 1,         /* by running the body, if every argument is known */
    MAKES_TENSOR = 1 << 2, /* from sizes alone */
    TAKES_IDS = 1 << 3,    /* a list of numbers does for it what a vector would */
    DIVIDES_SIZES = 1 << 4,

    /* What the base pass knows */
    IN_BASE = 1 << 5,   /* its result */
    GIVES_I64 = 1 << 6, /* a whole number, which counts as an I64 */
    NEEDS_NUMBERS = 1 << 7,
    SPARES_SCALARS = 1 << 8, /* the axis of a scalar is not judged */

    /* Units. With none of these, the result is plain if the arguments are, and otherwise unknown.
     */
    KEEPS_UNITS = 1 << 9,
    DROPS_UNITS = 1 << 10,
    NEEDS_PLAIN = 1 << 11,
    MULTIPLIES = 1 << 12,

    COMPARES = 1 << 13,
    WRITES_FILES = 1 << 14,
    CHANGES_FIRST = 1 << 15, /* a list or a dict, in place */
};

/* One call of a builtin. */
typedef struct {
    const Callee *callee;
    const Request *request;
    const Node *at;
    const Signature *signature;
    const Fact **args; /* as arrange() gives them */
    size_t count;
} Use;

/* Gives NULL where it has nothing to add to the declared result. */
typedef const Fact *RuleFn(Checker *c, const Use *use);

typedef struct Rule {
    const char *names; /* with a space between each two */
    RuleFn *apply;     /* for a SHAPED builtin, only if the rehearsal is inconclusive */
} Rule;

/* Each ends with an entry that has no names. */
extern const Rule tensor_rules[], collection_rules[], tree_rules[];

const Fact *fact_builtin(Checker *c, const Builtin *builtin);

/* FACT_UNKNOWN if it changes nothing. */
FactKind kind_written_by(const Callee *builtin);

/* builtin.c */

const Fact *call_builtin(Checker *c, const Callee *callee, const Request *request);

/* The body on stand-ins for these arguments, with a finding if it fails. NULL if inconclusive. */
const Fact *rehearse_builtin(Checker *c, const Use *use, const Fact *const *args);

/* Calls a function that the builtin was given. */
const Fact *call_back(Checker *c, const Node *at, const Fact *function, const Fact *const *values,
                      size_t count);

static inline bool is_named(const Use *use, const char *name) {
    return strcmp(use->callee->builtin->name, name) == 0;
}

/* tree.c */

const Fact *call_transformed(Checker *c, const Callee *callee, const Request *request);

#endif
