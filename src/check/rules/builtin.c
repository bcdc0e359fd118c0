/* A call of a builtin: its arguments, and which way its result is found. */
#include "check/domain/diagnostic.h"
#include "check/domain/source.h"
#include "check/domain/units.h"
#include "check/rules/rules.h"
#include "vm/invoke.h"

const AbstractValue *call_back(Checker *c, const Node *at, const AbstractValue *function,
                               const AbstractValue *const *values, size_t count) {
    Mark mark = temporaries_mark();
    const AbstractValue *result =
        call_abstract(c, function, &(CallRequest){.at = at, .values = values, .count = count});
    temporaries_cut(mark);
    return result;
}

void change_unknown_container(Checker *c, const BuiltinUse *use) {
    for (size_t i = 0; i < use->count; i++)
        escape(c, use->args[i]);
    write_any(c, abstract_any(kind_written_by(use->traits)));
}

/* Arguments */

static bool may_accept(const Param *param, const AbstractValue *value) {
    if (may_be_anything(value) || param->accepts >> run_time_kind(value) & 1)
        return true;
    if (value->kind != ABSTRACT_TENSOR)
        return false;
    return (param->accepts & SINGLE_TENSORS && may_be_single(value)) ||
           (param->accepts & SEQUENCE_TENSORS && rank_of(value) != 0);
}

void add_argument_origins(Checker *c, const BuiltinUse *use) {
    enum { PIECES_SHOWN = 4 };
    for (size_t i = 0; i < use->count; i++) {
        const AbstractValue *argument = use->args[i];
        if (!argument)
            continue;
        add_origin(c, argument, written_as(use->request, argument),
                   name_of_slot(use->signature, i));
        const Parts *list =
            argument->kind == ABSTRACT_LIST ? &contents_of(c, argument)->parts : NULL;
        for (Dim k = 0; list && list->items && k < list->length && k < PIECES_SHOWN; k++)
            add_origin(c, list->items[k], NULL, scratch_text("item %d", (int)k));
    }
}

static void refuse_argument(Checker *c, const BuiltinUse *use, size_t index) {
    const Param *param = param_at(use->signature, index);
    const AbstractValue *argument = use->args[index];
    runtime_error(c, use->at, "%s: %s", name_of(use),
                  param_refusal(param, name_of_slot(use->signature, index), run_time_kind(argument),
                                abstract_text(c, argument)));
    add_argument_origins(c, use);
}

/* A table's column is taken to be whichever of its two forms the parameter accepts, since the
 * run fails here if it is the other. */
static const AbstractValue *as_taken_by(const Param *param, const AbstractValue *argument) {
    bool takes_list = param->accepts >> KIND_LIST & 1;
    if (!has_outline(argument, OUTLINE_COLUMN) || takes_list == takes_tensor(param) ||
        param->accepts & SEQUENCE_TENSORS)
        return argument;
    return takes_list ? argument->outline.texts : argument->outline.tensor;
}

/* Where it matters whether an Arr[T] is a list or a vector, the rules see an unknown value. */
static bool accepts_arguments(Checker *c, const BuiltinUse *use) {
    for (size_t i = 0; i < use->count; i++) {
        const AbstractValue *argument = use->args[i];
        if (!argument)
            continue;
        if (is_never(argument) && has_trait(use, SHAPED | PURE))
            return false;
        const Param *param = param_at(use->signature, i);
        use->args[i] = argument = as_taken_by(param, argument);
        if (may_be_vector(argument) && (takes_tensor(param) || param->accepts & SINGLE_TENSORS)) {
            use->args[i] = UNKNOWN;
        } else if (!may_accept(param, argument)) {
            refuse_argument(c, use, i);
            return false;
        }
    }
    return true;
}

/* The result */

/* Whether it is a known value or a list of them. A hollow stand-in is not enough here: printing
 * one of the shape [1e15, 0] would take too long. */
static bool is_known(Checker *c, const AbstractValue *value) {
    if (value->kind != ABSTRACT_LIST)
        return !is_absent(known_value(c, value));
    const Parts *list = &contents_of(c, value)->parts;
    for (Dim i = 0; list->items && i < list->length; i++)
        if (is_absent(known_value(c, list->items[i])))
            return false;
    return list->items || (list->step != 0 && !is_open(list->length));
}

bool are_all_known(Checker *c, const BuiltinUse *use) {
    for (size_t i = 0; i < use->count; i++)
        if (use->args[i] && !is_known(c, use->args[i]))
            return false;
    return true;
}

/* The Opt that a PURE builtin has given, as the analysis represents it. */
static const AbstractValue *known_optional(Checker *c, const AbstractValue *opt) {
    const AbstractValue *payload = opt->parts.rest;
    return c->analysis->optional(c, OPT_TYPE, payload ? YES : NO, payload ? payload : NEVER);
}

/* Constant folding, for a builtin that a recorded call may not repeat. */
const AbstractValue *folded_rule(Checker *c, const BuiltinUse *use) {
    bool asks_script_folder = strcmp(name_of(use), "resolve_path") == 0 && !use->args[1];
    if (!c->outside || asks_script_folder || !are_all_known(c, use))
        return NULL;
    return try_builtin(c, use, use->args);
}

static const AbstractValue *pure_result(Checker *c, const BuiltinUse *use) {
    const AbstractValue *result =
        are_all_known(c, use) ? abstract_eval_builtin(c, use, use->args) : NULL;
    if (!result)
        result = with_bounds(c, use, declared_result(c, use));
    else if (result->kind == ABSTRACT_CASE)
        result = known_optional(c, result);
    return c->has_units ? in_units(c, result, units_of_result(c, use)) : result;
}

const AbstractValue *call_builtin(Checker *c, Callee *callee, const CallRequest *request) {
    if (!callee->signature)
        callee->signature = signature_of(c->machine, callee->builtin);
    const Signature *signature = callee->signature;
    BuiltinUse use = {.callee = callee,
                      .traits = callee->builtin->traits,
                      .request = request,
                      .at = request->at,
                      .signature = signature,
                      .args = arrange(c, signature, request, callee->builtin->name),
                      .count = slot_count_for(signature, request->count)};
    if (!use.args || !accepts_arguments(c, &use))
        return NEVER;
    if (has_trait(&use, TOUCHES_HOST))
        note_effect(&c->flow, 0);
    if (has_trait(&use, WRITES_FILES))
        note_files_written(c, &use);
    if (has_trait(&use, SHAPED))
        return shaped_result(c, &use);
    const AbstractValue *result = apply_rule(c, &use);
    if (!has_trait(&use, PURE))
        return result ? result : declared_result(c, &use);
    return with_source_among(c, result ? result : pure_result(c, &use), use.args, use.count);
}
