/* What a tensor builtin still gives when an argument is unknown. The base pass says less than
 * the deep one could: there a size that is not written out makes the whole shape unknown. */
#include <ctype.h>

#include "check/rules.h"
#include "check/sequence.h"
#include "check/share.h"
#include "check/types.h"

static Fact *with_dtype(Fact *tensor, DType dtype) {
    tensor->tensor.dtype = dtype;
    tensor->tensor.has_dtype = true;
    return tensor;
}

static Fact *shaped_like(Checker *c, const Fact *x, Shape shape) {
    Fact *tensor = fact_tensor(c, shape);
    return x->kind == FACT_TENSOR && x->tensor.has_dtype ? with_dtype(tensor, x->tensor.dtype)
                                                         : tensor;
}

static const Fact **copy_of_arguments(const Use *use) {
    return memcpy(scratch(use->count, sizeof(Fact *)), use->args, use->count * sizeof(Fact *));
}

/* Shapes that are given as arguments */

static Dim size_from(const Fact *size) {
    Dim count;
    return known_count(size, &count) && count >= 0 ? count : OPEN;
}

/* The arguments from `first` on, as separate sizes or as one list of them. NULL if unranked. */
static Fact *shape_in_arguments(Checker *c, const Use *use, size_t first) {
    const Fact *whole = use->count == first + 1 ? use->args[first] : NULL;
    if (whole && rank_of(whole) == 0)
        whole = NULL;
    Dim rank = whole ? length_of(c, whole) : (Dim)(use->count - first);
    if (rank == OPEN || rank > MAX_RANK || (!whole && rank > 0 && !use->args[first]))
        return NULL;
    Fact *tensor = fact_open_tensor(c, (int)rank);
    for (Dim i = 0; i < rank; i++) {
        const Fact *size = !whole                     ? use->args[first + (size_t)i]
                           : whole->kind == FACT_LIST ? item_in(c, &contents_of(c, whole)->parts, i)
                                                      : item_of(c, whole, i);
        ((Dim *)tensor->tensor.shape.dim)[i] = size_from(size);
    }
    return c->is_deep || is_fully_known(tensor) ? tensor : NULL;
}

static DType dtype_asked_for(const Use *use) {
    return use->request->dtype ? *use->request->dtype : F64;
}

static const Fact *constructed(Checker *c, const Use *use) {
    Fact *tensor = shape_in_arguments(c, use, is_named(use, "fill"));
    return tensor ? with_dtype(tensor, dtype_asked_for(use)) : NULL;
}

static const Fact *reshaped(Checker *c, const Use *use) {
    const Fact *tensor = shape_in_arguments(c, use, 1);
    return tensor ? shaped_like(c, use->args[0], tensor->tensor.shape) : NULL;
}

static const Fact *open_square(Checker *c, const Use *use) {
    return c->is_deep ? with_dtype(fact_open_tensor(c, 2), dtype_asked_for(use)) : NULL;
}

static const Fact *progression(Checker *c, const Use *use) {
    Dim length = is_named(use, "linspace") ? size_from(use->args[2]) : OPEN;
    return with_dtype(fact_tensor(c, SHAPE(length)), F64);
}

static const Fact *one_element(Checker *c, const Use *use) {
    return with_dtype(fact_open_tensor(c, 0), dtype_asked_for(use));
}

/* Shapes that follow from an operand's */

static const Fact *same_shape(Checker *c, const Use *use) {
    const Fact *x = use->args[0];
    if (rank_of(x) == UNRANKED)
        return NULL;
    return is_named(use, "cast") || is_named(use, "argsort") ? fact_tensor(c, x->tensor.shape)
                                                             : fact_vague(c, x);
}

static const Fact *same_shape_as_float(Checker *c, const Use *use) {
    const Fact *x = use->args[0];
    return rank_of(x) == UNRANKED ? NULL : fact_tensor(c, x->tensor.shape);
}

static const Fact *sorted(Checker *c, const Use *use) {
    const Fact *x = use->args[0], *key = use->args[use->count - 1];
    if (x->kind == FACT_TENSOR && !key)
        return same_shape(c, use);
    if (!c->is_deep || is_unjudged(x))
        return NULL;
    const Fact *items = fact_uniform(c, FACT_LIST, length_of(c, x), item_of(c, x, OPEN));
    if (key)
        call_unseen(c, key, &(Request){.values = &items->parts.rest, .count = 1});
    return container_of(c, items);
}

static bool is_off(const Fact *flag) {
    return !flag || (!is_absent(flag->value) && !value_is_true(flag->value));
}

static const Fact *reduced(Checker *c, const Use *use) {
    const Fact *keepdims = use->count > 2 ? use->args[2] : NULL;
    if (!use->args[1] && is_off(keepdims))
        return &ANY_SCALAR;
    Dim axis;
    bool drops_one_axis = use->args[1] && rank_of(use->args[1]) == 0 &&
                          !known_count(use->args[1], &axis) && is_off(keepdims);
    return c->is_deep && drops_one_axis && rank_of(use->args[0]) > 0
               ? fact_open_tensor(c, rank_of(use->args[0]) - 1)
               : NULL;
}

