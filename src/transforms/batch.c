#include "transforms/batch.h"

#include "base/error.h"
#include "base/runtime.h"
#include "ops/index.h"
#include "ops/join.h"
#include "ops/rule.h"

Array *batch_wrap(BatchLevel *level, Array *x) {
    assert(x && x->shape.rank > 0 && x->shape.dim[0] == level->size);
    return trace_wrap_as(&level->level, x, shape_part(x->shape, 1, x->shape.rank), NULL);
}

Array *batch_unwrap(BatchLevel *level, Array *x) {
    Traced *traced = traced_at(&level->level, x);
    return traced ? traced->array.owner : repeat_for_members(trace_live(x), level->size);
}

static Batch batch_of(const BatchLevel *level, const OpCall *call, Traced *const *wrappers) {
    Array **members = scratch(call->count, sizeof(Array *));
    for (size_t i = 0; i < call->count; i++)
        members[i] = wrappers[i] ? &wrappers[i]->array : call->in[i];
    return (Batch){.size = level->size, .members = members};
}

/* The shape rule sees one member, so that its errors speak of the shapes that the program sees. */
static const Form *member_forms(const OpCall *call, Batch batch) {
    OpCall member = member_call(call, batch);
    Form *forms = scratch(op_result_count(call), sizeof *forms);
    if (call->op->several)
        call->op->several->shape(&member, forms);
    else
        *forms = call->op->shape(&member);
    return forms;
}

/* Puts result r of member i at pieces[r * size + i]. */
static void apply_to_member(const OpCall *call, Batch batch, Dim i, Array **pieces) {
    size_t count = op_result_count(call);
    Array **in = scratch(call->count + count, sizeof(Array *)), **results = in + call->count;
    for (size_t k = 0; k < call->count; k++)
        in[k] = has_members(call, batch, k) ? tensor_row(call->in[k], i) : call->in[k];
    OpCall one = *call;
    one.in = in;
    op_apply_several(&one, results);
    for (size_t r = 0; r < count; r++)
        pieces[r * (size_t)batch.size + (size_t)i] = results[r];
}

static void apply_in_a_loop(const OpCall *call, Batch batch, const Form *forms, Array **results) {
    size_t count = op_result_count(call), size = (size_t)batch.size;
    Array **pieces = scratch(size, count * sizeof(Array *));
    for (Dim i = 0; i < batch.size; i++)
        apply_to_member(call, batch, i, pieces);
    for (size_t r = 0; r < count; r++)
        results[r] = size > 0 ? tensor_stack(pieces + r * size, size, 0)
                              : array_new(forms[r].dtype, shape_inserted(forms[r].shape, 0, 0));
}

/* Says whether the Op has a rule for this call. */
static bool apply_by_rule(const OpCall *call, Batch batch, Array **results) {
    const Op *op = call->op;
    if (op->takes_batches) {
        OpCall whole = call_on_all_members(call, batch);
        op_apply_several(&whole, results);
        return true;
    }
    if (op->several && op->several->batch) {
        op->several->batch(call, batch, results);
        return true;
    }
    *results = op->batch ? op->batch(call, batch) : NULL;
    return *results != NULL;
}

static void batch_apply(Level *level, OpCall *call, Traced *const *wrappers, Array **results) {
    Batch batch = batch_of((BatchLevel *)level, call, wrappers);
    const Form *forms = member_forms(call, batch);
    if (!apply_by_rule(call, batch, results))
        apply_in_a_loop(call, batch, forms, results);
    for (size_t r = 0; r < op_result_count(call); r++) {
        results[r] = batch_wrap((BatchLevel *)level, results[r]);
        assert(results[r]->dtype == forms[r].dtype &&
               shape_equal(results[r]->shape, forms[r].shape));
    }
}

/* A target that the members have shared so far is first copied for each. */
static void batch_write(Level *level, Array **slot, OpCall *call, Traced *const *wrappers) {
    BatchLevel *own = (BatchLevel *)level;
    OpCall write = scatter_on_all_members(call, batch_of(own, call, wrappers));
    if (!wrappers[WRITE_TARGET]) {
        Array *repeated = retain(batch_wrap(own, write.in[WRITE_TARGET]));
        release(*slot);
        *slot = repeated;
    }
    trace_write_primal(trace_unshare(level, slot), &write);
}

static const void *batch_read(UNUSED Traced *traced) {
    fail("this value differs among the members of a vmap, so it cannot decide a branch, a size or "
         "a text; where(c, a, b) chooses for each member");
}

static void batch_end(Level *level) {
    BatchLevel *own = (BatchLevel *)level;
    runtime()->transforms.innermost_batch = own->outer;
    release_if_any(own->splits);
}

static const Transform batching = {.apply = batch_apply,
                                   .write = batch_write,
                                   .read = batch_read,
                                   .end = batch_end,
                                   .level_bytes = sizeof(BatchLevel),
                                   .tracing = TRACING_BATCH};

BatchLevel *batch_begin(Dim size) {
    TransformState *state = &runtime()->transforms;
    BatchLevel *level = (BatchLevel *)level_begin(&batching);
    level->size = size;
    level->outer = state->innermost_batch;
    level->birth = ++state->clock;
    return state->innermost_batch = level;
}
