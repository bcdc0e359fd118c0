/* Max pooling finds the position of each window's maximum and gathers it. Average pooling is
 * separable: it adds strided slices of the rows, and then of the columns. */
#include "ops/products/pooling.h"

#include <math.h>

#include "base/pool.h"
#include "gpu/kernels/kernels.h"
#include "kernel/search.h"
#include "ops/elementwise.h"
#include "ops/index.h"
#include "ops/join.h"
#include "ops/layout.h"
#include "ops/products/image.h"
#include "ops/rule.h"
#include "ops/sorting.h"

/* The axes in front of the height and the width. */
static Shape planes_of(const Array *x) {
    return shape_part(x->shape, 0, x->shape.rank - 2);
}

typedef struct {
    Dim k, stride, pad;
    Dim rows, columns; /* of windows */
} Pooling;

static Pooling pooling_of(const Array *x, Dim k, Dim stride, Dim pad) {
    check_image(x);
    check_stride(stride);
    check_between("a padding", pad, 0, INT32_MAX);
    check_window(x, k, k, pad, 1);
    check_between("a padding of at most half the window,", pad, 0, k / 2);
    check_has_pixels(x);
    return (Pooling){.k = k,
                     .stride = stride,
                     .pad = pad,
                     .rows = window_count(height_of(x) + 2 * pad, k, stride),
                     .columns = window_count(width_of(x) + 2 * pad, k, stride)};
}

static Array *padded_along(Array *x, int axis, Dim pad, double value) {
    return pad > 0 ? tensor_pad(x, axis, pad, pad, array_number(value)) : x;
}

typedef struct {
    const Array *x; /* of reals, with its padding */
    Windows windows;
    const int32_t *unpadded; /* for each position in a plane; NULL with no padding */
    int32_t *out;
} Maxima;

static void find_in_planes(void *job, size_t begin, size_t end) {
    const Maxima *maxima = job;
    const Array *x = maxima->x;
    size_t area = height_of(x) * width_of(x);
    for (size_t plane = begin; plane < end; plane++) {
        int32_t *out = maxima->out + plane * maxima->windows.count;
        search_kernels_for(x->dtype)->find_maxima(
            out, element_address(array_read(x), x->dtype, plane * area), &maxima->windows);
        for (size_t i = 0; maxima->unpadded && i < maxima->windows.count; i++)
            out[i] = maxima->unpadded[out[i]];
    }
}

static Windows windows_of(const Pooling *pooling, Dim width) {
    size_t count = pooling->rows * pooling->columns;
    int32_t *corners = scratch(count, sizeof *corners);
    for (Dim i = 0; i < pooling->rows; i++)
        for (Dim j = 0; j < pooling->columns; j++)
            corners[i * pooling->columns + j] = (int32_t)((i * width + j) * pooling->stride);
    return (Windows){.corners = corners, .count = count, .side = pooling->k, .width = width};
}

static Dim clamped(Dim position, Dim length) {
    return position < 0 ? 0 : position < length ? position : length - 1;
}

/* The pixel that is nearest to each position of a padded plane. The padding wins only a window that
 * is all -inf, at its corner, and the pixel nearest to that is the window's first. */
static const int32_t *nearest_pixels(Dim height, Dim width, Dim pad) {
    int32_t *table = scratch((height + 2 * pad) * (width + 2 * pad), sizeof *table), *next = table;
    for (Dim i = -pad; i < height + pad; i++)
        for (Dim j = -pad; j < width + pad; j++)
            *next++ = (int32_t)(clamped(i, height) * width + clamped(j, width));
    return table;
}

static Form maxima_shape(const OpCall *call) {
    const Pooling *pooling = call->attributes;
    const Array *x = call->in[0];
    Dim margins = 2 * pooling->pad;
    check_positions_fit((Dim)shape_count(SHAPE(height_of(x) + margins, width_of(x) + margins)));
    return (Form){.shape = shape_join(planes_of(x), SHAPE(pooling->rows * pooling->columns)),
                  .dtype = I32};
}

