#include "ops/products/convolution.h"

#include <inttypes.h>

#include "base/error.h"
#include "cpu/convolve.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/join.h"
#include "ops/layout.h"
#include "ops/products/matmul.h"
#include "ops/rule.h"

void check_windows(const Array *x, Dim height, Dim width, Dim stride, Dim pad) {
    if (x->shape.rank != 3 && x->shape.rank != 4)
        fail("expected an image of shape [C, H, W] or [N, C, H, W], found %s",
             shape_text(x->shape));
    if (stride < 1)
        fail("expected a stride of 1 or more, found %" PRId64, stride);
    if (pad < 0 || pad > INT32_MAX)
        fail("expected a padding from 0 to %d, found %" PRId64, INT32_MAX, pad);
    if (height < 1 || width < 1 || height > height_of(x) + 2 * pad || width > width_of(x) + 2 * pad)
        fail("a window of %" PRId64 " by %" PRId64 " does not fit in an image of shape %s", height,
             width, shape_text(x->shape));
}

/* A convolution ties three arrays together, and each is a bilinear function of the other two. */
typedef enum { OUTPUT, INPUT, WEIGHTS, ROLES } Role;

static const Role operand_roles[ROLES][2] = {
    [OUTPUT] = {INPUT, WEIGHTS}, [INPUT] = {OUTPUT, WEIGHTS}, [WEIGHTS] = {OUTPUT, INPUT}};

/* There is an Op for each role, which is its variant. The attributes are a Convolution. */
static const Op *const ops_by_result[ROLES] = {
    [OUTPUT] = &conv2d_op, [INPUT] = &conv2d_input_op, [WEIGHTS] = &conv2d_weights_op};

_Static_assert(sizeof(size_t) == sizeof(Dim), "an attribute's fields have 8 bytes");

static Form conv_shape(const OpCall *call) {
    const Convolution *size = call->attributes;
    const size_t sizes[ROLES][4] = {
        [OUTPUT] = {size->batch, size->filters, size->out_height, size->out_width},
        [INPUT] = {size->batch, size->channels, size->height, size->width},
        [WEIGHTS] = {size->filters, size->channels, size->kernel_height, size->kernel_width}};
    Dim *dim = shape_room(4);
    for (int i = 0; i < 4; i++)
        dim[i] = (Dim)sizes[call->op->variant][i];
    return (Form){.shape = {.dim = dim, .rank = 4},
                  .dtype = dtype_arithmetic(call->in[0]->dtype, call->in[1]->dtype)};
}

/* By im2col and the integer matrix product, which is exact. */
static Array *convolve_integers(const Convolution *size, Array *x, Array *w, Shape result) {
    for (int axis = 2; axis < 4; axis++)
        x = tensor_pad(x, axis, (Dim)size->pad, (Dim)size->pad, array_number(0));
    View *image = view_whole(x->shape), *windows = view_new(6);
    for (int i = 0; i < 4; i++)
        windows->axis[i] = image->axis[i];
    for (int i = 2; i < 4; i++) {
        windows->axis[i + 2] = image->axis[i];
        view_narrow(windows, i, 0, w->shape.dim[i], 1);
        view_narrow(windows, i + 2, 0, result.dim[i], (Dim)size->stride);
    }
    Dim depth = (Dim)shape_count(shape_part(w->shape, 1, 4));
    Array *columns = tensor_reshape(tensor_gather(x, (Selection){.view = windows}),
                                    SHAPE(result.dim[0], depth, result.dim[2] * result.dim[3]));
    Array *filters = tensor_reshape(w, SHAPE(result.dim[1], depth));
    return tensor_reshape(tensor_matmul(filters, columns), result);
}

static Array *conv_eval(const OpCall *call, Form form) {
    static void (*const convolve[ROLES])(DType, const Convolution *, void *, const void *,
                                         const void *) = {convolve_output, convolve_input,
                                                          convolve_weights};
    const Convolution *size = call->attributes;
    if (form.dtype == I64)
        return convolve_integers(size, call->in[0], call->in[1], form.shape);
    Array *out = array_new(dtype_real(form.dtype), form.shape);
    Array *a = tensor_cast(call->in[0], out->dtype), *b = tensor_cast(call->in[1], out->dtype);
    convolve[call->op->variant](out->dtype, size, array_write(out), array_read(a), array_read(b));
    return tensor_cast(out, form.dtype);
}

static Array *conv_apply(Role result, const Convolution *size, Array *const *by_role) {
    const Role *roles = operand_roles[result];
    Array *in[] = {by_role[roles[0]], by_role[roles[1]]};
    return op_apply(
        &(OpCall){.op = ops_by_result[result], .in = in, .count = 2, WITH_ATTRIBUTES(*size)});
}

static Array *conv_vjp(const OpCall *call, Array *g, size_t operand) {
    const Role *roles = operand_roles[call->op->variant];
    Array *by_role[ROLES];
    by_role[call->op->variant] = g;
    by_role[roles[0]] = call->in[0];
    by_role[roles[1]] = call->in[1];
    return conv_apply(roles[operand], call->attributes, by_role);
}

static const char conv_attributes[] = "batch, channels, height, width, filters, kernel_height, "
                                      "kernel_width, stride, pad, out_height, out_width";

#define CONV_RULES                                                                                 \
    .attributes = conv_attributes, .shape = conv_shape, .eval = conv_eval, .vjp = conv_vjp,        \
    .jvp = multilinear_jvp, .reads = {IN_B, IN_A}

const Op conv2d_op = {.name = "conv2d", .variant = OUTPUT, CONV_RULES};
const Op conv2d_input_op = {.name = "conv2d_input", .variant = INPUT, CONV_RULES};
const Op conv2d_weights_op = {.name = "conv2d_weights", .variant = WEIGHTS, CONV_RULES};

Array *tensor_conv2d(Array *x, Array *w, Dim stride, Dim pad) {
    if (w->shape.rank != 4)
        fail("expected a kernel of shape [O, C, KH, KW], found %s", shape_text(w->shape));
    check_windows(x, height_of(w), width_of(w), stride, pad);
    Dim channels = shape_from_end(x->shape, 3);
    if (channels != w->shape.dim[1])
        fail("the image %s has %" PRId64 " channels, but the kernel %s takes %" PRId64,
             shape_text(x->shape), channels, shape_text(w->shape), w->shape.dim[1]);
    Convolution size = {
        .batch = shape_from_end(x->shape, 4),
        .channels = channels,
        .height = height_of(x),
        .width = width_of(x),
        .filters = w->shape.dim[0],
        .kernel_height = height_of(w),
        .kernel_width = width_of(w),
        .stride = stride,
        .pad = pad,
        .out_height = window_count(height_of(x) + 2 * pad, height_of(w), stride),
        .out_width = window_count(width_of(x) + 2 * pad, width_of(w), stride),
    };
    bool is_batch = x->shape.rank == 4;
    Array *by_role[ROLES] = {[INPUT] = is_batch ? x : tensor_unsqueeze(x, 0), [WEIGHTS] = w};
    Array *y = conv_apply(OUTPUT, &size, by_role);
    return is_batch ? y : tensor_squeeze(y, 0);
}
