/* Shape rules for the calls that abstract evaluation cannot decide, because an argument is unknown:
 * what the builtin still gives, or still refuses. */
#include <ctype.h>

#include "check/domain/diagnostic.h"
#include "check/domain/number.h"
#include "check/domain/sequence.h"
#include "check/domain/source.h"
#include "check/rules/rules.h"
#include "check/walk/bracket.h"

static const AbstractValue *open_if_unknown(Checker *c, const AbstractValue *x, int rank) {
    return is_untyped(x) ? abstract_open_tensor(c, rank) : x;
}

/* Abstract evaluation with one argument replaced by a stand-in that suits wherever any value would.
 */
static const AbstractValue *eval_with(Checker *c, const BuiltinUse *use, size_t index,
                                      const AbstractValue *stand_in) {
    const AbstractValue **args = copy_of_arguments(use);
    args[0] = abstract_vague(c, args[0]);
    args[index] = stand_in;
    return abstract_eval_builtin(c, use, args);
}

/* For an evaluation whose result would depend on the stand-ins. */
static const AbstractValue *failure_in(const AbstractValue *result) {
    return result && is_never(result) ? NEVER : NULL;
}

/* Whether the axis is known and in range. *place counts from the front. */
static bool find_axis(const AbstractValue *axis, int rank, int *place) {
    Dim written;
    if (!known_count(axis, &written) || written < -rank || written >= rank)
        return false;
    *place = (int)(written < 0 ? written + rank : written);
    return true;
}

/* Shapes that follow from an operand's */

const AbstractValue *same_form_rule(Checker *c, const BuiltinUse *use) {
    return use->args[0]->kind == ABSTRACT_TENSOR ? abstract_vague(c, use->args[0]) : NULL;
}

const AbstractValue *same_shape_rule(Checker *c, const BuiltinUse *use) {
    const AbstractValue *x = use->args[0];
    return is_untyped(x) ? abstract_tail(c, known_axes(x)) : abstract_tensor(c, x->tensor.shape);
}

const AbstractValue *shape_rule(Checker *c, const BuiltinUse *use) {
    const AbstractValue *x = use->args[0];
    Shape axes = known_axes(x);
    const AbstractValue **sizes = NEW_ARRAY(c, const AbstractValue *, (size_t)axes.rank);
    for (int axis = 0; axis < axes.rank; axis++)
        sizes[axis] = with_source(c, abstract_length(c, axes.dim[axis]), x->source);
    if (rank_of(x) != UNRANKED)
        return abstract_items(c, ABSTRACT_LIST, sizes, (size_t)axes.rank);
    AbstractValue *any_sizes = abstract_uniform(c, ABSTRACT_LIST, OPEN, &ANY_COUNT);
    any_sizes->parts.last_item = axes.rank > 0 ? sizes[axes.rank - 1] : NULL;
    return any_sizes;
}

const AbstractValue *numel_rule(Checker *c, const BuiltinUse *use) {
    const AbstractValue *x = use->args[0];
    return abstract_length(c, is_untyped(x) ? OPEN : size_of_shape(c, x->tensor.shape));
}

/* PyTorch's transpose(m, 0, 1) swaps two axes, where this one lists their new order. */
const AbstractValue *transpose_rule(Checker *c, const BuiltinUse *use) {
    const CallRequest *request = use->request;
    bool keeps_order = request->count > 2 && request->written;
    for (size_t i = 1; keeps_order && i < request->count; i++)
        keeps_order = request->written[i] && request->written[i]->kind == NODE_NUMBER &&
                      request->written[i]->number.value == (double)(i - 1);
    const AbstractValue *result = abstract_eval_builtin(c, use, use->args);
    if (keeps_order && !(result && is_never(result))) {
        warning(c, use->at,
                "this transpose does nothing: it lists the axes in the order that they have");
        add_note(c, (Span){0},
                 "hint: swapaxes(x, 0, 1) swaps two axes, and transpose(x) reverses all");
    }
    return result || !is_untyped(use->args[0]) || use->count < 2
               ? result
               : abstract_open_tensor(c, (int)min_size(use->count - 1, MAX_RANK));
}

const AbstractValue *roll_rule(Checker *c, const BuiltinUse *use) {
    const AbstractValue *unshifted = eval_with(c, use, 1, abstract_number(c, 0));
    return unshifted ? unshifted : same_form_rule(c, use);
}

const AbstractValue *sort_rule(Checker *c, const BuiltinUse *use) {
    const AbstractValue *x = use->args[0], *key = use->args[use->count - 1];
    if (x->kind == ABSTRACT_TENSOR && !key) {
        const AbstractValue *known = abstract_eval_builtin(c, use, use->args);
        return known ? known : same_form_rule(c, use);
    }
    if (may_be_anything(x))
        return NULL;
    const AbstractValue *items =
        abstract_uniform(c, ABSTRACT_LIST, length_of(c, x), item_of(c, x, OPEN));
    if (key)
        call_unseen(c, key, &(CallRequest){.values = &items->parts.rest, .count = 1});
    return items;
}