static Array *maxima_eval(const OpCall *call, Form form) {
    Array *out = array_new(I32, form.shape);
    if (out->count == 0)
        return out;
    const Pooling *pooling = call->attributes;
    Array *x = call->in[0];
    Maxima maxima = {.out = array_write(out)};
    if (pooling->pad > 0)
        maxima.unpadded = nearest_pixels(height_of(x), width_of(x), pooling->pad);
    x = tensor_cast(x, dtype_real(x->dtype));
    for (int axis = x->shape.rank - 2; axis < x->shape.rank; axis++)
        x = padded_along(x, axis, pooling->pad, -INFINITY);
    maxima.x = array_fetch(x);
    maxima.windows = windows_of(pooling, width_of(x));
    pool_for(find_in_planes, &maxima, shape_count(planes_of(x)),
             maxima.windows.count * maxima.windows.side * maxima.windows.side);
    return out;
}

static Array *maxima_on_device(const OpCall *call, Form form) {
    const Pooling *pooling = call->attributes;
    Array *x = call->in[0];
    PoolingSizes size = {.planes = (Dim)shape_count(planes_of(x)),
                         .height = height_of(x),
                         .width = width_of(x),
                         .side = pooling->k,
                         .stride = pooling->stride,
                         .pad = pooling->pad,
                         .rows = pooling->rows,
                         .columns = pooling->columns};
    return x->dtype == I64 ? NULL : gpu_window_argmax(x, size, form.shape);
}

/* Where each window's first maximum lies in its flattened plane. */
const Op window_argmax_op = {.name = "window_argmax",
                             .attributes = "k, stride, pad, rows, columns",
                             .shape = maxima_shape,
                             .eval = maxima_eval,
                             .eval_on_device = maxima_on_device,
                             .takes_batches = true,
                             .constant = ALL_IN};

Array *tensor_maxpool2d(Array *x, Dim k, Dim stride, Dim pad) {
    Pooling pooling = pooling_of(x, k, stride, pad);
    Shape planes = planes_of(x);
    Array *maxima = op_apply(
        &(OpCall){.op = &window_argmax_op, .in = &x, .count = 1, WITH_ATTRIBUTES(pooling)});
    Array *flat = tensor_reshape(x, shape_join(planes, SHAPE(height_of(x) * width_of(x))));
    Array *y = tensor_reshape(tensor_at_positions(flat, maxima, planes.rank),
                              shape_join(planes, SHAPE(pooling.rows, pooling.columns)));
    return tensor_cast(y, dtype_fractional(y->dtype));
}

/* An empty or hollow x needs only one slice, for the shape, however large the window is. */
static Array *sum_windows(Array *x, int axis, const Pooling *pooling, Dim count) {
    x = padded_along(x, axis, pooling->pad, 0);
    Dim slices = x->count == 0 || array_is_hollow(x) ? 1 : pooling->k;
    Mark mark = temporaries_mark();
    Array *total = NULL;
    for (Dim offset = 0; offset < slices; offset++) {
        View *view = view_whole(x->shape);
        view_narrow(view, axis, offset, count, pooling->stride);
        total =
            temporaries_keep(mark, add_if_any(total, tensor_gather(x, (Selection){.view = view})));
    }
    return total;
}

Array *tensor_avgpool2d(Array *x, Dim k, Dim stride, Dim pad) {
    Pooling pooling = pooling_of(x, k, stride, pad);
    DType dtype = dtype_fractional(x->dtype), real = dtype_real(dtype);
    Array *bands = sum_windows(tensor_cast(x, real), x->shape.rank - 2, &pooling, pooling.rows);
    Array *totals = sum_windows(bands, x->shape.rank - 1, &pooling, pooling.columns);
    Array *area = array_filled(real, SCALAR_SHAPE, (double)k * (double)k);
    return tensor_cast(tensor_div(totals, area), dtype);
}
