#include "ops/convolution.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/pool.h"
#include "cpu/convolve.h"
#include "kernel/search.h"
#include "ops/elementwise.h"
#include "ops/index.h"
#include "ops/join.h"
#include "ops/layout.h"
#include "ops/matmul.h"
#include "ops/op.h"
#include "ops/sorting.h"

static Dim height_of(const Array *x) {
    return shape_from_end(x->shape, 2);
}

static Dim width_of(const Array *x) {
    return shape_from_end(x->shape, 1);
}

/* The axes in front of the height and the width. */
static Shape planes_of(const Array *x) {
    return shape_part(x->shape, 0, x->shape.rank - 2);
}

static Dim window_count(Dim length, Dim window, Dim stride) {
    return (length - window) / stride + 1;
}

static void check_windows(const Array *x, Dim height, Dim width, Dim stride, Dim pad) {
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

typedef struct {
    Role result;
    Convolution size;
} ConvOptions;

static Form conv_shape(const OpCall *call) {
    const ConvOptions *options = call->options;
    const Convolution *size = &options->size;
    const size_t sizes[ROLES][4] = {
        [OUTPUT] = {size->batch, size->filters, size->out_height, size->out_width},
        [INPUT] = {size->batch, size->channels, size->height, size->width},
        [WEIGHTS] = {size->filters, size->channels, size->kernel_height, size->kernel_width}};
    Dim *dim = shape_room(4);
    for (int i = 0; i < 4; i++)
        dim[i] = (Dim)sizes[options->result][i];
    return (Form){{dim, 4}, dtype_promote(call->in[0]->dtype, call->in[1]->dtype)};
}

/* Integers saturate as they accumulate, which only the integer matrix product does. */
static Array *convolve_integers(const Convolution *size, Array *x, Array *w, Shape result) {
    for (int axis = 2; axis < 4; axis++)
        x = tensor_pad(x, axis, (Dim)size->pad, (Dim)size->pad, 0);
    View *image = view_whole(x->shape), *windows = view_new(6);
    for (int i = 0; i < 4; i++)
        windows->axis[i] = image->axis[i];
    for (int i = 2; i < 4; i++) {
        windows->axis[i + 2] = image->axis[i];
        view_narrow(windows, i, 0, w->shape.dim[i], 1);
        view_narrow(windows, i + 2, 0, result.dim[i], (Dim)size->stride);
    }
    Dim depth = (Dim)shape_count(shape_part(w->shape, 1, 4));
    Array *columns = tensor_reshape(select_read(x, (Selection){windows, NULL}),
                                    SHAPE(result.dim[0], depth, result.dim[2] * result.dim[3]));
    Array *filters = tensor_reshape(w, SHAPE(result.dim[1], depth));
    return tensor_reshape(tensor_matmul(filters, columns), result);
}

static Array *conv_eval(const OpCall *call, Form form) {
    static void (*const convolve[ROLES])(DType, const Convolution *, void *, const void *,
                                         const void *) = {convolve_output, convolve_input,
                                                          convolve_weights};
    const ConvOptions *options = call->options;
    if (dtype_is_integer(form.dtype))
        return convolve_integers(&options->size, call->in[0], call->in[1], form.shape);
    Array *out = array_new(dtype_real(form.dtype), form.shape);
    Array *a = tensor_cast(call->in[0], out->dtype), *b = tensor_cast(call->in[1], out->dtype);
    convolve[options->result](out->dtype, &options->size, array_data(out), array_data(a),
                              array_data(b));
    return tensor_cast(out, form.dtype);
}

static Array *conv_apply(ConvOptions options, Array *const *by_role);

static Array *conv_vjp(const OpCall *call, Array *g, size_t operand) {
    const ConvOptions *options = call->options;
    const Role *roles = operand_roles[options->result];
    Array *by_role[ROLES];
    by_role[options->result] = g;
    by_role[roles[0]] = call->in[0];
    by_role[roles[1]] = call->in[1];
    return conv_apply((ConvOptions){roles[operand], options->size}, by_role);
}

static const Op conv_op = {conv_shape, conv_eval, .vjp = conv_vjp, .jvp = multilinear_jvp,
                           .reads = {IN_B, IN_A}};

static Array *conv_apply(ConvOptions options, Array *const *by_role) {
    const Role *roles = operand_roles[options.result];
    Array *in[] = {by_role[roles[0]], by_role[roles[1]]};
    return op_apply(&(OpCall){&conv_op, in, 2, &options, sizeof options, NULL});
}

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
    Array *y = conv_apply((ConvOptions){OUTPUT, size}, by_role);
    return is_batch ? y : tensor_squeeze(y, 0);
}

