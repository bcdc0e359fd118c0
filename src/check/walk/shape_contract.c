/* Shape annotations, and the shape variables that one call binds. */

#include "check/domain/diagnostic.h"
#include "check/walk/closure.h"

static Dim size_written(const Node *size) {
    return size->kind == NODE_NUMBER && fits_i64(size->number.value) ? (Dim)size->number.value
                                                                     : OPEN;
}

AbstractValue *shape_written(Checker *c, const Script *script, const Node *shape) {
    AbstractValue *value = abstract_open_tensor(c, (int)node_count(shape->items));
    Dim *dim = (Dim *)value->tensor.shape.dim;
    for (const Node *size = shape->items; size; size = size->next)
        *dim++ = size_written(size);
    value->tensor.origin = (Span){.source = &script->module->source, .range = shape->at};
    return value;
}

/* The first known size that a shape variable met in this call. */
typedef struct {
    Dim size;
    const Name *parameter;
} BoundSize;

static const BoundSize *bound_size(const Lookup *sizes, const Node *size) {
    return size->kind == NODE_NAME ? lookup_get(sizes, size->name) : NULL;
}

static Dim declared_size(const Lookup *sizes, const Node *size) {
    const BoundSize *bound = bound_size(sizes, size);
    return bound ? bound->size : size_written(size);
}

static void refuse_shape(Checker *c, const Contract *contract, const Node *annotation,
                         const AbstractValue *value, const char *wanted) {
    shape_error(c, contract->at, contract_culprit(contract),
                "%s must have the shape %s, but has %s", contract_subject(contract), wanted,
                sizes_text(c, value->tensor.shape));
    add_origin(c, value, contract->written, "it");
    note_annotation(c, contract, annotation);
}

static const char *wanted_shape(const Checker *c, const Contract *contract, const Node *annotation,
                                const Node *size, const BoundSize *bound) {
    const char *shape = contract_text(contract, annotation);
    if (!bound || !bound->parameter)
        return shape;
    return scratch_text("%s, where %.*s has made %s %s", shape, (int)bound->parameter->text.length,
                        bound->parameter->text.bytes, contract_text(contract, size),
                        size_text(c, bound->size));
}

bool require_shape(Checker *c, const Contract *contract, const Node *annotation,
                   const AbstractValue *value) {
    if ((size_t)rank_of(value) != node_count(annotation->items)) {
        refuse_shape(c, contract, annotation, value, contract_text(contract, annotation));
        return false;
    }
    Lookup own_sizes = {0}, *sizes = contract->call ? &contract->call->sizes : &own_sizes;
    const Dim *dim = value->tensor.shape.dim;
    for (const Node *size = annotation->items; size; size = size->next, dim++) {
        Dim wanted = declared_size(sizes, size);
        if (sizes_differ(c, *dim, wanted)) {
            refuse_shape(c, contract, annotation, value,
                         wanted_shape(c, contract, annotation, size, bound_size(sizes, size)));
            return false;
        }
        bool is_variable = size->kind == NODE_NAME && !name_is(size->name, "_");
        if (is_variable && *dim != OPEN &&
            (wanted == OPEN || (is_open(wanted) && !is_open(*dim)))) {
            BoundSize *bound = NEW(c, BoundSize);
            *bound = (BoundSize){.size = *dim, .parameter = contract->name};
            lookup_set(sizes, &c->arena, size->name, bound);
        }
    }
    return true;
}

AbstractValue *assumed_shape(Checker *c, const Contract *contract, const Node *annotation) {
    AbstractValue *assumed = shape_written(c, contract->script, annotation);
    Lookup *sizes = &contract->call->sizes;
    Dim *dim = (Dim *)assumed->tensor.shape.dim;
    for (const Node *size = annotation->items; size; size = size->next, dim++) {
        if (size->kind == NODE_NAME && !name_is(size->name, "_") && !bound_size(sizes, size)) {
            BoundSize *bound = NEW(c, BoundSize);
            bound->size = new_count(c, symbol_in(c, contract->script, size->name)->text.bytes, 0);
            lookup_set(sizes, &c->arena, size->name, bound);
        }
        *dim = declared_size(sizes, size);
    }
    return assumed;
}

AbstractValue *require_result_shape(Checker *c, const Contract *contract, const Node *annotation,
                                    const AbstractValue *value) {
    AbstractValue *promised = shape_written(c, contract->script, annotation);
    Shape shape = promised->tensor.shape;
    Dim *dim = (Dim *)shape.dim;
    for (const Node *size = annotation->items; size; size = size->next)
        *dim++ = declared_size(&contract->call->sizes, size);
    bool differs =
        is_fully_known(promised) && is_fully_known(value) && shape.rank != rank_of(value);
    for (int axis = 0; shape.rank == rank_of(value) && axis < shape.rank; axis++)
        differs |= sizes_differ(c, shape.dim[axis], value->tensor.shape.dim[axis]);
    if (differs)
        refuse_shape(c, contract, annotation, value, sizes_text(c, shape));
    return promised;
}
