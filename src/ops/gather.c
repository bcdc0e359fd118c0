#include "ops/gather.h"

#include "cpu/transfer.h"
#include "gpu/kernels/kernels.h"
#include "ops/lazy/placement.h"
#include "ops/rule.h"

/* A call's attributes are its View. Its ids, if it has any, are this operand. */
#define VIEW_ATTRIBUTES "origin, lookup, rank, axes..."
enum { GATHER_IDS = 1, SCATTER_IDS = 2 };

static OpCall selecting_call(const Op *op, Array *const *in, size_t ids_at, Selection selection) {
    return (OpCall){.op = op,
                    .in = in,
                    .count = ids_at + (selection.ids != NULL),
                    .attributes = selection.view,
                    .attribute_bytes = view_bytes(selection.view)};
}

static Selection selection_of(const OpCall *call, size_t ids_at) {
    return (Selection){.view = call->attributes,
                       .ids = call->count > ids_at ? call->in[ids_at] : NULL};
}

/* The view with a leading axis that steps through the members: by `apart` elements in the array,
 * and through the ids unless those are shared. */
static View *view_of_members(const OpCall *call, Batch batch, size_t apart, size_t ids_at) {
    const View *member = call->attributes;
    shape_check_rank((size_t)member->rank + 1);
    View *view = view_new((int)member->rank + 1);
    view->origin = member->origin;
    view->lookup = member->lookup;
    view->axis[0] = (WalkAxis){.size = batch.size, .stride[IN_ARRAY] = (Dim)apart};
    if (call->count > ids_at && has_members(call, batch, ids_at))
        view->axis[0].stride[IN_IDS] = (Dim)batch.members[ids_at]->count;
    for (Dim i = 0; i < member->rank; i++)
        view->axis[i + 1] = member->axis[i];
    return view;
}

/* Gather */

static Form gather_shape(const OpCall *call) {
    return (Form){.shape = view_shape(call->attributes), .dtype = call->in[0]->dtype};
}

static Array *gather_eval(const OpCall *call, Form form) {
    Selection selection = selection_of(call, GATHER_IDS);
    Array *out = array_new(form.dtype, form.shape);
    view_transfer(TRANSFER_GATHER, selection.view, selection.ids, call->in[0], out);
    return out;
}

/* A small part of a large array is no reason to move that. A program that reads single elements
 * goes on doing so, which only the host does quickly. */
static Array *gather_on_device(const OpCall *call, Form form) {
    Selection selection = selection_of(call, GATHER_IDS);
    if (form.shape.rank == 0 || !goes_to_device(call->in, call->count, shape_count(form.shape)))
        return NULL;
    return gpu_gather(call->in[0], selection.view, selection.ids, form.shape);
}

static void gather_add_vjp(const OpCall *call, Array **g, size_t operand, Array **total) {
    if (!*total)
        *total = owned_zeros((*g)->dtype, call->in[operand]->shape);
    scatter_add_into(total, selection_of(call, GATHER_IDS), *g);
}

static Array *gather_batch(const OpCall *call, Batch batch) {
    Selection selection = selection_of(call, GATHER_IDS);
    size_t apart = has_members(call, batch, 0) ? batch.members[0]->count : 0;
    selection.view = view_of_members(call, batch, apart, GATHER_IDS);
    return tensor_gather(call->in[0], selection);
}

const Op gather_op = {.name = "gather",
                      .attributes = VIEW_ATTRIBUTES,
                      .shape = gather_shape,
                      .eval = gather_eval,
                      .eval_on_device = gather_on_device,
                      .is_total = true,
                      .add_vjp = gather_add_vjp,
                      .jvp = multilinear_jvp,
                      .batch = gather_batch,
                      .reads = {IN_B},
                      .constant = IN_B};

Array *tensor_gather(Array *x, Selection selection) {
    Array *in[] = {x, selection.ids};
    OpCall call = selecting_call(&gather_op, in, GATHER_IDS, selection);
    return op_apply(&call);
}

/* Scatter */

static Form scatter_shape(const OpCall *call) {
    return array_form(call->in[WRITE_TARGET]);
}

static Transfer transfer_of(const OpCall *call) {
    return call->op->accumulates ? TRANSFER_ADD : TRANSFER_SCATTER;
}

static void scatter_update(const OpCall *call, Array *target) {
    Selection selection = selection_of(call, SCATTER_IDS);
    view_transfer(transfer_of(call), selection.view, selection.ids, target, call->in[WRITE_VALUE]);
}

static Array *scatter_eval(const OpCall *call, UNUSED Form form) {
    Array *out = array_copy(call->in[WRITE_TARGET]);
    scatter_update(call, out);
    return out;
}