static bool is_off(const AbstractValue *flag) {
    return !flag || (!is_absent(flag->known) && may_be_single(flag) && !value_is_true(flag->known));
}

const AbstractValue *reduction_rule(Checker *c, const BuiltinUse *use) {
    const AbstractValue *x = use->args[0], *axis = use->args[1];
    if (use->count > 2 && !is_off(use->args[2]))
        return NULL;
    if (!axis)
        return &ANY_SCALAR;
    bool drops_some_axis = rank_of(x) > 0 && rank_of(axis) == 0 && is_absent(axis->known);
    return drops_some_axis ? abstract_open_tensor(c, rank_of(x) - 1) : NULL;
}

const AbstractValue *quantifier_rule(Checker *c, const BuiltinUse *use) {
    return !use->args[1] && is_off(use->args[2]) && !c->has_vmap ? abstract_any(ABSTRACT_BOOL)
                                                                 : NULL;
}

/* The last argument has no bearing on the shape, but it may turn integers into floats. */
const AbstractValue *pad_rule(Checker *c, const BuiltinUse *use) {
    const AbstractValue *padded = eval_with(c, use, use->count - 1, abstract_number(c, 0));
    if (padded && rank_of(padded) != UNRANKED && dtype_is_integer(padded->tensor.dtype))
        return abstract_tensor(c, padded->tensor.shape);
    return padded;
}

const AbstractValue *var_rule(Checker *c, const BuiltinUse *use) {
    const AbstractValue *without_ddof = eval_with(c, use, use->count - 1, abstract_number(c, 0));
    return without_ddof ? without_ddof : reduction_rule(c, use);
}

/* A scalar, or a vector for a matrix, is wrong whatever the other operand is. */
const AbstractValue *product_rule(Checker *c, const BuiltinUse *use) {
    const AbstractValue *a = use->args[0], *b = use->args[1];
    if (rank_of(a) != 0 && rank_of(b) != 0 && rank_of(b) != 1)
        return NULL;
    const AbstractValue *args[] = {open_if_unknown(c, a, 2), open_if_unknown(c, b, 2)};
    return failure_in(abstract_eval_builtin(c, use, args));
}

const AbstractValue *gather_rule(Checker *c, const BuiltinUse *use) {
    const AbstractValue *x = use->args[0], *ids = use->args[1];
    if (!may_all_be_in_range(c, use->at, ids, length_of(c, x)))
        return NEVER;
    const AbstractValue *known = abstract_eval_builtin(c, use, use->args);
    if (known || rank_of(x) < 1)
        return known;
    Dim count = rank_of(ids) == 0 ? 1 : length_of(c, ids);
    return shaped_like(c, x, shape_with(x->tensor.shape, 0, count));
}

const AbstractValue *nonzero_rule(Checker *c, const BuiltinUse *use) {
    int rank = rank_of(use->args[0]);
    if (rank < 1)
        return NULL;
    return with_dtype(abstract_tensor(c, rank == 1 ? SHAPE(OPEN) : SHAPE(rank, OPEN)), I32);
}

const AbstractValue *unique_rule(Checker *c, const BuiltinUse *use) {
    return shaped_like(c, use->args[0], SHAPE(OPEN));
}

/* An unknown condition could make the result larger, but the two choices must still broadcast. */
const AbstractValue *where_rule(Checker *c, const BuiltinUse *use) {
    return failure_in(eval_with(c, use, 0, &ANY_SCALAR));
}

/* A spec tells each operand's rank, if it has no `...`. */
const AbstractValue *einsum_rule(Checker *c, const BuiltinUse *use) {
    if (use->args[0]->known.kind != KIND_STR)
        return NULL;
    const char *spec = str_c(use->args[0]->known.str);
    const AbstractValue **args = copy_of_arguments(use);
    for (size_t i = 1; i < use->count && !strchr(spec, '.'); i++) {
        int rank = 0;
        for (; *spec && *spec != ',' && *spec != '-'; spec++)
            rank += isalpha((unsigned char)*spec) != 0;
        spec += *spec == ',';
        if (rank <= MAX_RANK)
            args[i] = open_if_unknown(c, args[i], rank);
    }
    const AbstractValue *result = abstract_eval_builtin(c, use, args);
    if (!result || result->kind != ABSTRACT_TENSOR)
        return result;
    return abstract_tensor(c, result->tensor.shape);
}

/* Pieces */

/* Pieces that are not all known, or of a number that is not, still have their other axes. */
static const AbstractValue *any_piece(Checker *c, const AbstractValue *pieces) {
    return pieces->kind == ABSTRACT_LIST ? item_of(c, pieces, OPEN) : UNKNOWN;
}

/* Along the last axis, where some rank is unknown. */
static const AbstractValue *concatenated_tails(Checker *c, const AbstractValue *pieces) {
    const Parts *list = pieces->kind == ABSTRACT_LIST ? &contents_of(c, pieces)->parts : NULL;
    Dim total = list && list->items ? 0 : OPEN;
    for (Dim i = 0; total != OPEN && i < list->length; i++) {
        Shape axes = known_axes(list->items[i]);
        total = size_sum(c, total, axes.rank > 0 ? axes.dim[axes.rank - 1] : OPEN);
    }
    return abstract_tail(c, SHAPE(total));
}

