#include "ops/products/convolution.h"

#include <inttypes.h>

#include "base/error.h"
#include "cpu/convolve.h"
#include "gpu/kernels/kernels.h"
#include "ops/elementwise.h"
#include "ops/layout.h"
#include "ops/products/image.h"
#include "ops/products/integer_convolution.h"
#include "ops/rule.h"

/* A convolution ties three arrays together, and each is a bilinear function of the other two. */
typedef enum { OUTPUT, INPUT, WEIGHTS, ROLES } Role;

static const Role operand_roles[ROLES][2] = {
    [OUTPUT] = {INPUT, WEIGHTS}, [INPUT] = {OUTPUT, WEIGHTS}, [WEIGHTS] = {OUTPUT, INPUT}};

/* There is an Op for each role, which is its variant. The attributes are a Convolution. */
static const Op *const ops_by_result[ROLES] = {
    [OUTPUT] = &conv2d_op, [INPUT] = &conv2d_input_op, [WEIGHTS] = &conv2d_weights_op};

_Static_assert(sizeof(size_t) == sizeof(Dim), "an attribute's fields have 8 bytes");

static Shape shape_of_role(const Convolution *size, Role role) {
    size_t channels = size->groups * size->channels, filters = size->groups * size->filters;
    const size_t sizes[ROLES][4] = {
        [OUTPUT] = {size->batch, filters, size->out_height, size->out_width},
        [INPUT] = {size->batch, channels, size->height, size->width},
        [WEIGHTS] = {filters, size->channels, size->kernel_height, size->kernel_width}};
    Dim *dim = shape_room(4);
    for (int i = 0; i < 4; i++)
        dim[i] = (Dim)sizes[role][i];
    return (Shape){.dim = dim, .rank = 4};
}

static Form conv_shape(const OpCall *call) {
    return (Form){.shape = shape_of_role(call->attributes, call->op->variant),
                  .dtype = dtype_arithmetic(call->in[0]->dtype, call->in[1]->dtype)};
}

static Array *convolve_integers(const OpCall *call, Shape shape) {
    Array *a = call->in[0], *b = call->in[1];
    if (a->count == 0 || b->count == 0)
        return array_filled(I64, shape, 0);
    assert(call->op->variant != WEIGHTS);
    bool is_output = call->op->variant == OUTPUT;
    return tensor_reshape((is_output ? integer_output : integer_input)(call->attributes, a, b),
                          shape);
}

static Array *conv_eval(const OpCall *call, Form form) {
    static void (*const convolve[ROLES])(DType, const Convolution *, void *, const void *,
                                         const void *) = {convolve_output, convolve_input,
                                                          convolve_weights};
    const Convolution *size = call->attributes;
    if (form.dtype == I64)
        return convolve_integers(call, form.shape);
    Array *out = array_new(dtype_real(form.dtype), form.shape);
    Array *a = tensor_cast(call->in[0], out->dtype), *b = tensor_cast(call->in[1], out->dtype);
    convolve[call->op->variant](out->dtype, size, array_write(out), array_read(a), array_read(b));
    return tensor_cast(out, form.dtype);
}

