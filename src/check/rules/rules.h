/* rules.h: the checker's treatment of builtins, as their declarations direct (vm/builtin_traits.h).
 *
 * A tensor builtin's body is its first shape rule: the checker runs it on hollow tensors. The rules
 * here say what is left. Each serves both analyses. */
#ifndef TWILL_CHECK_RULES_RULES_H
#define TWILL_CHECK_RULES_RULES_H

#include "check/walk/call.h"

/* One call of a builtin. */
typedef struct {
    const Callee *callee;
    unsigned traits; /* the builtin's, unless a rule knows better for this call */
    const CallRequest *request;
    const Node *at;
    const Signature *signature;
    const AbstractValue **args; /* as arrange() gives them */
    size_t count;
} BuiltinUse;

/* Gives NULL where it has nothing to add to the declared result. */
typedef const AbstractValue *BuiltinRuleFn(Checker *c, const BuiltinUse *use);

#define DECLARE_RULE(NAME, name) BuiltinRuleFn name##_rule;
BUILTIN_RULES(DECLARE_RULE)
#undef DECLARE_RULE

/* NULL if the builtin has no rule. For a SHAPED one, it serves where abstract evaluation is
 * inconclusive. */
const AbstractValue *apply_rule(Checker *c, const BuiltinUse *use);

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

/* The argument for the parameter of that name, or NULL. */
const AbstractValue *argument_named(const BuiltinUse *use, const char *name);

/* builtin.c */

/* Whether each argument is a known value, or a list of them. */
bool are_all_known(Checker *c, const BuiltinUse *use);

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

/* The body on stand-ins for these arguments, with a diagnostic if it fails. NULL if inconclusive.
 */
const AbstractValue *abstract_eval_builtin(Checker *c, const BuiltinUse *use,
                                           const AbstractValue *const *args);

/* The same without a diagnostic, and so NULL if it fails. */
const AbstractValue *try_builtin(Checker *c, const BuiltinUse *use,
                                 const AbstractValue *const *args);

/* A temporary, in which a rule may put its own stand-ins. */
const AbstractValue **copy_of_arguments(const BuiltinUse *use);

/* units.c: raises a diagnostic if the arguments' units do not suit the builtin. */
const Units *units_of_result(Checker *c, const BuiltinUse *use);

/* bounds.c: the result, as a count or a share if the builtin is sure to give one (number.h). */
const AbstractValue *with_bounds(Checker *c, const BuiltinUse *use, const AbstractValue *result);

/* files.c: for a builtin that WRITES_FILES. */
void note_files_written(Checker *c, const BuiltinUse *use);

/* transform.c */

const AbstractValue *call_transformed(Checker *c, const Callee *callee, const CallRequest *request);

/* vmap.c */

const AbstractValue *call_mapped(Checker *c, const Callee *callee, const CallRequest *request);

#endif
