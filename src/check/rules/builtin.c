/* A call of a builtin: its arguments, and which way its result is found. */
#include "check/domain/diagnostic.h"
#include "check/domain/share.h"
#include "check/rules/rules.h"
#include "vm/invoke.h"

const AbstractValue *call_back(Checker *c, const Node *at, const AbstractValue *function,
                               const AbstractValue *const *values, size_t count) {
    Mark mark = temporaries_mark();
    const AbstractValue *result =
        call_abstract(c, function, &(Request){.at = at, .values = values, .count = count});
    temporaries_cut(mark);
    return result;
}

void change_blindly(Checker *c, const Use *use) {
    for (size_t i = 0; i < use->count; i++)
        share(c, use->args[i]);
    write_blindly(c, kind_written_by(use->callee));
}

/* Arguments */

static bool may_be_single(const AbstractValue *tensor) {
    for (int i = 0; i < rank_of(tensor); i++)
        if (tensor->tensor.shape.dim[i] != 1 && tensor->tensor.shape.dim[i] != OPEN)
            return false;
    return true;
}

bool may_accept(const Param *param, const AbstractValue *value) {
    static const Kind kinds[ABSTRACT_KINDS] = {
        [ABSTRACT_TENSOR] = KIND_TENSOR, [ABSTRACT_BOOL] = KIND_BOOL,
        [ABSTRACT_STR] = KIND_STR,       [ABSTRACT_BYTES] = KIND_BYTES,
        [ABSTRACT_UNIT] = KIND_UNIT,     [ABSTRACT_LIST] = KIND_LIST,
        [ABSTRACT_DICT] = KIND_DICT,     [ABSTRACT_RECORD] = KIND_RECORD,
        [ABSTRACT_CASE] = KIND_CASE,     [ABSTRACT_FUNCTION] = KIND_CLOSURE};
    if (is_unjudged(value) || param->accepts >> kinds[value->kind] & 1)
        return true;
    if (value->kind != ABSTRACT_TENSOR)
        return false;
    return (param->accepts & SINGLE_TENSORS && may_be_single(value)) ||
           (param->accepts & SEQUENCE_TENSORS && rank_of(value) != 0);
}

void add_argument_origins(Checker *c, const Use *use) {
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

/* The base pass looks at little more than the kind of the operand. */
static bool is_judged(const Checker *c, const Use *use, size_t index) {
    bool is_operand = index == 0 || has_trait(use, MULTIPLIES);
    if (c->is_deep || (is_operand && has_trait(use, NEEDS_NUMBERS)))
        return true;
    return has_trait(use, NEEDS_ONE_ELEMENT) && is_fully_known(use->args[index]);
}

static void refuse_argument(Checker *c, const Use *use, size_t index) {
    const Param *param = param_at(use->signature, index);
    bool would_fit_as_tensor = use->args[index]->kind == ABSTRACT_LIST && takes_tensor(param);
    runtime_error(c, use->at, "%s: %s must be %s, but is %s%s", name_of(use),
                  name_of_slot(use->signature, index), param_expectation(param),
                  abstract_text(c, use->args[index]),
                  would_fit_as_tensor ? "; tensor(...) makes a tensor of a list" : "");
    add_argument_origins(c, use);
}

static bool accepts_arguments(Checker *c, const Use *use) {
    for (size_t i = 0; i < use->count; i++) {
        const AbstractValue *argument = use->args[i];
        if (!argument)
            continue;
        if (is_never(argument) && has_trait(use, SHAPED | PURE))
            return false;
        if (!may_accept(param_at(use->signature, i), argument) && is_judged(c, use, i)) {
            refuse_argument(c, use, i);
            return false;
        }
    }
    return true;
}

/* The result */

/* A value, or a list of them. A hollow tensor would not do: one of [1e15, 0] prints at length. */
static bool is_known(Checker *c, const AbstractValue *value) {
    if (value->kind != ABSTRACT_LIST)
        return !is_absent(known_value(c, value));
    const Parts *list = &contents_of(c, value)->parts;
    for (Dim i = 0; list->items && i < list->length; i++)
        if (is_absent(known_value(c, list->items[i])))
            return false;
    return list->items || list->step != 0;
}

static bool are_all_known(Checker *c, const Use *use) {
    for (size_t i = 0; i < use->count; i++)
        if (use->args[i] && !is_known(c, use->args[i]))
            return false;
    return true;
}

const AbstractValue *call_builtin(Checker *c, const Callee *callee, const Request *request) {
    const Signature *signature = callee->signature;
    Use use = {.callee = callee,
               .traits = callee->traits,
               .request = request,
               .at = request->at,
               .signature = signature,
               .args = arrange(c, signature, request, chars_of(callee->builtin->name)),
               .count = max_size(request->count, signature->count)};
    if (!use.args || !accepts_arguments(c, &use))
        return NEVER;
    if (!c->is_deep && !has_trait(&use, IN_BASE))
        return UNKNOWN;
    if (has_trait(&use, SHAPED))
        return shaped_result(c, &use);
    const AbstractValue *result = callee->rule ? callee->rule->apply(c, &use) : NULL;
    if (!result && c->is_deep && has_trait(&use, PURE) && are_all_known(c, &use))
        result = abstract_eval_builtin(c, &use, use.args);
    return result ? result : declared_result(c, &use);
}
