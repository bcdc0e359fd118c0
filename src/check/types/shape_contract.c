/* Shape annotations, and the shape variables that one call binds. */
#include <inttypes.h>

#include "check/domain/diagnostic.h"
#include "check/domain/units.h"
#include "check/types/contract.h"

/* The first known size that a shape variable met in this call. */
typedef struct {
    Dim size;
    const Name *parameter;
} BoundSize;

static const BoundSize *bound_size(const Contract *contract, const Node *size) {
    return size->kind == NODE_NAME && contract->sizes ? lookup_get(contract->sizes, size->name)
                                                      : NULL;
}

static Dim declared_size(const Contract *contract, const Node *size) {
    const BoundSize *bound = bound_size(contract, size);
    return bound ? bound->size : size_written(size);
}

static AbstractValue *shape_promised(Checker *c, const Contract *contract, const Node *annotation) {
    AbstractValue *value = shape_written(c, contract->script, annotation);
    Dim *dim = (Dim *)value->tensor.shape.dim;
    for (const Node *size = annotation->items; size; size = size->next)
        *dim++ = declared_size(contract, size);
    return value;
}

static void refuse_shape(Checker *c, const Contract *contract, const Node *annotation,
                         const AbstractValue *value, const char *wanted) {
    type_error(c, contract->at, contract_culprit(contract), "%s must have the shape %s, but has %s",
               contract_subject(contract), wanted, sizes_text(value->tensor.shape));
    add_origin(c, value, contract->written, "it");
    note_annotation(c, contract, annotation);
}

static const char *wanted_shape(const Contract *contract, const Node *annotation,
                                const Node *size) {
    const BoundSize *bound = bound_size(contract, size);
    const char *shape = contract_text(contract, annotation);
    if (!bound || !bound->parameter)
        return shape;
    return scratch_text("%s, where %.*s has made %s %" PRId64, shape,
                        (int)bound->parameter->text.length, bound->parameter->text.bytes,
                        contract_text(contract, size), bound->size);
}

/* Binds the shape variables as it goes. */
static bool require_shape(Checker *c, const Contract *contract, const Node *annotation,
                          const AbstractValue *value) {
    if ((size_t)rank_of(value) != node_count(annotation->items)) {
        refuse_shape(c, contract, annotation, value, contract_text(contract, annotation));
        return false;
    }
    const Dim *dim = value->tensor.shape.dim;
    for (const Node *size = annotation->items; size; size = size->next, dim++) {
        Dim wanted = declared_size(contract, size);
        if (*dim != OPEN && wanted != OPEN && *dim != wanted) {
            refuse_shape(c, contract, annotation, value, wanted_shape(contract, annotation, size));
            return false;
        }
        bool is_variable = size->kind == NODE_NAME && !name_is(size->name, "_");
        if (is_variable && wanted == OPEN && *dim != OPEN) {
            BoundSize *bound = NEW(c, BoundSize);
            *bound = (BoundSize){*dim, contract->name};
            lookup_set(contract->sizes, &c->arena, size->name, bound);
        }
    }
    return true;
}

static const AbstractValue *admit_result_shape(Checker *c, const Contract *contract,
                                               const Node *annotation, const AbstractValue *value) {
    AbstractValue *promised = shape_promised(c, contract, annotation);
    Shape shape = promised->tensor.shape;
    if (is_fully_known(promised) && is_fully_known(value) &&
        !shape_equal(shape, value->tensor.shape))
        refuse_shape(c, contract, annotation, value, sizes_text(shape));
    promised->tensor.units = units_of(value);
    return c->is_deep ? value : promised;
}

const AbstractValue *admit_shape(Checker *c, Contract contract, const Node *annotation,
                                 const AbstractValue *value) {
    Lookup own_sizes = {0};
    contract.sizes = contract.sizes ? contract.sizes : &own_sizes;
    if (node_count(annotation->items) > MAX_RANK)
        return value;
    if (contract.site == ON_RESULT)
        return admit_result_shape(c, &contract, annotation, value);
    /* To the base rules an I64 is a kind of its own, and only a tensor has a shape to judge. */
    bool has_rank = rank_of(value) != UNRANKED && (c->is_deep || !value->tensor.is_integer);
    if (has_rank && require_shape(c, &contract, annotation, value))
        return value;

    /* What goes on to fail because of a value that has been refused is the same fault. */
    if (c->is_deep)
        return has_rank && was_refused(c, contract_culprit(&contract)) ? UNKNOWN : value;
    AbstractValue *promised = shape_written(c, contract.script, annotation);
    promised->tensor.units = contract.is_assumption ? NULL : units_of(value);
    return promised;
}
