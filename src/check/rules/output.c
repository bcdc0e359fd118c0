/* The builtins that speak to the user: format, assert and abort. */
#include "check/domain/diagnostic.h"
#include "check/rules/rules.h"
#include "check/walk/walk.h"

/* 0 suits every field, so it stands in for whatever is not known to be wrong for some. */
static const AbstractValue *formatted(Checker *c, const Use *use) {
    if (!c->is_deep)
        return NULL;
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

/* `assert` ends a path as `abort` does, and is never a finding. */
static const AbstractValue *asserted(Checker *c, const Use *use) {
    c->flow.is_dead |= truth_of(c, use->args[0]) == NO || rank_of(use->args[0]) > 0;
    return NULL;
}

/* A program's own `abort` is meant. One in std is how a library function refuses its arguments. */
static const AbstractValue *aborted(Checker *c, const Use *use) {
    Value message = use->args[0]->known;
    if (c->script->module->source.is_std && !is_never(use->args[0]))
        runtime_error(c, use->at, "%s",
                      message.kind == KIND_STR ? str_c(message.str)
                                               : "this call refuses its arguments");
    return NULL;
}

const Rule output_rules[] = {
    {"format", formatted},
    {"assert", asserted},
    {"abort", aborted},
    {0},
};
