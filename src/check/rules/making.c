/* The builtins that are told the shape of their result, when an argument is unknown.  */
#include <inttypes.h>

#include "check/domain/diagnostic.h"
#include "check/domain/number.h"
#include "check/domain/sequence.h"
#include "check/rules/rules.h"
#include "check/walk/relation.h"

/* A size of -1 may be one to infer. */
static bool refuses_size(Checker *c, const BuiltinUse *use, const AbstractValue *size) {
    Dim count, least = has_trait(use, DIVIDES_SIZES) ? -1 : 0;
    if (!known_count(size, &count) || count >= least)
        return false;
    runtime_error(c, use->at, "%s: a size cannot be negative, but is %" PRId64, name_of(use),
                  count);
    return true;
}

static const AbstractValue *size_in(Checker *c, const AbstractValue *sizes, Dim position) {
    return sizes->kind == ABSTRACT_LIST ? item_in(c, &contents_of(c, sizes)->parts, position)
                                        : item_of(c, sizes, position);
}

/* The arguments from `first` on, as separate sizes or as one list of them. NULL if unranked. */
static const AbstractValue *shape_in_arguments(Checker *c, const BuiltinUse *use, size_t first) {
    const AbstractValue *const *sizes = use->args + first;
    Dim rank = (Dim)(use->count - first);
    if (rank > 0 && !sizes[0])
        return NULL;
    const AbstractValue *whole = rank == 1 && rank_of(sizes[0]) != 0 ? sizes[0] : NULL;
    rank = whole ? length_of(c, whole) : rank;
    if (is_open(rank) || rank > MAX_RANK)
        return NULL;
    AbstractValue *tensor = abstract_open_tensor(c, (int)rank);
    for (Dim i = 0; i < rank; i++) {
        const AbstractValue *size = whole ? size_in(c, whole, i) : sizes[i];
        if (refuses_size(c, use, size))
            return NEVER;
        ((Dim *)tensor->tensor.shape.dim)[i] =
            has_trait(use, DIVIDES_SIZES) && !is_natural(c, size) && is_absent(size->known)
                ? OPEN
                : size_from(c, size);
    }
    return tensor;
}

static DType dtype_asked_for(const BuiltinUse *use) {
    return use->request->dtype ? *use->request->dtype : F64;
}

static const AbstractValue *constructed_from(Checker *c, const BuiltinUse *use, size_t first_size) {
    const AbstractValue *sized = shape_in_arguments(c, use, first_size);
    if (!sized || is_never(sized))
        return sized;
    return with_dtype(abstract_copy(c, sized), dtype_asked_for(use));
}

const AbstractValue *sized_rule(Checker *c, const BuiltinUse *use) {
    return constructed_from(c, use, 0);
}

/* The generator, which follows the first size, has no stand-in and no part in the result's form. */
const AbstractValue *draw_rule(Checker *c, const BuiltinUse *use) {
    size_t generator = use->signature->positional, first_size = generator - 1;
    BuiltinUse rest = *use;
    rest.args = copy_of_arguments(use);
    rest.args[generator] = NULL;
    const AbstractValue *known = abstract_eval_builtin(c, use, rest.args);
    if (known)
        return known;
    rest.count = use->args[first_size] ? use->count - 1 : first_size;
    for (size_t i = generator; i < rest.count; i++)
        rest.args[i] = use->args[i + 1];
    return constructed_from(c, &rest, first_size);
}

const AbstractValue *fill_rule(Checker *c, const BuiltinUse *use) {
    return constructed_from(c, use, 1);
}

static bool is_minus_one(Checker *c, const BuiltinUse *use, int axis) {
    bool is_listed = use->count == 2 && rank_of(use->args[1]) != 0;
    Dim count;
    return known_count(is_listed ? size_in(c, use->args[1], axis) : use->args[1 + axis], &count);
}

/* Gives false, after a diagnostic, if the two counts of elements must differ. */
static bool may_hold_same_count(Checker *c, const BuiltinUse *use, Shape to) {
    Shape from = use->args[0]->tensor.shape;
    Dim have = size_of_shape(c, from), wanted = size_of_shape(c, to);
    if (have == wanted || have == OPEN || wanted == OPEN)
        return true;
    const char *failure =
        scratch_text("reshape: %s has %s elements, but %s has %s", sizes_text(c, from),
                     size_text(c, have), sizes_text(c, to), size_text(c, wanted));
    if (sizes_differ(c, have, wanted)) {
        runtime_error(c, use->at, "%s", failure);
        return false;
    }
    AffineSize gap = size_as_affine(c, size_difference(c, have, wanted));
    if (gap.offset == 0 && size_as_affine(c, have).base == gap.base)
        warn_of_failure_unless(c, use->at, failure, gap.base, &gap.offset, 1);
    return true;
}

