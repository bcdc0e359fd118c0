/* A call of a tensor builtin: its abstract evaluation, and the units and dtype of what that gives.
 */
#include "check/domain/diagnostic.h"
#include "check/domain/units.h"
#include "check/rules/rules.h"
#include "check/walk/hint.h"
#include "vm/invoke.h"

/* Abstract evaluation */

typedef struct {
    Machine *machine;
    const BuiltinUse *use;
} Running;

static Value run_body(const Value *values, void *data) {
    const Running *running = data;
    const BuiltinUse *use = running->use;
    const DType *dtype = use->request->dtype;
    return run_builtin(&(Args){.machine = running->machine,
                               .builtin = use->callee->builtin,
                               .values = values,
                               .count = use->count,
                               .dtype = dtype ? *dtype : F64,
                               .has_dtype = dtype != NULL,
                               .shapes_only = true,
                               .signature = use->signature});
}

/* The argument whose elements the result is made of: see AbstractEval.subject. There is none for a
 * call on one known number, which is cheap to compute. */
static const AbstractValue *const *subject_among(const BuiltinUse *use,
                                                 const AbstractValue *const *args) {
    if (!has_trait(use, SHAPED) || has_trait(use, MAKES_TENSOR))
        return NULL;
    for (size_t i = 0; i < use->count; i++)
        if (args[i] && (args[i]->kind == ABSTRACT_TENSOR || args[i]->kind == ABSTRACT_LIST))
            return use->count == 1 && value_is_scalar(args[i]->known) ? NULL : &args[i];
    return NULL;
}

const AbstractValue *abstract_eval_builtin(Checker *c, const BuiltinUse *use,
                                           const AbstractValue *const *args) {
    Running running = {.machine = c->machine, .use = use};
    AbstractEval eval = {.run = run_body,
                         .data = &running,
                         .operands = args,
                         .count = use->count,
                         .subject = subject_among(use, args),
                         .lists_are_vectors = has_trait(use, TAKES_IDS),
                         .fixes_no_size = has_trait(use, DIVIDES_SIZES)};
    EvalOutcome outcome = abstract_eval(c, &eval);
    if (!outcome.failure)
        return outcome.result;
    runtime_error(c, use->at, "%s: %s", name_of(use), outcome.failure);
    add_argument_origins(c, use);
    if (use->count == 2 && args[0] && args[1] && takes_tensor(param_at(use->signature, 1)))
        add_hint(c, &eval, has_trait(use, MULTIPLIES));
    return NEVER;
}

const AbstractValue **copy_of_arguments(const BuiltinUse *use) {
    return memcpy(scratch(use->count, sizeof(AbstractValue *)), use->args,
                  use->count * sizeof(AbstractValue *));
}

/* Units */

/* The count is bounded because a list may hold itself. */
static const Units *units_of_first_piece(Checker *c, const AbstractValue *x) {
    for (int nesting = 0; x->kind == ABSTRACT_LIST && nesting < MAX_RANK; nesting++) {
        const Parts *list = &contents_of(c, x)->parts;
        if (list->items && list->length == 0)
            break;
        x = list->items ? list->items[0] : list->rest;
    }
    return units_of(x);
}

static bool are_operands_plain(const BuiltinUse *use) {
    for (size_t i = 0; i < use->count; i++) {
        if (!use->args[i] || use->args[i]->kind == ABSTRACT_STR || !units_of(use->args[i]))
            continue;
        const Param *param = param_at(use->signature, i);
        bool is_numeric =
            (takes_tensor(param) && param->type.length > 0) || chars_are(param->type, "Number");
        if (is_numeric)
            return false;
    }
    return true;
}

