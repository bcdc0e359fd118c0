/* vmap.c: calls a function on the members of its arguments, under the batching transform. */
#include "builtins/tensor/vmap.h"

#include <inttypes.h>

#include "builtins/core/tree.h"
#include "builtins/tensor/transforms.h"
#include "ops/layout.h"
#include "random/members.h"

const char *vmap_count_refusal(size_t axis_count, size_t argument_count) {
    return scratch_text("axes is for %zu argument%s, but the call has %zu", axis_count,
                        axis_count == 1 ? "" : "s", argument_count);
}

const char *vmap_axis_refusal(size_t argument, Dim axis, const char *shape) {
    return scratch_text("argument %zu holds the shape %s, which has no axis %" PRId64
                        "; None in axes shares an argument among the members",
                        argument + 1, shape, axis);
}

const char *vmap_size_refusal(size_t argument, Dim size, Dim earlier_size) {
    return scratch_text("argument %zu holds %" PRId64 " members, but there were %" PRId64 " before",
                        argument + 1, size, earlier_size);
}

typedef struct {
    BatchLevel *level;
    Dim axis;
} MappedAxis;

/* The axis of an argument, or None. */
static Value axis_for(Value axes, size_t argument, size_t count) {
    if (!value_is_sequence(axes))
        return axes;
    if (sequence_length(axes) != count)
        fail("%s", vmap_count_refusal(sequence_length(axes), count));
    return sequence_item(axes, argument);
}

static int mapped_axis(const Array *x, size_t argument, Dim axis) {
    if (axis < -x->shape.rank || axis >= x->shape.rank)
        fail("%s", vmap_axis_refusal(argument, axis, shape_text(x->shape)));
    return shape_axis(x->shape, axis);
}

/* The length that the mapped axis of every leaf has. */
static Dim member_count(const Args *args, Value axes) {
    Dim size = -1;
    for (size_t i = 0; i < args->count; i++) {
        Value axis = axis_for(axes, i, args->count);
        if (is_none(axis))
            continue;
        Dim written = value_index(axis, "each axis that is not None");
        const List *leaves = tree_leaves(args->values[i]);
        for (size_t k = 0; k < leaves->count; k++) {
            const Array *x = value_array(leaves->items[k]);
            Dim length = x->shape.dim[mapped_axis(x, i, written)];
            if (size >= 0 && length != size)
                fail("%s", vmap_size_refusal(i, length, size));
            size = length;
        }
    }
    if (size < 0)
        fail("expected a tensor to map over, found none");
    return size;
}

static Value to_member(const TreeWalk *walk, const Value *leaf) {
    const MappedAxis *mapping = walk->state;
    Array *x = value_array(*leaf);
    Array *leading = tensor_move_axis(x, shape_axis(x->shape, mapping->axis), 0);
    return array_value(batch_wrap(mapping->level, leading));
}

static Value to_all_members(const TreeWalk *walk, const Value *leaf) {
    return array_value(batch_unwrap(walk->state, value_array(*leaf)));
}

Value vmap_call(const Args *args) {
    Value axes = transform_setting(args);
    Dim size = member_count(args, axes);
    Mark mark = temporaries_mark();
    BatchLevel *level = batch_begin(size);
    random_split(&runtime()->random);
    Value *members = scratch(args->count, sizeof(Value));
    for (size_t i = 0; i < args->count; i++) {
        Value axis = axis_for(axes, i, args->count);
        members[i] = args->values[i];
        if (is_none(axis))
            continue;
        MappedAxis mapping = {.level = level, .axis = value_bits(axis)};
        members[i] = tree_walk(&(TreeWalk){.leaf = to_member, .state = &mapping}, &members[i]);
    }
    Value y = whole_tree(call_transformed_function(args, members, args->count));
    if (y.kind == KIND_BOOL)
        y = array_value(array_filled(BOOL, SCALAR_SHAPE, (double)y.i64));
    return value_keep(mark, tree_walk(&(TreeWalk){.leaf = to_all_members, .state = level}, &y));
}