static bool scatter_update_on_device(const OpCall *call, Array *target) {
    Selection selection = selection_of(call, SCATTER_IDS);
    return gpu_transfer(transfer_of(call), selection.view, selection.ids, target,
                        call->in[WRITE_VALUE]);
}

static Array *scatter_on_device(const OpCall *call, UNUSED Form form) {
    Array *out = gpu_copy(call->in[WRITE_TARGET]);
    return out && scatter_update_on_device(call, out) ? out : NULL;
}

/* Elements that were replaced pass no cotangent back to the target. */
static void scatter_pull_back(const OpCall *call, Array **g, size_t operand, Array **total) {
    Selection selection = selection_of(call, SCATTER_IDS);
    if (operand == WRITE_TARGET && !call->op->accumulates)
        scatter_into(g, selection, zero_derivative(call->in[WRITE_VALUE]));
    cotangent_add(total, operand == WRITE_VALUE ? tensor_gather(*g, selection) : *g);
}

static Array *scatter_jvp(const OpCall *call, Array *const *tangent) {
    if (call->op->accumulates && !tangent[WRITE_VALUE])
        return tangent[WRITE_TARGET];
    Selection selection = selection_of(call, SCATTER_IDS);
    Array *in[] = {[SCATTER_IDS] = selection.ids};
    for (size_t i = 0; i < SCATTER_IDS; i++)
        in[i] = tangent[i] ? tangent[i] : zero_derivative(call->in[i]);
    OpCall linear = selecting_call(call->op, in, SCATTER_IDS, selection);
    return op_apply(&linear);
}

OpCall scatter_on_all_members(const OpCall *call, Batch batch) {
    Selection selection = selection_of(call, SCATTER_IDS);
    selection.view = view_of_members(call, batch, batch.members[WRITE_TARGET]->count, SCATTER_IDS);
    Array **in = scratch(NAMED_OPERANDS, sizeof(Array *));
    in[WRITE_VALUE] = all_members(call, batch, WRITE_VALUE);
    in[WRITE_TARGET] = all_members(call, batch, WRITE_TARGET);
    in[SCATTER_IDS] = selection.ids;
    return selecting_call(call->op, in, SCATTER_IDS, selection);
}

static Array *scatter_batch(const OpCall *call, Batch batch) {
    OpCall whole = scatter_on_all_members(call, batch);
    return op_apply(&whole);
}

#define SCATTER_RULES                                                                              \
    .attributes = VIEW_ATTRIBUTES, .shape = scatter_shape, .eval = scatter_eval, .is_total = true, \
    .eval_on_device = scatter_on_device, .update_on_device = scatter_update_on_device,             \
    .update = scatter_update, .add_vjp = scatter_pull_back, .jvp = scatter_jvp,                    \
    .batch = scatter_batch, .reads = {IN_C, IN_C}, .constant = IN_C

const Op scatter_op = {.name = "scatter", SCATTER_RULES};
const Op scatter_add_op = {.name = "scatter_add", SCATTER_RULES, .accumulates = true};

ALWAYS_INLINE void scatter(const Op *op, Array **slot, Selection selection, Array *value) {
    Array *in[] = {[WRITE_VALUE] = value, [WRITE_TARGET] = *slot, [SCATTER_IDS] = selection.ids};
    OpCall call = selecting_call(op, in, SCATTER_IDS, selection);
    op_write(slot, &call);
}

void scatter_into(Array **slot, Selection selection, Array *value) {
    scatter(&scatter_op, slot, selection, value);
}

void scatter_add_into(Array **slot, Selection selection, Array *value) {
    scatter(&scatter_add_op, slot, selection, value);
}

Array *tensor_scattered_sum(Array *x, Selection selection, Array *value) {
    Array *in[] = {[WRITE_VALUE] = value, [WRITE_TARGET] = x, [SCATTER_IDS] = selection.ids};
    OpCall call = selecting_call(&scatter_add_op, in, SCATTER_IDS, selection);
    return op_apply(&call);
}

/* A write may put another array in its slot, so the slot must be the temporary, not the array. */
typedef struct {
    Object object;
    Array *array;
} ArraySlot;

static void destroy_slot(Object *object) {
    release_if_any(((ArraySlot *)object)->array);
    memory_free(object, sizeof(ArraySlot));
}

Array *scatter_into_zeros(Shape shape, Selection selection, Array *g) {
    static const Class slot_class = {.destroy = destroy_slot};
    Mark mark = temporaries_mark();
    ArraySlot *slot = temporary(object_new(&slot_class, sizeof *slot));
    slot->array = NULL; /* in case the next line fails */
    slot->array = owned_zeros(g->dtype, shape);
    scatter_add_into(&slot->array, selection, g);
    return temporaries_keep(mark, slot->array);
}