typedef struct {
    Dim k, stride;
    Dim rows, columns; /* of windows */
} Pooling;

static Pooling pooling_of(const Array *x, Dim k, Dim stride) {
    check_windows(x, k, k, stride, 0);
    return (Pooling){k, stride, window_count(height_of(x), k, stride),
                     window_count(width_of(x), k, stride)};
}

typedef struct {
    const Array *x; /* of reals */
    Windows windows;
    int32_t *out;
} Maxima;

static void find_in_planes(void *job, size_t begin, size_t end) {
    const Maxima *maxima = job;
    const Array *x = maxima->x;
    size_t area = height_of(x) * width_of(x);
    for (size_t plane = begin; plane < end; plane++)
        search_kernels_for(x->dtype)->find_maxima(
            maxima->out + plane * maxima->windows.count,
            element_address(array_data(x), x->dtype, plane * area), &maxima->windows);
}

static Windows windows_of(const Pooling *pooling, Dim width) {
    size_t count = pooling->rows * pooling->columns;
    int32_t *corners = scratch(count, sizeof *corners);
    for (Dim i = 0; i < pooling->rows; i++)
        for (Dim j = 0; j < pooling->columns; j++)
            corners[i * pooling->columns + j] = (int32_t)((i * width + j) * pooling->stride);
    return (Windows){corners, count, pooling->k, width};
}

static Form maxima_shape(const OpCall *call) {
    const Pooling *pooling = call->options;
    const Array *x = call->in[0];
    check_positions_fit(height_of(x) * width_of(x));
    return (Form){shape_join(planes_of(x), SHAPE(pooling->rows * pooling->columns)), I32};
}

static Array *maxima_eval(const OpCall *call, Form form) {
    Array *out = array_new(I32, form.shape);
    if (out->count == 0)
        return out;
    Array *x = call->in[0];
    x = array_computed(tensor_cast(x, dtype_real(x->dtype)));
    Maxima maxima = {x, windows_of(call->options, width_of(x)), array_data(out)};
    pool_for(find_in_planes, &maxima, shape_count(planes_of(x)),
             maxima.windows.count * maxima.windows.side * maxima.windows.side);
    return out;
}

/* Where each window's first maximum lies in its flattened plane. */
static const Op maxima_op = {maxima_shape, maxima_eval, .constant = IN_A};

Array *tensor_maxpool2d(Array *x, Dim k, Dim stride) {
    Pooling pooling = pooling_of(x, k, stride);
    Shape planes = planes_of(x);
    Array *maxima =
        op_apply(&(OpCall){.op = &maxima_op, .in = &x, .count = 1, .options = &pooling});
    Array *flat = tensor_reshape(x, shape_join(planes, SHAPE(height_of(x) * width_of(x))));
    Array *y = tensor_reshape(tensor_at_positions(flat, maxima, planes.rank),
                              shape_join(planes, SHAPE(pooling.rows, pooling.columns)));
    return dtype_is_integer(y->dtype) ? tensor_cast(y, F64) : y;
}

/* With no elements to add, the first slice gives the shape, however large the window is. */
static Array *sum_windows(Array *x, int axis, const Pooling *pooling, Dim count) {
    Dim slices = x->count == 0 || array_is_hollow(x) ? 1 : pooling->k;
    Mark mark = temporaries_mark();
    Array *total = NULL;
    for (Dim offset = 0; offset < slices; offset++) {
        View *view = view_whole(x->shape);
        view_narrow(view, axis, offset, count, pooling->stride);
        total = temporaries_keep(mark, add_if_any(total, select_read(x, (Selection){view, NULL})));
    }
    return total;
}

Array *tensor_avgpool2d(Array *x, Dim k, Dim stride) {
    Pooling pooling = pooling_of(x, k, stride);
    DType dtype = dtype_fractional(x->dtype), real = dtype_real(dtype);
    Array *bands = sum_windows(tensor_cast(x, real), x->shape.rank - 2, &pooling, pooling.rows);
    Array *totals = sum_windows(bands, x->shape.rank - 1, &pooling, pooling.columns);
    Array *area = array_filled(real, SCALAR_SHAPE, (double)k * (double)k);
    return tensor_cast(tensor_div(totals, area), dtype);
}
