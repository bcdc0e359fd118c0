#include "ops/softmax.h"

#include <float.h>
#include <math.h>

#include "ir/softmax_rows.h"
#include "ops/elementwise.h"
#include "ops/layout.h"

/* Each of these Ops has a Reduction for its options. */
static Reduction along(const OpCall *call) {
    return (Reduction){((const Reduction *)call->options)->axes, true};
}

static Form runs_shape(const OpCall *call) {
    return (Form){call->in[0]->shape, dtype_fractional(call->in[0]->dtype)};
}

static Array *below_maximum(Array *x, Reduction axes) {
    Mark mark = temporaries_mark();
    return temporaries_keep(mark, tensor_sub(x, tensor_max(x, axes)));
}

static Array *log_of_sum_of_exp(Array *x, Reduction axes) {
    return tensor_unary(MAP_LOG, tensor_sum(tensor_unary(MAP_EXP, x), axes));
}

static Array *softmax_along(Array *x, Reduction axes) {
    Array *weights = array_computed(tensor_unary(MAP_EXP, below_maximum(x, axes)));
    return tensor_div(weights, tensor_sum(weights, axes));
}

static Array *log_softmax_along(Array *x, Reduction axes) {
    Array *shifted = below_maximum(x, axes);
    return tensor_sub(shifted, log_of_sum_of_exp(shifted, axes));
}

/* A finite shift lets an infinite maximum come through as itself, and not as NaN. */
static Array *logsumexp_along(Array *x, Reduction axes) {
    double largest = x->dtype == F32 ? FLT_MAX : DBL_MAX;
    Array *shift = tensor_clip(tensor_max(x, axes), -largest, largest);
    return tensor_add(shift, log_of_sum_of_exp(tensor_sub(x, shift), axes));
}

typedef struct {
    Op op;
    SoftmaxKind kind;
    Array *(*along)(Array *x, Reduction axes);
} SoftmaxOp;

/* Only a logsumexp has a result for an empty operand. */
static Array *softmax_eval(const OpCall *call, Form form) {
    const SoftmaxOp *op = (const SoftmaxOp *)call->op;
    if (call->in[0]->count == 0)
        return array_filled(form.dtype, form.shape, -INFINITY);
    Array *x = tensor_cast(call->in[0], dtype_real(form.dtype));
    size_t length = softmax_row_length(x->shape, along(call).axes);
    Array *y = length ? softmax_rows(op->kind, x, length, form.shape)
                      : tensor_reshape(op->along(x, along(call)), form.shape);
    return tensor_cast(y, form.dtype);
}

/* The Jacobian is symmetric, so this is the rule of both modes. */
static Array *softmax_vjp(const OpCall *call, Array *g, UNUSED size_t operand) {
    Array *y = rule_result(call);
    Mark mark = temporaries_mark();
    Array *expected = temporaries_keep(mark, tensor_sum(tensor_mul(g, y), along(call)));
    return tensor_mul(y, tensor_sub(g, expected));
}

static Array *softmax_jvp(const OpCall *call, Array *const *tangent) {
    return softmax_vjp(call, tangent[0], 0);
}

static const SoftmaxOp softmax_op = {{runs_shape, softmax_eval, .vjp = softmax_vjp,
                                      .jvp = softmax_jvp, .fuses = true, .reads = {OUT}},
                                     SOFTMAX,
                                     softmax_along};

Array *tensor_softmax(Array *x, int axis) {
    return reduction_apply(&softmax_op.op, x, keeping_axis(axis));
}

static Array *log_softmax_vjp(const OpCall *call, Array *g, UNUSED size_t operand) {
    Array *softmax = tensor_unary(MAP_EXP, rule_result(call));
    return tensor_sub(g, tensor_mul(softmax, tensor_sum(g, along(call))));
}

static Array *log_softmax_jvp(const OpCall *call, Array *const *tangent) {
    Array *softmax = tensor_unary(MAP_EXP, rule_result(call));
    return tensor_sub(tangent[0], tensor_sum(tensor_mul(softmax, tangent[0]), along(call)));
}

static const SoftmaxOp log_softmax_op = {{runs_shape, softmax_eval, .vjp = log_softmax_vjp,
                                          .jvp = log_softmax_jvp, .fuses = true, .reads = {OUT}},
                                         LOG_SOFTMAX,
                                         log_softmax_along};

Array *tensor_log_softmax(Array *x, int axis) {
    return reduction_apply(&log_softmax_op.op, x, keeping_axis(axis));
}

static Form logsumexp_shape(const OpCall *call) {
    return (Form){reduction_shape(call).shape, dtype_fractional(call->in[0]->dtype)};
}

static Array *logsumexp_slopes(const OpCall *call) {
    return reduction_apply(&softmax_op.op, rule_operand(call, 0), along(call));
}

static Array *logsumexp_vjp(const OpCall *call, Array *g, UNUSED size_t operand) {
    return tensor_mul(reduction_unsqueeze(call, g), logsumexp_slopes(call));
}

static Array *logsumexp_jvp(const OpCall *call, Array *const *tangent) {
    Array *terms = tensor_mul(tangent[0], logsumexp_slopes(call));
    return tensor_sum(terms, *(const Reduction *)call->options);
}

static const SoftmaxOp logsumexp_op = {{logsumexp_shape, softmax_eval, .vjp = logsumexp_vjp,
                                        .jvp = logsumexp_jvp, .fuses = true, .reads = {IN_A}},
                                       LOGSUMEXP,
                                       logsumexp_along};

Array *tensor_logsumexp(Array *x, Reduction reduction) {
    return reduction_apply(&logsumexp_op.op, x, reduction);
}
