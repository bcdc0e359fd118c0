/* A call of a tensor builtin: its abstract evaluation, and the units and dtype of what that gives.
 */
#include "check/domain/diagnostic.h"
#include "check/domain/number.h"
#include "check/domain/source.h"
#include "check/domain/units.h"
#include "check/rules/rules.h"
#include "check/walk/hint.h"
#include "check/walk/tail.h"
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

typedef EvalOutcome EvaluateFn(Checker *c, const BuiltinUse *use, const AbstractEval *eval);

static EvalOutcome evaluate_whole(Checker *c, UNUSED const BuiltinUse *use,
                                  const AbstractEval *eval) {
    return abstract_eval(c, eval);
}

static EvalOutcome evaluate_quietly(Checker *c, UNUSED const BuiltinUse *use,
                                    const AbstractEval *eval) {
    return (EvalOutcome){.result = eval_on_stand_ins(c, eval).result};
}

static EvalOutcome evaluate_tails(Checker *c, const BuiltinUse *use, const AbstractEval *eval) {
    if (has_trait(use, BROADCASTS))
        return eval_broadcast_tails(c, eval);
    if (use->callee->builtin->rule == RULE_PRODUCT)
        return eval_product_tail(c, eval);
    const AbstractValue *axis = has_trait(use, RULED_FIRST) ? NULL : argument_named(use, "axis");
    return axis && use->args[0] ? eval_along_tail(c, eval, axis) : (EvalOutcome){0};
}

static const AbstractValue *evaluate_by(Checker *c, const BuiltinUse *use,
                                        const AbstractValue *const *args, EvaluateFn *evaluate) {
    const DType *dtype = use->request->dtype;
    Running running = {.machine = c->machine, .use = use};
    AbstractEval eval = {.run = run_body,
                         .data = &running,
                         .operation = use->callee->builtin,
                         .variant = dtype ? *dtype + 1U : 0,
                         .operands = args,
                         .count = use->count,
                         .subject = subject_among(use, args),
                         .lists_are_vectors = has_trait(use, TAKES_IDS),
                         .fixes_no_size = has_trait(use, DIVIDES_SIZES),
                         .at = use->at};
    EvalOutcome outcome = evaluate(c, use, &eval);
    if (!outcome.failure)
        return outcome.result;
    runtime_error(c, use->at, "%s: %s", name_of(use), outcome.failure);
    add_argument_origins(c, use);
    if (use->count == 2 && args[0] && args[1] && takes_tensor(param_at(use->signature, 1)))
        add_hint(c, &eval, has_trait(use, MULTIPLIES));
    return NEVER;
}

const AbstractValue *abstract_eval_builtin(Checker *c, const BuiltinUse *use,
                                           const AbstractValue *const *args) {
    return evaluate_by(c, use, args, evaluate_whole);
}

const AbstractValue *try_builtin(Checker *c, const BuiltinUse *use,
                                 const AbstractValue *const *args) {
    return evaluate_by(c, use, args, evaluate_quietly);
}

const AbstractValue **copy_of_arguments(const BuiltinUse *use) {
    return memcpy(scratch(use->count, sizeof(AbstractValue *)), use->args,
                  use->count * sizeof(AbstractValue *));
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
    derived->source = with_source_among(c, derived, use->args, use->count)->source;
    return derived;
}

static const Units *units_of_piece(const BuiltinUse *use, const Units *units, Dim position) {
    bool is_plain = (has_trait(use, FIRST_HAS_UNITS) && position != 0) ||
                    (has_trait(use, SECOND_HAS_UNITS) && position != 1);
    return is_plain ? NULL : units;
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
        items[i] = finish_tensor(c, use, pieces->items[i], units_of_piece(use, units, i));
    return abstract_items(c, ABSTRACT_LIST, items, (size_t)pieces->length);
}

static const AbstractValue *finish_list(Checker *c, const BuiltinUse *use,
                                        const AbstractValue *list, const Units *units) {
    if (has_trait(use, GIVES_PIECES))
        list = finish_pieces(c, use, &list->parts, units);
    return container_of(c, list);
}

/* A quantised weight has the shape of the tensor that it was made from. Its dtype is left open. */
static void unpack_weights(const BuiltinUse *use) {
    for (size_t i = 0; i < use->count; i++)
        if (use->args[i] && has_outline(use->args[i], OUTLINE_QUANTIZED))
            use->args[i] = use->args[i]->outline.tensor;
}

/* Columns of a table that are joined must be its vectors. */
static void unpack_columns(Checker *c, const BuiltinUse *use) {
    const AbstractValue *pieces = use->args[0];
    const Parts *list = pieces->kind == ABSTRACT_LIST ? &contents_of(c, pieces)->parts : NULL;
    if (list && list->rest && has_outline(list->rest, OUTLINE_COLUMN))
        use->args[0] = abstract_uniform(c, ABSTRACT_LIST, list->length, as_numbers(list->rest));
    if (!list || !list->items || list->length == 0 || !has_outline(list->items[0], OUTLINE_COLUMN))
        return;
    const AbstractValue **items = NEW_ARRAY(c, const AbstractValue *, (size_t)list->length);
    for (Dim i = 0; i < list->length; i++)
        items[i] = as_numbers(list->items[i]);
    use->args[0] = abstract_items(c, ABSTRACT_LIST, items, (size_t)list->length);
}

const AbstractValue *shaped_result(Checker *c, const BuiltinUse *use) {
    const Units *units = units_of_result(c, use);
    unpack_weights(use);
    if (has_trait(use, JOINS_PIECES))
        unpack_columns(c, use);
    const AbstractValue *result =
        has_trait(use, RULED_FIRST) ? NULL : abstract_eval_builtin(c, use, use->args);
    if (!result)
        result = evaluate_by(c, use, use->args, evaluate_tails);
    if (!result)
        result = apply_rule(c, use);
    if (!result)
        return in_units(c, declared_result(c, use), units);
    if (use->callee->builtin->rule == RULE_PRODUCT && !is_never(result))
        learn_inner_sizes(c, use->args[0], use->args[1],
                          rank_of(use->args[1]) - (strcmp(name_of(use), "linear") == 0 ? 1 : 2));
    if (result->kind == ABSTRACT_TENSOR)
        return with_bounds(c, use, finish_tensor(c, use, result, units));
    return result->kind == ABSTRACT_LIST ? finish_list(c, use, result, units) : result;
}