static Array *conv_on_device(const OpCall *call, Form form) {
    static Array *(*const convolve[ROLES])(const Convolution *, Array *, Array *, Form) = {
        gpu_convolve_output, gpu_convolve_input, gpu_convolve_weights};
    if (form.dtype == I64 || has_i64_operand(call))
        return NULL;
    Array *out = convolve[call->op->variant](call->attributes, call->in[0], call->in[1], form);
    return cast_if_any(out, form.dtype);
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

/* Batching. No result's order of arithmetic mentions the other images or the other groups, so the
 * members become more of either. */

static size_t times_members(size_t count, Batch batch) {
    return shape_count(SHAPE(batch.size, (Dim)count));
}

static Array *members_as_images(const OpCall *call, Batch batch, Shape each) {
    Role result = call->op->variant, images = operand_roles[result][0];
    Convolution size = *(const Convolution *)call->attributes;
    size.batch = times_members(size.batch, batch);
    Array *by_role[ROLES] = {[WEIGHTS] = call->in[1]};
    by_role[images] = tensor_reshape(call->in[0], shape_of_role(&size, images));
    return tensor_reshape(conv_apply(result, &size, by_role), shape_inserted(each, 0, batch.size));
}

/* Moves the members' axis from the front to just before that of the groups, or back. */
static Array *swap_members(Array *x, Role role) {
    return role == WEIGHTS ? x : tensor_permute(x, (const int[]){1, 0, 2, 3, 4});
}

static Array *members_as_groups(const OpCall *call, Batch batch, Shape each) {
    Role result = call->op->variant;
    Convolution size = *(const Convolution *)call->attributes;
    size.groups = times_members(size.groups, batch);
    Array *by_role[ROLES];
    for (size_t i = 0; i < COUNT_OF(operand_roles[result]); i++) {
        Role role = operand_roles[result][i];
        Array *swapped = swap_members(all_members(call, batch, i), role);
        by_role[role] = tensor_reshape(swapped, shape_of_role(&size, role));
    }
    Shape apart = shape_inserted(each, result == WEIGHTS ? 0 : 1, batch.size);
    return swap_members(tensor_reshape(conv_apply(result, &size, by_role), apart), result);
}

static Array *conv_batch(const OpCall *call, Batch batch) {
    Shape each = shape_of_role(call->attributes, call->op->variant);
    bool shares_weights = call->op->variant != WEIGHTS && !has_members(call, batch, 1);
    return (shares_weights ? members_as_images : members_as_groups)(call, batch, each);
}

static const char conv_attributes[] =
    "batch, groups, channels, height, width, filters, kernel_height, kernel_width, "
    "stride, dilation, pad_height, pad_width, out_height, out_width";

#define CONV_RULES                                                                                 \
    .attributes = conv_attributes, .shape = conv_shape, .eval = conv_eval,                         \
    .eval_on_device = conv_on_device, .vjp = conv_vjp, .jvp = multilinear_jvp,                     \
    .batch = conv_batch, .reads = {IN_B, IN_A}

const Op conv2d_op = {.name = "conv2d", .variant = OUTPUT, CONV_RULES};
const Op conv2d_input_op = {.name = "conv2d_input", .variant = INPUT, CONV_RULES};
const Op conv2d_weights_op = {.name = "conv2d_weights", .variant = WEIGHTS, CONV_RULES};

/* From a program's arguments to a Convolution. */

static void check_sliding(Sliding sliding) {
    check_stride(sliding.stride);
    check_between("a padding", sliding.pad, 0, INT32_MAX);
    check_between("a dilation", sliding.dilation, 1, INT32_MAX);
    check_between("a number of groups", sliding.groups, 1, INT32_MAX);
}

static void check_kernel(const Array *w, int rank, const char *axes, Dim groups) {
    if (w->shape.rank != rank)
        fail("expected a kernel of shape %s, found %s", axes, shape_text(w->shape));
    if (w->shape.dim[0] % groups != 0)
        fail("the first axis of the kernel %s does not divide into %" PRId64 " groups",
             shape_text(w->shape), groups);
}

/* x must have `taken` channels for each of so many groups. */
static void check_channels(const Array *x, const Array *w, Dim taken, Dim groups) {
    Dim channels = shape_from_end(x->shape, w->shape.rank - 1);
    if (channels % groups != 0 || channels / groups != taken)
        fail("the %s %s has %" PRId64 " channels, but the kernel %s takes %" PRId64 "%s",
             w->shape.rank == 3 ? "signal" : "image", shape_text(x->shape), channels,
             shape_text(w->shape), taken,
             groups > 1 ? scratch_text(" in each of %" PRId64 " groups", groups) : "");
}

/* All but the sides of the input and of the output. w has four axes. */
static Convolution convolution_of(const Array *x, const Array *w, Sliding sliding) {
    return (Convolution){.batch = shape_from_end(x->shape, 4),
                         .groups = sliding.groups,
                         .channels = w->shape.dim[1],
                         .filters = w->shape.dim[0] / sliding.groups,
                         .kernel_height = height_of(w),
                         .kernel_width = width_of(w),
                         .stride = sliding.stride,
                         .dilation = sliding.dilation,
                         .pad_height = sliding.pad,
                         .pad_width = sliding.pad};
}

/* The output from an input x, or the input from an output x. x may lack the axis of a batch. */
static Array *slide(Role result, const Convolution *size, Array *x, Array *w) {
    bool is_batch = x->shape.rank == 4;
    Array *by_role[ROLES] = {[WEIGHTS] = w};
    by_role[operand_roles[result][0]] = is_batch ? x : tensor_unsqueeze(x, 0);
    Array *y = conv_apply(result, size, by_role);
    return is_batch ? y : tensor_squeeze(y, 0);
}

static Array *convolve(Array *x, Array *w, Sliding sliding, Dim pad_height) {
    Convolution size = convolution_of(x, w, sliding);
    size.pad_height = pad_height;
    size.height = height_of(x);
    size.width = width_of(x);
    size.out_height = window_count(height_of(x) + 2 * pad_height,
                                   window_span(height_of(w), sliding.dilation), sliding.stride);
    size.out_width = window_count(width_of(x) + 2 * sliding.pad,
                                  window_span(width_of(w), sliding.dilation), sliding.stride);
    return slide(OUTPUT, &size, x, w);
}

Array *tensor_conv2d(Array *x, Array *w, Sliding sliding) {
    check_sliding(sliding);
    check_kernel(w, 4, "[O, C, KH, KW]", sliding.groups);
    check_image(x);
    check_window(x, height_of(w), width_of(w), sliding.pad, sliding.dilation);
    check_channels(x, w, w->shape.dim[1], sliding.groups);
    return convolve(x, w, sliding, sliding.pad);
}

/* A signal is an image of one row. */
Array *tensor_conv1d(Array *x, Array *w, Sliding sliding) {
    check_sliding(sliding);
    check_kernel(w, 3, "[O, C, K]", sliding.groups);
    if (x->shape.rank != 2 && x->shape.rank != 3)
        fail("expected a signal of shape [C, L] or [N, C, L], found %s", shape_text(x->shape));
    if (!window_fits(width_of(x) + 2 * sliding.pad, width_of(w), sliding.dilation))
        fail("a window of %" PRId64 "%s does not fit in a signal of shape %s", width_of(w),
             dilation_text(sliding.dilation), shape_text(x->shape));
    check_channels(x, w, w->shape.dim[1], sliding.groups);
    int row_axis = x->shape.rank - 1;
    Array *image = tensor_unsqueeze(x, row_axis), *kernel = tensor_unsqueeze(w, 2);
    return tensor_squeeze(convolve(image, kernel, sliding, 0), row_axis);
}

/* The side of the image over which so many windows slide. */
static Dim side_under(Dim windows, Dim taps, Sliding sliding, Dim output_pad) {
    Dim covered;
    if (__builtin_add_overflow(window_span(windows, sliding.stride) - 1,
                               window_span(taps, sliding.dilation), &covered) ||
        covered > INT64_MAX / 2)
        fail("the result is too large for any memory");
    Dim side = covered + output_pad - 2 * sliding.pad;
    if (side < 1)
        fail("a padding of %" PRId64 " leaves nothing of a side of %" PRId64, sliding.pad,
             covered + output_pad);
    return side;
}

Array *tensor_conv_transpose2d(Array *x, Array *w, Sliding sliding, Dim output_pad) {
    check_sliding(sliding);
    Dim step = sliding.stride > sliding.dilation ? sliding.stride : sliding.dilation;
    check_between("an output padding", output_pad, 0, step > INT32_MAX ? INT32_MAX : step - 1);
    check_kernel(w, 4, "[C, O, KH, KW]", sliding.groups);
    check_image(x);
    check_has_pixels(x);
    if (height_of(w) == 0 || width_of(w) == 0)
        fail("expected a window of at least 1 by 1, found the kernel %s", shape_text(w->shape));
    check_channels(x, w, w->shape.dim[0], 1);
    shape_count(SHAPE(sliding.groups, w->shape.dim[1])); /* fails if the channels are too many */
    Convolution size = convolution_of(x, w, sliding);
    size.out_height = height_of(x);
    size.out_width = width_of(x);
    size.height = side_under(height_of(x), height_of(w), sliding, output_pad);
    size.width = side_under(width_of(x), width_of(w), sliding, output_pad);
    return slide(INPUT, &size, x, w);
}
