/* rules.h: what the checker knows of a builtin beyond its declaration.
 *
 * The declaration gives the arguments and the kind of result, and a tensor builtin's
 * body gives its shape rule. What is left is the effect on units, what can be said
 * when an argument is unknown, and the builtins that build, change or call values. */
#ifndef TWILL_CHECK_RULES_RULES_H
#define TWILL_CHECK_RULES_RULES_H

#include "check/walk/call.h"

enum {
    /* How the result is found */
    SHAPED = 1 << 0,        /* by rehearsing the body on hollow tensors */
    PURE = 1 << 1,          /* by running the body, if every argument is known */
    RULE_FIRST = 1 << 2,    /* SHAPED, but its rule decides whether to rehearse */
    MAKES_TENSOR = 1 << 3,  /* from sizes alone */
    TAKES_IDS = 1 << 4,     /* a list of numbers does for it what a vector would */
    DIVIDES_SIZES = 1 << 5, /* see AbstractEval.fixes_no_size */

    /* What the result is */
    JOINS_PIECES = 1 << 6, /* one tensor from a list of them, in the units of the first */
    GIVES_PIECES = 1 << 7,
    GIVES_MASK = 1 << 8,
    SETS_DTYPE = 1 << 9,
    NEVER_BARE = 1 << 10, /* a tensor, and no plain number, even at rank 0 */

    /* What the base pass knows, and what it leaves to the deep one */
    IN_BASE = 1 << 11,   /* its result */
    GIVES_I64 = 1 << 12, /* a whole number, which counts as an I64 */
    NEEDS_NUMBERS = 1 << 13,
    NEEDS_ONE_ELEMENT = 1 << 14,
    TAKES_SIZES = 1 << 15,    /* a list of constants is judged as a shape */
    SPARES_SCALARS = 1 << 16, /* the axis of a scalar is not judged */
    SPARES_EMPTY = 1 << 17,   /* nor is a tensor with no elements */
    SPARES_ALL = 1 << 18,

    /* Units. With none of these, the result's are unknown unless the arguments are all plain. */
    KEEPS_UNITS = 1 << 19,
    DROPS_UNITS = 1 << 20,
    NEEDS_PLAIN = 1 << 21,
    MULTIPLIES = 1 << 22,
    SQUARES = 1 << 23,
    TAKES_ROOT = 1 << 24,
    RAISES = 1 << 25,

    /* Effects */
    WRITES_FILES = 1 << 26,
    CHANGES_LIST = 1 << 27, /* its first argument, in place */
    CHANGES_DICT = 1 << 28,
};

/* One call of a builtin. */
typedef struct {
    const Callee *callee;
    unsigned traits; /* the callee's, unless a rule knows better for this call */
    const Request *request;
    const Node *at;
    const Signature *signature;
    const AbstractValue **args; /* as arrange() gives them */
    size_t count;
} Use;

/* Gives NULL where it has nothing to add to the declared result. */
typedef const AbstractValue *RuleFn(Checker *c, const Use *use);

typedef struct Rule {
    const char *names; /* with a space between each two */
    RuleFn *apply;     /* for a SHAPED builtin, where the rehearsal is inconclusive */
} Rule;

/* Each ends with an entry that has no names. */
extern const Rule making_rules[], tensor_rules[], list_rules[], keyed_rules[], tree_rules[],
    transform_rules[], output_rules[];

const AbstractValue *abstract_builtin(Checker *c, const Builtin *builtin);

/* ABSTRACT_UNKNOWN if it changes nothing. */
AbstractKind kind_written_by(const Callee *builtin);

static inline bool has_trait(const Use *use, unsigned any_of) {
    return use->traits & any_of;
}

static inline const char *name_of(const Use *use) {
    return use->callee->builtin->name;
}

static inline bool takes_tensor(const Param *param) {
    return param->accepts >> KIND_TENSOR & 1;
}

/* builtin.c */

const AbstractValue *call_builtin(Checker *c, const Callee *callee, const Request *request);

bool may_accept(const Param *param, const AbstractValue *value);

/* Says, under the finding just raised, where each argument got its shape. */
void add_argument_origins(Checker *c, const Use *use);

/* Calls a function that the builtin was given. */
const AbstractValue *call_back(Checker *c, const Node *at, const AbstractValue *function,
                               const AbstractValue *const *values, size_t count);

/* For a builtin that changes its first argument, when that may be any list or any dict. */
void change_blindly(Checker *c, const Use *use);

/* declared.c: what the declaration alone says. */
const AbstractValue *declared_result(Checker *c, const Use *use);

/* shaped.c */

const AbstractValue *shaped_result(Checker *c, const Use *use);

/* The body on stand-ins for these arguments, with a finding if it fails. NULL if inconclusive. */
const AbstractValue *abstract_eval_builtin(Checker *c, const Use *use,
                                           const AbstractValue *const *args);

/* A temporary, in which a rule may put its own stand-ins. */
const AbstractValue **copy_of_arguments(const Use *use);

/* transform.c */

const AbstractValue *call_transformed(Checker *c, const Callee *callee, const Request *request);

#endif
