/* The builtins that are told the shape of their result, when an argument is unknown.  */
#include <inttypes.h>

#include "check/domain/diagnostic.h"
#include "check/domain/sequence.h"
#include "check/rules/rules.h"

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
    if (rank == OPEN || rank > MAX_RANK)
        return NULL;
    AbstractValue *tensor = abstract_open_tensor(c, (int)rank);
    for (Dim i = 0; i < rank; i++) {
        const AbstractValue *size = whole ? size_in(c, whole, i) : sizes[i];
        if (refuses_size(c, use, size))
            return NEVER;
        ((Dim *)tensor->tensor.shape.dim)[i] = size_from(size);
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

const AbstractValue *reshape_rule(Checker *c, const BuiltinUse *use) {
    const AbstractValue *sized = shape_in_arguments(c, use, 1);
    if (!sized || is_never(sized))
        return sized;
    return shaped_like(c, use->args[0], sized->tensor.shape);
}

const AbstractValue *eye_rule(Checker *c, const BuiltinUse *use) {
    return with_dtype(abstract_open_tensor(c, 2), dtype_asked_for(use));
}

const AbstractValue *linspace_rule(Checker *c, const BuiltinUse *use) {
    const AbstractValue *length = use->args[2];
    if (refuses_size(c, use, length))
        return NEVER;
    return with_dtype(abstract_tensor(c, SHAPE(size_from(length))), F64);
}

const AbstractValue *arange_rule(Checker *c, const BuiltinUse *use) {
    const AbstractValue *known = abstract_eval_builtin(c, use, use->args);
    return known ? known : with_dtype(abstract_open_tensor(c, 1), F64);
}

/* Lists too long for a stand-in. An empty one would give a vector, whatever it is a list of. */
const AbstractValue *tensor_rule(Checker *c, const BuiltinUse *use) {
    const AbstractValue *rows = use->args[0];
    if (rows->kind != ABSTRACT_LIST || length_of(c, rows) < 1)
        return NULL;
    const AbstractValue *row = item_of(c, rows, OPEN);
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