const AbstractValue *concat_rule(Checker *c, const BuiltinUse *use) {
    const AbstractValue *piece = any_piece(c, use->args[0]);
    int axis;
    if (rank_of(piece) == UNRANKED && formula_of(c, use->args[1]) == size_of_integer(c, -1))
        return concatenated_tails(c, use->args[0]);
    if (!find_axis(use->args[1], rank_of(piece), &axis))
        return NULL;
    Dim total = size_product(c, length_of(c, use->args[0]), piece->tensor.shape.dim[axis]);
    return shaped_like(c, piece, shape_with(piece->tensor.shape, axis, total));
}

const AbstractValue *stack_rule(Checker *c, const BuiltinUse *use) {
    const AbstractValue *piece = any_piece(c, use->args[0]);
    int axis;
    if (piece->kind == ABSTRACT_STR) /* a table's column, which the run refuses in either form */
        return NEVER;
    if (rank_of(piece) == MAX_RANK || !find_axis(use->args[1], rank_of(piece) + 1, &axis))
        return NULL;
    Dim count = length_of(c, use->args[0]);
    return shaped_like(c, piece, shape_inserted(piece->tensor.shape, axis, count));
}

const AbstractValue *split_rule(Checker *c, const BuiltinUse *use) {
    enum { X, N, AXIS };
    const AbstractValue *x = use->args[X];
    Dim count = use->args[N] && rank_of(use->args[N]) == 0 ? size_from(c, use->args[N]) : OPEN;
    int axis;
    bool has_axis = find_axis(use->args[AXIS], rank_of(x), &axis);
    BuiltinUse this = *use;
    if (has_axis && !is_open(x->tensor.shape.dim[axis]))
        this.traits &= ~(unsigned)DIVIDES_SIZES;
    const AbstractValue *known =
        count <= MAX_KNOWN_ITEMS ? abstract_eval_builtin(c, &this, use->args) : NULL;
    if (known || !has_axis)
        return known;
    Shape shape = shape_with(x->tensor.shape, axis, OPEN);
    return abstract_uniform(c, ABSTRACT_LIST, count, shaped_like(c, x, shape));
}

/* Builtins that are not SHAPED */

const AbstractValue *dtype_rule(Checker *c, const BuiltinUse *use) {
    const AbstractValue *x = use->args[0];
    if (x->kind != ABSTRACT_TENSOR || !x->tensor.has_dtype)
        return NULL;
    return abstract_str(c, chars_of(dtype_name(is_i64(x) ? I64 : x->tensor.dtype)));
}

/* Only the failure is of interest: the checker does not follow a quantised weight. */
const AbstractValue *quantize_rule(Checker *c, const BuiltinUse *use) {
    const AbstractValue *weight = open_if_unknown(c, use->args[0], 2);
    if (rank_of(weight) != 2)
        return abstract_eval_builtin(c, use, use->args);
    AbstractValue *sized = abstract_copy(c, abstract_vague(c, weight));
    sized->tensor.has_dtype = false;
    return abstract_outline(c, (ValueOutline){.form = OUTLINE_QUANTIZED, .tensor = sized});
}

/* The run gets past the shapes, and then finds that the stand-ins have no elements. */
const AbstractValue *gbm_fit_rule(Checker *c, const BuiltinUse *use) {
    enum { X, Y, OPTIONS, FLAT_FORM };
    if (rank_of(use->args[X]) < 1 || rank_of(use->args[Y]) < 1 || use->args[FLAT_FORM])
        return NULL;
    const AbstractValue **args = copy_of_arguments(use);
    args[X] = abstract_vague(c, args[X]);
    args[Y] = abstract_vague(c, args[Y]);
    args[OPTIONS] = NULL;
    if (failure_in(abstract_eval_builtin(c, use, args)))
        return NEVER;
    AbstractValue *row = abstract_copy(c, item_of(c, args[X], OPEN));
    row->tensor.has_dtype = false;
    return rank_of(row) == 1
               ? abstract_outline(c, (ValueOutline){.form = OUTLINE_MODEL, .tensor = row})
               : NULL;
}

const AbstractValue *gbm_predict_rule(Checker *c, const BuiltinUse *use) {
    enum { MODEL, X, ROWS };
    const AbstractValue *model = use->args[MODEL], *x = use->args[X];
    if (use->args[ROWS])
        return NULL;
    Dim features = has_outline(model, OUTLINE_MODEL) ? length_of(c, model->outline.tensor) : OPEN;
    Shape axes = known_axes(x);
    if ((rank_of(x) == 2 || is_untyped(x) || x->kind != ABSTRACT_TENSOR) &&
        (axes.rank == 0 || !sizes_differ(c, axes.dim[axes.rank - 1], features)))
        return with_source(c, abstract_tensor(c, SHAPE(length_of(c, x))), x->source);
    runtime_error(c, use->at, "gbm_predict: expected X of shape [_, %s], found %s",
                  size_text(c, features), axes_text(c, x));
    add_argument_origins(c, use);
    return NEVER;
}
