/* rules.h: what the checker knows of a builtin beyond its declaration.
 *
 * The declaration gives the arguments and the kind of result, and a tensor builtin's
 * body gives its shape rule. What is left is the effect on units, what can be said
 * when an argument is unknown, and the builtins that build, change or call values.
 * Each rule serves both analyses. */
#ifndef TWILL_CHECK_RULES_RULES_H
#define TWILL_CHECK_RULES_RULES_H

#include "check/walk/call.h"

typedef enum {
    /* How the result is found. With neither, by its rule if it has one, or from its declaration. */
    SHAPED = 1 << 0, /* by abstract evaluation of the body on hollow tensors */
    PURE = 1 << 1,   /* by running the body, if every argument is known */

    /* For the abstract evaluation of a SHAPED builtin */
    RULE_FIRST = 1 << 2,    /* its rule decides whether to evaluate */
    MAKES_TENSOR = 1 << 3,  /* from sizes alone */
    TAKES_IDS = 1 << 4,     /* it takes a list of numbers as it does a vector */
    DIVIDES_SIZES = 1 << 5, /* see AbstractEval.fixes_no_size */

    /* What a SHAPED builtin gives */
    JOINS_PIECES = 1 << 6, /* one tensor from a list of them, in the units of the first */
    GIVES_PIECES = 1 << 7, /* a list of tensors */
    GIVES_MASK = 1 << 8,   /* the 0s and 1s of a comparison */
    SETS_DTYPE = 1 << 9,   /* a dtype that does not depend on its operand's */
    NEVER_BARE = 1 << 10,  /* a tensor, and no plain number, even at rank 0 */

    /* Units. With none of these, the result's are unknown unless the operands are all plain. */
    KEEPS_UNITS = 1 << 11,
    DROPS_UNITS = 1 << 12,
    NEEDS_PLAIN = 1 << 13,
    MULTIPLIES = 1 << 14,
    SQUARES = 1 << 15,
    TAKES_ROOT = 1 << 16,
    RAISES = 1 << 17,

    /* Effects */
    WRITES_FILES = 1 << 18,
    CHANGES_LIST = 1 << 19, /* its first argument, in place */
    CHANGES_DICT = 1 << 20,
} BuiltinTrait;

/* All that the checker knows of one builtin. */
typedef struct BuiltinModel {
    Object object;
    const Signature *signature;
    unsigned traits;
    const struct BuiltinRule *rule; /* or NULL */
} BuiltinModel;

/* One call of a builtin. */
typedef struct {
    const Callee *callee;
    unsigned traits; /* the model's, unless a rule knows better for this call */
    const CallRequest *request;
    const Node *at;
    const Signature *signature;
    const AbstractValue **args; /* as arrange() gives them */
    size_t count;
} BuiltinUse;

/* Gives NULL where it has nothing to add to the declared result. */
typedef const AbstractValue *BuiltinRuleFn(Checker *c, const BuiltinUse *use);

typedef struct BuiltinRule {
    const char *names;    /* with a space between each two */
    BuiltinRuleFn *apply; /* for a SHAPED builtin, where abstract evaluation is inconclusive */
} BuiltinRule;

/* Each ends with an entry that has no names. */
extern const BuiltinRule making_rules[], tensor_rules[], list_rules[], keyed_rules[], tree_rules[],
    transform_rules[], output_rules[];

const BuiltinModel *model_of(Checker *c, Callee *builtin);

/* ABSTRACT_UNKNOWN if it changes nothing. */
AbstractKind kind_written_by(unsigned traits);

static inline bool has_trait(const BuiltinUse *use, unsigned any_of) {
    return use->traits & any_of;
}

static inline const char *name_of(const BuiltinUse *use) {
    return use->callee->builtin->name;
}

static inline bool takes_tensor(const Param *param) {
    return param->accepts >> KIND_TENSOR & 1;
}

/* builtin.c */

const AbstractValue *call_builtin(Checker *c, Callee *callee, const CallRequest *request);

/* Says, under the diagnostic just raised, where each argument got its shape. */
void add_argument_origins(Checker *c, const BuiltinUse *use);

/* Calls a function that the builtin was given. */
const AbstractValue *call_back(Checker *c, const Node *at, const AbstractValue *function,
                               const AbstractValue *const *values, size_t count);

/* For a builtin that changes its first argument, when that may be any list or any dict. */
void change_unknown_container(Checker *c, const BuiltinUse *use);

/* declared.c: what the declaration alone says. */
const AbstractValue *declared_result(Checker *c, const BuiltinUse *use);

/* shaped.c */

const AbstractValue *shaped_result(Checker *c, const BuiltinUse *use);

/* Raises a diagnostic if the arguments' units do not suit the builtin. */
const Units *units_of_result(Checker *c, const BuiltinUse *use);

/* The body on stand-ins for these arguments, with a diagnostic if it fails. NULL if inconclusive.
 */
const AbstractValue *abstract_eval_builtin(Checker *c, const BuiltinUse *use,
                                           const AbstractValue *const *args);

/* A temporary, in which a rule may put its own stand-ins. */
const AbstractValue **copy_of_arguments(const BuiltinUse *use);

/* transform.c */

const AbstractValue *call_transformed(Checker *c, const Callee *callee, const CallRequest *request);

#endif