/* The number at this place has no bearing on the shape. */
static const Fact *with_any_number(Checker *c, const Use *use) {
    const Fact **args = copy_of_arguments(use);
    args[use->count - 1] = fact_number(c, 0);
    args[0] = fact_vague(c, args[0]);
    const Fact *result = rehearse_builtin(c, use, args);
    return result || !is_named(use, "var") ? result : reduced(c, use);
}

static const Fact *gathered(Checker *c, const Use *use) {
    const Fact *x = use->args[0], *ids = use->args[1];
    if (rank_of(x) < 1)
        return NULL;
    Dim count = rank_of(ids) == 0 ? 1 : length_of(c, ids);
    return shaped_like(c, x, shape_with(x->tensor.shape, 0, count));
}

static const Fact *selected(Checker *c, const Use *use) {
    const Fact **args = copy_of_arguments(use);
    args[0] = &ANY_SCALAR;
    const Fact *without_condition = rehearse_builtin(c, use, args);
    return without_condition && is_never(without_condition) ? NEVER : NULL;
}

/* A spec tells each operand's rank, if it has no `...`. */
static const Fact *contracted(Checker *c, const Use *use) {
    if (use->args[0]->value.kind != KIND_STR)
        return NULL;
    const char *spec = str_c(use->args[0]->value.str);
    const Fact **args = copy_of_arguments(use);
    for (size_t i = 1; i < use->count && !strchr(spec, '.'); i++) {
        int rank = 0;
        for (; *spec && *spec != ',' && *spec != '-'; spec++)
            rank += isalpha((unsigned char)*spec) != 0;
        spec += *spec == ',';
        if (is_untyped(args[i]) && rank <= MAX_RANK)
            args[i] = fact_open_tensor(c, rank);
    }
    const Fact *result = rehearse_builtin(c, use, args);
    if (!result || result->kind != FACT_TENSOR)
        return result;
    return c->is_deep ? fact_tensor(c, result->tensor.shape) : fact_open_tensor(c, rank_of(result));
}

/* Pieces that are not all known, or of a number that is not, still have their other axes. */
static const Fact *joined(Checker *c, const Use *use) {
    const Fact *piece =
        c->is_deep && use->args[0]->kind == FACT_LIST ? item_of(c, use->args[0], OPEN) : UNKNOWN;
    bool is_stack = is_named(use, "stack");
    int rank = rank_of(piece) + is_stack;
    Dim axis;
    if (rank_of(piece) == UNRANKED || rank > MAX_RANK || !known_count(use->args[1], &axis) ||
        axis < -rank || axis >= rank)
        return NULL;
    int place = (int)(axis < 0 ? axis + rank : axis);
    Shape shape = piece->tensor.shape;
    return shaped_like(c, piece,
                       is_stack ? shape_inserted(shape, place, length_of(c, use->args[0]))
                                : shape_with(shape, place, OPEN));
}

static const Fact *split_pieces(Checker *c, const Use *use) {
    enum { X, N, AXIS };
    const Fact *x = use->args[X];
    int rank = rank_of(x);
    Dim axis;
    if (!c->is_deep || !known_count(use->args[AXIS], &axis) || axis < -rank || axis >= rank)
        return NULL;
    Dim count = use->args[N] && rank_of(use->args[N]) == 0 ? size_from(use->args[N]) : OPEN;
    Shape shape = shape_with(x->tensor.shape, (int)(axis < 0 ? axis + rank : axis), OPEN);
    return fact_uniform(c, FACT_LIST, count, shaped_like(c, x, shape));
}

/* Builtins that are not rehearsed */

static const Fact *dtype_named(Checker *c, const Use *use) {
    const Fact *x = use->args[0];
    bool is_known = c->is_deep && x->kind == FACT_TENSOR && x->tensor.has_dtype;
    return is_known ? fact_str(c, chars_of(dtype_name(x->tensor.dtype))) : NULL;
}

/* Only the failure is of interest: the checker does not follow a quantised weight. */
static const Fact *quantized(Checker *c, const Use *use) {
    int rank = rank_of(use->args[0]);
    return rank != UNRANKED && rank != 2 ? rehearse_builtin(c, use, use->args) : NULL;
}

static const Fact *predictions(Checker *c, const Use *use) {
    if (use->args[2] || use->args[1]->kind == FACT_LIST ||
        (c->is_deep && rank_of(use->args[1]) != 2))
        return NULL;
    return fact_tensor(c, SHAPE(rank_of(use->args[1]) == 2 ? length_of(c, use->args[1]) : OPEN));
}

static const Fact *table_of_numbers(Checker *c, UNUSED const Use *use) {
    return with_dtype(fact_open_tensor(c, 2), F64);
}

const Rule tensor_rules[] = {
    {"zeros ones fill rand randn", constructed},
    {"reshape broadcast_to", reshaped},
    {"eye", open_square},
    {"linspace arange", progression},
    {"scalar item", one_element},
    {"flip roll cast argsort cummax cummin", same_shape},
    {"clip softmax log_softmax cumsum cumprod", same_shape_as_float},
    {"sort", sorted},
    {"sum mean prod median max min", reduced},
    {"var pad", with_any_number},
    {"gather", gathered},
    {"where", selected},
    {"einsum", contracted},
    {"concat stack", joined},
    {"split", split_pieces},
    {"dtype", dtype_named},
    {"quantize", quantized},
    {"gbm_predict", predictions},
    {"read_csv", table_of_numbers},
    {0},
};
