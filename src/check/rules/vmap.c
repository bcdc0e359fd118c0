/* vmap: the target is called on one member of each mapped argument. */
#include "builtins/tensor/vmap.h"

#include "check/domain/diagnostic.h"
#include "check/domain/sequence.h"
#include "check/rules/rules.h"
#include "check/rules/tree.h"

typedef struct {
    const Node *at;
    Dim size; /* OPEN until a leaf tells it */
    size_t argument;
    const AbstractValue *axis; /* of that argument */
    bool has_failed;
} AbstractMapping;

static const AbstractValue *refuse(Checker *c, AbstractMapping *mapping, const char *message) {
    mapping->has_failed = true;
    return runtime_error(c, mapping->at, "vmap: %s", message);
}

static const AbstractValue *reshaped(Checker *c, const AbstractValue *leaf, Shape shape) {
    AbstractValue *changed = shaped_like(c, leaf, shape);
    changed->tensor.units = leaf->tensor.units;
    changed->tensor.origin = leaf->tensor.origin;
    changed->source = leaf->source;
    changed->tensor.is_bare = shape.rank == 0 && leaf->tensor.dtype == F64;
    return changed;
}

static const AbstractValue *to_member(Checker *c, const AbstractValue *leaf, void *data) {
    AbstractMapping *mapping = data;
    Shape shape = leaf->tensor.shape;
    Dim written;
    if (shape.rank == UNRANKED || !known_count(mapping->axis, &written))
        return abstract_any(ABSTRACT_TENSOR);
    if (written < -shape.rank || written >= shape.rank)
        return refuse(c, mapping,
                      vmap_axis_refusal(mapping->argument, written, sizes_text(c, shape)));
    int axis = shape_axis(shape, written);
    Dim size = shape.dim[axis];
    if (!is_open(size) && !is_open(mapping->size) && size != mapping->size)
        return refuse(c, mapping, vmap_size_refusal(mapping->argument, size, mapping->size));
    if (sizes_differ(c, size, mapping->size))
        return refuse(c, mapping,
                      scratch_text("the mapped axes must have one size, but have %s and %s",
                                   size_text(c, mapping->size), size_text(c, size)));
    mapping->size = mapping->size == OPEN || !is_open(size) ? size : mapping->size;
    return reshaped(c, leaf, shape_reduced(shape, axis_bit(axis), false));
}

static const AbstractValue *to_all_members(Checker *c, const AbstractValue *leaf, void *data) {
    const AbstractMapping *mapping = data;
    if (rank_of(leaf) == UNRANKED || rank_of(leaf) == MAX_RANK)
        return abstract_any(ABSTRACT_TENSOR);
    return reshaped(c, leaf, shape_inserted(leaf->tensor.shape, 0, mapping->size));
}

static const AbstractValue *member_of(Checker *c, AbstractMapping *mapping,
                                      const AbstractValue *argument) {
    if (mapping->axis->kind == ABSTRACT_CASE)
        return argument;
    if (mapping->axis->kind == ABSTRACT_TENSOR)
        return with_changed_leaves(c, mapping->at, argument, to_member, mapping);
    escape(c, argument);
    return UNKNOWN;
}

const AbstractValue *call_mapped(Checker *c, const Callee *callee, const CallRequest *request) {
    const AbstractValue *axes = callee->setting ? callee->setting : abstract_number(c, 0);
    AbstractMapping mapping = {.at = request->at, .size = OPEN};
    bool is_listed = axes->kind == ABSTRACT_LIST || rank_of(axes) == 1;
    Dim listed = is_listed ? length_of(c, axes) : OPEN;
    if (!is_open(listed) && (size_t)listed != request->count)
        return refuse(c, &mapping, vmap_count_refusal((size_t)listed, request->count));

    size_t count = request->count + request->named_count;
    const AbstractValue **members = NEW_ARRAY(c, const AbstractValue *, count);
    for (size_t i = 0; i < count && !mapping.has_failed; i++) {
        members[i] = request->values[i];
        if (i >= request->count)
            continue;
        mapping.argument = i;
        mapping.axis = is_listed ? item_of(c, axes, is_open(listed) ? OPEN : (Dim)i) : axes;
        members[i] = member_of(c, &mapping, members[i]);
    }
    if (mapping.has_failed)
        return NEVER;
    CallRequest one = *request;
    one.values = members;
    one.written = NULL;
    const AbstractValue *y = call_abstract(c, callee->target, &one);
    if (y->kind == ABSTRACT_BOOL || rank_of(y) == 0)
        return to_all_members(c, is_i64(y) || y->kind == ABSTRACT_BOOL ? &ANY_SCALAR : y, &mapping);
    return with_changed_leaves(c, mapping.at, y, to_all_members, &mapping);
}
