#include "ops/softmax.h"

#include <float.h>
#include <math.h>

#include "gpu/kernels/kernels.h"
#include "ir/softmax_rows.h"
#include "ops/elementwise.h"
#include "ops/layout.h"
#include "ops/lazy/placement.h"
#include "ops/rule.h"

/* The call's axes, kept so that a reduction along them broadcasts against the operand. */
static Reduction along(const OpCall *call) {
    return (Reduction){.axes = ((const Reduction *)call->attributes)->axes, .keep = true};
}

static Form runs_shape(const OpCall *call) {
    return (Form){.shape = call->in[0]->shape, .dtype = dtype_fractional(call->in[0]->dtype)};
}

static Array *below_maximum(Array *x, Reduction axes) {
    Mark mark = temporaries_mark();
    return temporaries_keep(mark, tensor_sub(x, tensor_max(x, axes)));
}

static Array *log_of_sum_of_exp(Array *x, Reduction axes) {
    return tensor_unary(MAP_LOG, tensor_sum(tensor_unary(MAP_EXP, x), axes));
}

static Array *softmax_along(Array *x, Reduction axes) {
    Array *weights = array_compute(tensor_unary(MAP_EXP, below_maximum(x, axes)));
    return tensor_div(weights, tensor_sum(weights, axes));
}

static Array *log_softmax_along(Array *x, Reduction axes) {
    Array *shifted = below_maximum(x, axes);
    return tensor_sub(shifted, log_of_sum_of_exp(shifted, axes));
}

/* A finite shift lets an infinite maximum come through as itself, and not as NaN. */
static Array *logsumexp_along(Array *x, Reduction axes) {
    double largest = x->dtype == F32 ? FLT_MAX : DBL_MAX;
    Array *shift = tensor_clip(tensor_max(x, axes), array_number(-largest), array_number(largest));
    return tensor_add(shift, log_of_sum_of_exp(tensor_sub(x, shift), axes));
}

/* Rows that fit in the cache take one fused pass, and other axes the compositions above. Of an
 * empty operand, only a logsumexp has elements to fill. */
static Array *softmax_eval(const OpCall *call, Form form) {
    static Array *(*const composed[])(Array *, Reduction) = {[SOFTMAX] = softmax_along,
                                                             [LOG_SOFTMAX] = log_softmax_along,
                                                             [LOGSUMEXP] = logsumexp_along};
    SoftmaxKind kind = call->op->variant;
    if (call->in[0]->count == 0)
        return array_filled(form.dtype, form.shape, -INFINITY);
    Array *x = tensor_cast(call->in[0], dtype_real(form.dtype));
    size_t length = softmax_row_length(x->shape, along(call).axes);
    Array *y = NULL;
    if (length)
        y = (goes_to_device(&x, 1, x->count) ? gpu_softmax_rows : softmax_rows)(kind, x, length,
                                                                                form.shape);
    y = y ? y : tensor_reshape(composed[kind](x, along(call)), form.shape);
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

const Op softmax_op = {.name = "softmax",
                       .attributes = REDUCTION_ATTRIBUTES,
                       .variant = SOFTMAX,
                       .shape = runs_shape,
                       .eval = softmax_eval,
                       .vjp = softmax_vjp,
                       .jvp = softmax_jvp,
                       .batch = reduction_batch,
                       .fuses = true,
                       .reads = {OUT}};

Array *tensor_softmax(Array *x, int axis) {
    return reduction_apply(&softmax_op, x, keeping_axis(axis));
}

static Array *log_softmax_vjp(const OpCall *call, Array *g, UNUSED size_t operand) {
    Array *softmax = tensor_unary(MAP_EXP, rule_result(call));
    return tensor_sub(g, tensor_mul(softmax, tensor_sum(g, along(call))));
}

static Array *log_softmax_jvp(const OpCall *call, Array *const *tangent) {
    Array *softmax = tensor_unary(MAP_EXP, rule_result(call));
    return tensor_sub(tangent[0], tensor_sum(tensor_mul(softmax, tangent[0]), along(call)));
}

const Op log_softmax_op = {.name = "log_softmax",
                           .attributes = REDUCTION_ATTRIBUTES,
                           .variant = LOG_SOFTMAX,
                           .shape = runs_shape,
                           .eval = softmax_eval,
                           .vjp = log_softmax_vjp,
                           .jvp = log_softmax_jvp,
                           .batch = reduction_batch,
                           .fuses = true,
                           .reads = {OUT}};

Array *tensor_log_softmax(Array *x, int axis) {
    return reduction_apply(&log_softmax_op, x, keeping_axis(axis));
}

static Form logsumexp_shape(const OpCall *call) {
    return (Form){.shape = reduction_shape(call).shape,
                  .dtype = dtype_fractional(call->in[0]->dtype)};
}

static Array *logsumexp_slopes(const OpCall *call) {
    return reduction_apply(&softmax_op, rule_operand(call, 0), along(call));
}

static Array *logsumexp_vjp(const OpCall *call, Array *g, UNUSED size_t operand) {
    Array *slopes = logsumexp_slopes(call);
    return tensor_mul(reduction_unsqueeze(call, g), slopes);
}

static Array *logsumexp_jvp(const OpCall *call, Array *const *tangent) {
    Array *terms = tensor_mul(tangent[0], logsumexp_slopes(call));
    return tensor_sum(terms, *(const Reduction *)call->attributes);
}

const Op logsumexp_op = {.name = "logsumexp",
                         .attributes = REDUCTION_ATTRIBUTES,
                         .variant = LOGSUMEXP,
                         .shape = logsumexp_shape,
                         .eval = softmax_eval,
                         .vjp = logsumexp_vjp,
                         .jvp = logsumexp_jvp,
                         .batch = reduction_batch,
                         .fuses = true,
                         .reads = {IN_A}};

Array *tensor_logsumexp(Array *x, Reduction reduction) {
    return reduction_apply(&logsumexp_op, x, reduction);
}