/* The one size that is open, since the count of elements stays. Gives false, after a diagnostic, if
 * it can be no whole number. */
static bool infer_size(Checker *c, const BuiltinUse *use, Shape to, int open) {
    Shape from = use->args[0]->tensor.shape;
    Dim known = 1, left = size_of_shape(c, from);
    for (int axis = 0; axis < to.rank; axis++) {
        if (is_formula(to.dim[axis]))
            left = size_quotient(c, left, to.dim[axis]);
        else if (axis != open)
            known = size_product(c, known, to.dim[axis]);
    }
    Dim size = size_quotient(c, left, known);
    bool is_inferred = is_minus_one(c, use, open);
    if (is_inferred || size_is_at_least(c, size_of_shape(c, shape_with(to, open, 1)), 1))
        ((Dim *)to.dim)[open] = size;
    if (size != OPEN || is_open(left) || known < 1 || !is_inferred)
        return true;
    runtime_error(c, use->at, "reshape: no one size for the -1 in %s gives the %s elements of %s",
                  sizes_text(c, to), size_text(c, size_of_shape(c, from)), sizes_text(c, from));
    return false;
}

static bool keeps_elements(Checker *c, const BuiltinUse *use, Shape to) {
    int open = 0, open_count = 0;
    for (int axis = 0; axis < to.rank; axis++) {
        open = to.dim[axis] == OPEN ? axis : open;
        open_count += to.dim[axis] == OPEN;
    }
    return open_count == 1 ? infer_size(c, use, to, open) : may_hold_same_count(c, use, to);
}

const AbstractValue *reshape_rule(Checker *c, const BuiltinUse *use) {
    const AbstractValue *sized = shape_in_arguments(c, use, 1);
    if (!sized || is_never(sized))
        return sized;
    if (has_trait(use, DIVIDES_SIZES) && rank_of(use->args[0]) != UNRANKED &&
        !keeps_elements(c, use, sized->tensor.shape)) {
        add_argument_origins(c, use);
        return NEVER;
    }
    return shaped_like(c, use->args[0], sized->tensor.shape);
}

const AbstractValue *eye_rule(Checker *c, const BuiltinUse *use) {
    Dim side = size_from(c, use->args[0]);
    return with_dtype(abstract_tensor(c, SHAPE(side, side)), dtype_asked_for(use));
}

const AbstractValue *linspace_rule(Checker *c, const BuiltinUse *use) {
    const AbstractValue *length = use->args[2];
    if (refuses_size(c, use, length))
        return NEVER;
    return with_dtype(abstract_tensor(c, SHAPE(size_from(c, length))), F64);
}

const AbstractValue *arange_rule(Checker *c, const BuiltinUse *use) {
    const AbstractValue *known = abstract_eval_builtin(c, use, use->args);
    bool counts_up = formula_of(c, use->args[0]) == 0 && formula_of(c, use->args[2]) == 1 &&
                     is_natural(c, use->args[1]);
    Dim length = counts_up ? size_from(c, use->args[1]) : OPEN;
    if (known && (known->kind != ABSTRACT_TENSOR || !is_absent(known->known)))
        return known;
    AbstractValue *steps =
        known ? abstract_copy(c, known) : with_dtype(abstract_tensor(c, SHAPE(length)), F64);
    steps->tensor.is_iota = counts_up && steps->tensor.dtype == F64;
    steps->tensor.born = c->steps;
    return steps;
}

/* Lists too long for a stand-in. An empty one would give a vector, whatever it is a list of. */
const AbstractValue *tensor_rule(Checker *c, const BuiltinUse *use) {
    const AbstractValue *rows = use->args[0];
    if (has_outline(rows, OUTLINE_COLUMN))
        return rows->outline.tensor;
    if (rows->kind != ABSTRACT_LIST)
        return NULL;
    const AbstractValue *row = item_of(c, rows, OPEN);
    if (rank_of(row) != 0 && !size_is_at_least(c, length_of(c, rows), 1))
        return NULL;
    if (rank_of(row) == UNRANKED || rank_of(row) == MAX_RANK)
        return NULL;
    return abstract_tensor(c, shape_inserted(row->tensor.shape, 0, length_of(c, rows)));
}

const AbstractValue *item_rule(Checker *c, const BuiltinUse *use) {
    const AbstractValue *x = use->args[0];
    bool is_integer = x->kind == ABSTRACT_TENSOR && x->tensor.has_dtype && x->tensor.dtype == I64;
    return is_integer ? &ANY_INTEGER : scalar_rule(c, use);
}

const AbstractValue *scalar_rule(Checker *c, const BuiltinUse *use) {
    return with_dtype(abstract_open_tensor(c, 0), dtype_asked_for(use));
}