const Units *units_of_result(Checker *c, const BuiltinUse *use) {
    if (has_trait(use, DROPS_UNITS))
        return NULL;
    const AbstractValue *x = use->args[0];
    const Units *units = units_of(x);
    if (has_trait(use, JOINS_PIECES))
        return units_of_first_piece(c, x);
    if (has_trait(use, KEEPS_UNITS))
        return units_of_first_piece(c, x) ? units : NULL;
    if (has_trait(use, MULTIPLIES | SQUARES))
        return units_times(c, units, has_trait(use, SQUARES) ? units : units_of(use->args[1]), 1);
    if (has_trait(use, TAKES_ROOT))
        return units_of_root(c, use->at, x);
    if (has_trait(use, RAISES))
        return units_of_power(c, use->at, x, use->args[1]);
    if (!has_trait(use, NEEDS_PLAIN))
        return are_operands_plain(use) ? NULL : &ANY_UNITS;
    for (size_t i = 0; i < use->count; i++)
        if (units_clash(units_of(use->args[i]), NULL))
            type_error(c, use->at, use->at, "%s: %s must be a plain number, but is in %s",
                       name_of(use), use->count == 1 ? "x" : "each operand",
                       units_text(units_of(use->args[i])));
    return NULL;
}

/* The result */

static bool has_dtype(const AbstractValue *value) {
    return value->kind == ABSTRACT_TENSOR && value->tensor.has_dtype;
}

static bool have_dtypes(Checker *c, const AbstractValue *pieces) {
    const Parts *parts = &contents_of(c, pieces)->parts;
    for (Dim i = 0; parts->items && i < parts->length; i++)
        if (!has_dtype(parts->items[i]))
            return false;
    return parts->items || has_dtype(parts->rest);
}

static const AbstractValue *finish_tensor(Checker *c, const BuiltinUse *use,
                                          const AbstractValue *tensor, const Units *units) {
    size_t operand_count = has_trait(use, MAKES_TENSOR) ? 0 : use->count;
    AbstractValue *derived = derived_tensor(c, use->at, tensor, use->args, operand_count);
    AbstractTensor *result = &derived->tensor;
    if (use->request->dtype || has_trait(use, SETS_DTYPE))
        result->has_dtype = tensor->tensor.has_dtype;
    else if (has_trait(use, JOINS_PIECES) && use->args[0]->kind == ABSTRACT_LIST)
        result->has_dtype &= have_dtypes(c, use->args[0]);

    bool gives_number = strcmp(use->callee->builtin->result, "F64") == 0;
    if (gives_number && !result->is_integer)
        result->is_bare = result->has_dtype = true;
    result->is_bare &= !has_trait(use, NEVER_BARE);
    result->units = units;
    return derived;
}

static const AbstractValue *finish_pieces(Checker *c, const BuiltinUse *use, const Parts *pieces,
                                          const Units *units) {
    if (!pieces->items) {
        const AbstractValue *each = pieces->rest;
        if (each->kind == ABSTRACT_TENSOR)
            each = finish_tensor(c, use, each, units);
        return abstract_uniform(c, ABSTRACT_LIST, pieces->length, each);
    }
    const AbstractValue **items = NEW_ARRAY(c, const AbstractValue *, (size_t)pieces->length);
    for (Dim i = 0; i < pieces->length; i++)
        items[i] = finish_tensor(c, use, pieces->items[i], units);
    return abstract_items(c, ABSTRACT_LIST, items, (size_t)pieces->length);
}

static const AbstractValue *finish_list(Checker *c, const BuiltinUse *use,
                                        const AbstractValue *list, const Units *units) {
    if (has_trait(use, GIVES_PIECES))
        list = finish_pieces(c, use, &list->parts, units);
    return container_of(c, list);
}

const AbstractValue *shaped_result(Checker *c, const BuiltinUse *use) {
    const Units *units = units_of_result(c, use);
    const AbstractValue *result =
        has_trait(use, RULED_FIRST) ? NULL : abstract_eval_builtin(c, use, use->args);
    if (!result)
        result = apply_rule(c, use);
    if (!result)
        return in_units(c, declared_result(c, use), units);
    if (result->kind == ABSTRACT_TENSOR)
        return finish_tensor(c, use, result, units);
    return result->kind == ABSTRACT_LIST ? finish_list(c, use, result, units) : result;
}
