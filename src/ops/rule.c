#include "ops/rule.h"

#include <string.h>

#include "ops/elementwise.h"
#include "ops/layout.h"
#include "ops/lazy/map.h"

Form same_form(const OpCall *call) {
    return array_form(call->in[0]);
}

Array *multilinear_jvp(const OpCall *call, Array *const *tangent) {
    assert(call->count <= NAMED_OPERANDS);
    Array *in[NAMED_OPERANDS], *total = NULL;
    OpCall term = *call;
    term.in = memcpy(in, call->in, call->count * sizeof(Array *));
    for (size_t varied = 0; varied < call->count; varied++) {
        if (!tangent[varied])
            continue;
        in[varied] = tangent[varied];
        total = add_if_any(total, op_apply(&term));
        in[varied] = call->in[varied];
    }
    return total;
}

bool has_i64_operand(const OpCall *call) {
    for (size_t i = 0; i < call->count; i++)
        if (call->in[i]->dtype == I64)
            return true;
    return false;
}

Array *cast_if_any(Array *x, DType dtype) {
    return x ? tensor_cast(x, dtype) : NULL;
}

Array *second_operand(const OpCall *call, UNUSED Form form) {
    return call->in[1];
}

Array *unchanged_vjp(UNUSED const OpCall *call, Array *g, UNUSED size_t operand) {
    return g;
}

Array *rule_operand(const OpCall *call, size_t operand) {
    return tensor_cast(call->in[operand], dtype_real(call->out->dtype));
}

Array *rule_result(const OpCall *call) {
    return tensor_cast(call->out, dtype_real(call->out->dtype));
}

Array *rule_number(const OpCall *call, double value) {
    return array_filled(dtype_real(call->out->dtype), SCALAR_SHAPE, value);
}

Array *zero_derivative(const Array *x) {
    return map_filled(dtype_real(x->dtype), x->shape, 0);
}

Array *owned_zeros(DType dtype, Shape shape) {
    Mark mark = temporaries_mark();
    Array *zeros = retain(map_filled(dtype, shape, 0));
    temporaries_cut(mark);
    return zeros;
}

Array *add_if_any(Array *a, Array *b) {
    if (a && b)
        return tensor_add(a, b);
    return a ? a : b;
}

void cotangent_add(Array **total, Array *share) {
    Array *sum = retain(add_if_any(*total, share));
    release_if_any(*total);
    *total = sum;
}

Array *repeat_for_members(Array *x, Dim size) {
    return tensor_broadcast(x, shape_inserted(x->shape, 0, size));
}

Array *all_members(const OpCall *call, Batch batch, size_t operand) {
    Array *x = call->in[operand];
    return has_members(call, batch, operand) ? x : repeat_for_members(x, batch.size);
}

OpCall call_on_all_members(const OpCall *call, Batch batch) {
    Array **in = scratch(call->count, sizeof(Array *));
    for (size_t i = 0; i < call->count; i++)
        in[i] = all_members(call, batch, i);
    OpCall whole = *call;
    whole.in = in;
    return whole;
}

Array *aligned_members(const OpCall *call, Batch batch, size_t operand, int rank) {
    Array *x = call->in[operand];
    if (!has_members(call, batch, operand))
        return x;
    Shape shape = x->shape;
    while (shape.rank <= rank)
        shape = shape_inserted(shape, 1, 1);
    return tensor_reshape(x, shape);
}

Array *axis_batch(const OpCall *call, Batch batch) {
    OpCall whole = call_on_all_members(call, batch);
    Dim *axis = memcpy(scratch(call->attribute_bytes, 1), call->attributes, call->attribute_bytes);
    ++*axis;
    whole.attributes = axis;
    return op_apply(&whole);
}

Array *rows_batch(const OpCall *call, UNUSED Batch batch) {
    return op_apply(call);
}
