#include "tensor/softmax.h"

#include <float.h>
#include <math.h>

#include "tensor/elementwise.h"
#include "tensor/layout.h"

/* Each of these Ops has a Reduction for its options. */
static Reduction along(const Call *call) {
    return (Reduction){((const Reduction *)call->options)->axes, true};
}

static Form runs_shape(const Call *call) {
    return (Form){call->in[0]->shape, dtype_fractional(call->in[0]->dtype)};
}

static Array *below_maximum(const Call *call, Form form) {
    Array *x = tensor_cast(call->in[0], dtype_real(form.dtype));
    return x->count > 0 ? tensor_sub(x, tensor_max(x, along(call))) : x;
}

static Array *softmax_eval(const Call *call, Form form) {
    Mark mark = temporaries_mark();
    Array *weights = temporaries_keep(mark, tensor_unary(MAP_EXP, below_maximum(call, form)));
    return tensor_cast(tensor_div(weights, tensor_sum(weights, along(call))), form.dtype);
}

/* The Jacobian is symmetric, so this is the rule of both modes. */
static Array *softmax_vjp(const Call *call, Array *g, UNUSED size_t operand) {
    Array *y = rule_result(call);
    Mark mark = temporaries_mark();
    Array *expected = temporaries_keep(mark, tensor_sum(tensor_mul(g, y), along(call)));
    return tensor_mul(y, tensor_sub(g, expected));
}

static Array *softmax_jvp(const Call *call, Array *const *tangent) {
    return softmax_vjp(call, tangent[0], 0);
}

static const Op softmax_op = {runs_shape,         softmax_eval,  .vjp = softmax_vjp,
                              .jvp = softmax_jvp, .fuses = true, .reads = {OUT}};

Array *tensor_softmax(Array *x, int axis) {
    return reduction_apply(&softmax_op, x, keeping_axis(axis));
}

static Array *log_of_sum_of_exp(const Call *call, Array *x) {
    return tensor_unary(MAP_LOG, tensor_sum(tensor_unary(MAP_EXP, x), along(call)));
}

static Array *log_softmax_eval(const Call *call, Form form) {
    Array *shifted = below_maximum(call, form);
    return tensor_cast(tensor_sub(shifted, log_of_sum_of_exp(call, shifted)), form.dtype);
}

static Array *log_softmax_vjp(const Call *call, Array *g, UNUSED size_t operand) {
    Array *softmax = tensor_unary(MAP_EXP, rule_result(call));
    return tensor_sub(g, tensor_mul(softmax, tensor_sum(g, along(call))));
}

static Array *log_softmax_jvp(const Call *call, Array *const *tangent) {
    Array *softmax = tensor_unary(MAP_EXP, rule_result(call));
    return tensor_sub(tangent[0], tensor_sum(tensor_mul(softmax, tangent[0]), along(call)));
}

static const Op log_softmax_op = {
    runs_shape,    log_softmax_eval, .vjp = log_softmax_vjp, .jvp = log_softmax_jvp,
    .fuses = true, .reads = {OUT}};

Array *tensor_log_softmax(Array *x, int axis) {
    return reduction_apply(&log_softmax_op, x, keeping_axis(axis));
}

static Form logsumexp_shape(const Call *call) {
    return (Form){reduction_shape(call).shape, dtype_fractional(call->in[0]->dtype)};
}

static Array *logsumexp_eval(const Call *call, Form form) {
    Array *x = tensor_cast(call->in[0], dtype_real(form.dtype));
    if (x->count == 0)
        return array_filled(form.dtype, form.shape, -INFINITY);
    /* A finite shift lets an infinite maximum come through as itself, and not as NaN. */
    double largest = x->dtype == F32 ? FLT_MAX : DBL_MAX;
    Array *shift = tensor_clip(tensor_max(x, along(call)), -largest, largest);
    Array *total = tensor_add(shift, log_of_sum_of_exp(call, tensor_sub(x, shift)));
    return tensor_cast(tensor_reshape(total, form.shape), form.dtype);
}

static Array *logsumexp_slopes(const Call *call) {
    return reduction_apply(&softmax_op, rule_operand(call, 0), along(call));
}

static Array *logsumexp_vjp(const Call *call, Array *g, UNUSED size_t operand) {
    return tensor_mul(reduction_unsqueeze(call, g), logsumexp_slopes(call));
}

static Array *logsumexp_jvp(const Call *call, Array *const *tangent) {
    Array *terms = tensor_mul(tangent[0], logsumexp_slopes(call));
    return tensor_sum(terms, *(const Reduction *)call->options);
}

static const Op logsumexp_op = {logsumexp_shape,      logsumexp_eval, .vjp = logsumexp_vjp,
                                .jvp = logsumexp_jvp, .fuses = true,  .reads = {IN_A}};

Array *tensor_logsumexp(Array *x, Reduction reduction) {
    return reduction_apply(&logsumexp_op, x, reduction);
}
