/* The builtins that speak to the user: format, assert and abort. */
#include "check/domain/diagnostic.h"
#include "check/rules/rules.h"
#include "check/walk/walk.h"

/* Every field of a template accepts 0, so 0 stands in for an unknown value that is no tensor with
 * an axis. */
const AbstractValue *format_rule(Checker *c, const BuiltinUse *use) {
    const AbstractValue **args = copy_of_arguments(use);
    bool is_exact = true;
    for (size_t i = 1; i < use->count; i++) {
        if (element_count(args[i]) == 0)
            return NULL;
        if (is_absent(args[i]->known) && rank_of(args[i]) < 1) {
            args[i] = abstract_number(c, 0);
            is_exact = false;
        }
    }
    const AbstractValue *text = abstract_eval_builtin(c, use, args);
    return text && (is_exact || is_never(text)) ? text : NULL;
}

/* `assert` ends a path as `abort` does, and raises no diagnostic. */
const AbstractValue *assert_rule(Checker *c, const BuiltinUse *use) {
    if (truth_of(c, use->args[0]) == NO || !may_be_single(use->args[0]))
        c->analysis->end_path(c);
    return NULL;
}

/* A program's own `abort` is intended. One in std is how a library function refuses its arguments.
 */
const AbstractValue *abort_rule(Checker *c, const BuiltinUse *use) {
    Value message = use->args[0]->known;
    if (c->script->module->source.is_std && !is_never(use->args[0]))
        runtime_error(c, use->at, "%s",
                      message.kind == KIND_STR ? str_c(message.str)
                                               : "this call refuses its arguments");
    return NULL;
}
