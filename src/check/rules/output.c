/* The builtins that speak to the user: format, assert and abort. */
#include "check/domain/diagnostic.h"
#include "check/domain/number.h"
#include "check/rules/rules.h"
#include "check/walk/walk.h"

/* A number or a list of numbers as a message would show it, with formulas and `_`; or NULL. */
static const char *sketch_of(Checker *c, const AbstractValue *value) {
    if (value->kind == ABSTRACT_STR)
        return value->sketch;
    if (value->kind != ABSTRACT_LIST)
        return rank_of(value) == 0 ? size_text(c, formula_of(c, value)) : NULL;
    const Parts *list = &contents_of(c, value)->parts;
    if (!list->items || list->length > MAX_RANK)
        return NULL;
    Dim sizes[MAX_RANK];
    for (Dim i = 0; i < list->length; i++)
        sizes[i] = formula_of(c, list->items[i]);
    return sizes_text(c, (Shape){sizes, (int)list->length});
}

/* Lets a function of std say why it refuses sizes that are formulas. */
static const AbstractValue *sketched_text(Checker *c, const BuiltinUse *use) {
    const AbstractValue **args = copy_of_arguments(use);
    for (size_t i = 1; i < use->count; i++) {
        const char *sketch = is_absent(args[i]->known) ? sketch_of(c, args[i]) : NULL;
        if (is_absent(args[i]->known))
            args[i] = abstract_str(c, chars_of(sketch ? sketch : "_"));
    }
    const AbstractValue *text = try_builtin(c, use, args);
    if (!text || is_absent(text->known))
        return NULL;
    const char *sketch = arena_copy(&c->arena, str_chars(text->known.str)).bytes;
    return abstract_copy(c, &(AbstractValue){.kind = ABSTRACT_STR, .sketch = sketch});
}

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
    if (text && (is_exact || is_never(text)))
        return text;
    bool may_explain = c->outside && c->script->module->source.is_std && !are_all_known(c, use);
    return may_explain ? sketched_text(c, use) : NULL;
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
    const AbstractValue *message = use->args[0];
    if (!c->script->module->source.is_std || is_never(message))
        return NULL;
    const char *text = message->kind == ABSTRACT_STR ? message->sketch : NULL;
    if (message->known.kind == KIND_STR)
        text = str_c(message->known.str);
    runtime_error(c, use->at, "%s", text ? text : "this call refuses its arguments");
    add_source(c, message);
    return NULL;
}
