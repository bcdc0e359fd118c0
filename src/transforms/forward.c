#include "transforms/forward.h"

#include "ops/elementwise.h"
#include "ops/layout.h"
#include "ops/rule.h"

Array *forward_dual(Level *level, Array *primal, Array *tangent) {
    assert(level->transform == &forward_mode && shape_equal(primal->shape, tangent->shape));
    return trace_wrap(level, primal, tensor_cast(tangent, dtype_real(primal->dtype)));
}

Array *forward_tangent(const Level *level, Array *x) {
    Traced *traced = traced_at(level, x);
    return traced ? traced->companion : zero_derivative(x);
}

ALWAYS_INLINE void read_tangents(const OpCall *call, Traced *const *wrappers, Array **tangent) {
    DType real = dtype_real(call->out->dtype);
    for (size_t i = 0; i < call->count; i++)
        tangent[i] = wrappers[i] ? tensor_cast(wrappers[i]->companion, real) : NULL;
}

ALWAYS_INLINE Array *dual_result(Level *level, Array *result, Array *tangent) {
    return forward_dual(level, result, tensor_broadcast(tangent, result->shape));
}

static NO_INLINE void apply_several(Level *level, OpCall *call, Traced *const *wrappers,
                                    Array **results) {
    size_t count = op_result_count(call);
    op_apply_several(call, results);
    call->out = results[0];
    Array **tangent = scratch(call->count + count, sizeof(Array *));
    Array **result_tangents = tangent + call->count;
    read_tangents(call, wrappers, tangent);
    for (size_t i = 0; i < count; i++)
        result_tangents[i] = NULL;
    call->op->several->jvp(call, results, tangent, result_tangents);
    for (size_t i = 0; i < count; i++)
        if (result_tangents[i])
            results[i] = dual_result(level, results[i], trace_outside(level, result_tangents[i]));
}

static void forward_apply(Level *level, OpCall *call, Traced *const *wrappers, Array **results) {
    if (call->op->several) {
        apply_several(level, call, wrappers, results);
        return;
    }
    call->out = op_apply(call);
    Array *few[NAMED_OPERANDS], **tangent = operand_room(call, few);
    read_tangents(call, wrappers, tangent);
    *results = dual_result(level, call->out, call->op->jvp(call, tangent));
}

/* A write is linear, so the same write takes the value's tangent into the target's. */
static void write_tangent(Traced *target, const OpCall *call, const Traced *value) {
    if (!target->companion)
        target->companion = owned_zeros(dtype_real(target->array.dtype), target->array.shape);
    Array *in[] = {value ? value->companion : zero_derivative(call->in[WRITE_VALUE]),
                   target->companion, call->in[call->count - 1]};
    OpCall write = *call;
    write.in = in;
    op_write(&target->companion, &write);
}

static void forward_write(Level *level, Array **slot, OpCall *call, Traced *const *wrappers) {
    Traced *target = trace_unshare(level, slot);
    if (wrappers[WRITE_VALUE] || !call->op->accumulates)
        write_tangent(target, call, wrappers[WRITE_VALUE]);
    trace_write_primal(target, call);
}

const Transform forward_mode = {.apply = forward_apply,
                                .write = forward_write,
                                .level_bytes = sizeof(Level),
                                .tracing = TRACING_DERIVATIVE};
