#include "ops/segment.h"

#include <math.h>

#include "base/error.h"
#include "cpu/range.h"
#include "ops/elementwise.h"
#include "ops/fill.h"
#include "ops/index.h"
#include "ops/join.h"
#include "ops/layout.h"
#include "ops/reduce.h"
#include "ops/sorting.h"

/* Sums */

/* Integers are added in f64, which is exact while the sums of their magnitudes are within 2^53.
 * Converting those sums fails where they are not. */
static void require_exact_sums(Array *x, Selection selection, Array *v) {
    Array *magnitudes = tensor_unary(MAP_ABS, tensor_stop_gradient(v));
    Array *start = tensor_unary(MAP_ABS, tensor_stop_gradient(x));
    Array *bound = tensor_add(tensor_scattered_sum(start, selection, magnitudes), array_number(2));
    tensor_cast(tensor_cast(bound, I64), F64);
}

Array *tensor_scatter_add(Array *x, Array *ids, Array *v, int axis) {
    bool adopts = array_is_number(v) && dtype_is_narrow_float(x->dtype);
    DType dtype = adopts ? x->dtype : dtype_arithmetic(x->dtype, v->dtype);
    Selection selection = selection_of_ids(x->shape, ids, axis);
    x = tensor_cast(x, dtype_real(dtype));
    v = stretched_for(selection, tensor_cast(v, dtype_real(dtype)));
    if (dtype == I64)
        require_exact_sums(x, selection, v);
    return tensor_cast(tensor_scattered_sum(x, selection, v), dtype);
}

/* The shape of the slice that one id stands for. */
static Shape slice_shape(const Array *v, const Array *ids) {
    int rank = ids->shape.rank;
    if (rank > v->shape.rank || !shape_equal(shape_part(v->shape, 0, rank), ids->shape))
        fail("the shape of the values must start with that of the ids, but they are %s and %s",
             shape_text(v->shape), shape_text(ids->shape));
    return shape_part(v->shape, rank, v->shape.rank);
}

Array *tensor_segment_sum(Array *v, Array *ids, Dim count) {
    Shape shape = shape_inserted(slice_shape(v, ids), 0, count);
    bool is_hollow = array_is_hollow(v) || array_is_hollow(ids);
    return tensor_scatter_add(tensor_fill(v->dtype, shape, 0, is_hollow), ids, v, 0);
}

/* Maxima. The primitive takes a matrix and the segment of each row. For each segment and column it
 * gives the row of the first maximum or NaN, or the count of rows if the segment is empty. */

static Form argmax_shape(const OpCall *call) {
    Shape rows = call->in[0]->shape;
    check_positions_fit(rows.dim[0]);
    return (Form){.shape = shape_with(rows, 0, *(const Dim *)call->attributes), .dtype = I32};
}

static bool displaces(const Array *v, size_t later, size_t best) {
    if (v->dtype == I64)
        return array_get_i64(v, later) > array_get_i64(v, best);
    return !isnan(array_get(v, best)) && !(array_get(v, later) <= array_get(v, best));
}

static Array *argmax_eval(const OpCall *call, Form form) {
    const Array *v = call->in[0];
    const int32_t *segments = array_read(call->in[1]);
    size_t rows = (size_t)v->shape.dim[0], columns = (size_t)v->shape.dim[1];
    Array *out = array_filled(I32, form.shape, (double)rows);
    for (size_t i = 0; i < rows; i++) {
        int32_t *best = (int32_t *)array_write(out) + (size_t)segments[i] * columns;
        for (size_t j = 0; j < columns; j++)
            if ((size_t)best[j] == rows || displaces(v, i * columns + j, best[j] * columns + j))
                best[j] = (int32_t)i;
    }
    return out;
}

const Op segment_argmax_op = {.name = "segment_argmax",
                              .attributes = "count",
                              .shape = argmax_shape,
                              .eval = argmax_eval,
                              .constant = ALL_IN};

Array *tensor_segment_max(Array *v, Array *ids, Dim count) {
    Shape slice = slice_shape(v, ids);
    Array *rows = tensor_reshape(v, SHAPE((Dim)ids->count, (Dim)shape_count(slice)));
    Array *in[] = {rows, checked_positions(ids, count)};
    Array *best =
        op_apply(&(OpCall){.op = &segment_argmax_op, .in = in, .count = 2, WITH_ATTRIBUTES(count)});
    Array *least = array_filled(v->dtype, SCALAR_SHAPE, v->dtype == BOOL ? 0 : -INFINITY);
    Array *maxima = tensor_at_positions(tensor_pad(rows, 0, 0, 1, least), best, 0);
    return tensor_reshape(maxima, shape_inserted(slice, 0, count));
}

/* Slices. The primitive takes x and the i32 starts and stops, and passes no derivative. Where one
 * must pass, the slices are taken out and reduced by the ordinary operations. */

static Array *reduce_axes(SliceReduction reduction, Array *x, Axes axes) {
    Reduction over = {.axes = axes};
    switch (reduction) {
    case SLICE_SUM:
        return tensor_sum(x, over);
    case SLICE_MEAN:
        return tensor_mean(x, over);
    case SLICE_VAR:
        return tensor_var(x, over, 0);
    case SLICE_STD: {
        Array *variance = tensor_var(tensor_cast(x, dtype_real(x->dtype)), over, 0);
        return tensor_cast(tensor_unary(MAP_SQRT, variance), dtype_fractional(x->dtype));
    }
    case SLICE_MAX:
        return tensor_max(x, over);
    case SLICE_MIN:
        return tensor_min(x, over);
    default:
        return tensor_prod(x, over);
    }
}

static Slices checked_slices(Array *const *in, SliceReduction reduction) {
    Slices slices = {.starts = array_read(in[1]),
                     .stops = array_read(in[2]),
                     .count = in[1]->count,
                     .width = shape_count(shape_part(in[0]->shape, 1, in[0]->shape.rank))};
    bool chooses = reduction == SLICE_MAX || reduction == SLICE_MIN;
    for (size_t i = 0; i < slices.count; i++) {
        int32_t start = slices.starts[i], stop = slices.stops[i];
        if (stop < start)
            fail("slice %zu starts at %d, after its stop at %d", i, start, stop);
        if (chooses && (stop == start || slices.width == 0))
            fail("there is no element to choose: slice %zu is empty", i);
        slices.longest = max_size(slices.longest, (size_t)(stop - start));
    }
    return slices;
}

/* Whether each slice has the longest length, and starts one row after the last. */
static bool are_sliding(Slices slices, Range batch) {
    for (size_t i = batch.begin; i < batch.begin + batch.count; i++)
        if ((size_t)(slices.stops[i] - slices.starts[i]) != slices.longest ||
            (i > batch.begin && slices.starts[i] - slices.starts[i - 1] != 1))
            return false;
    return slices.longest > 0;
}

static Array *rows_from(Array *x, Dim start, Dim count) {
    Index rows = {.kind = INDEX_SLICE, .start = start, .stop = start + count, .step = 1};
    return tensor_index(x, &rows, 1);
}

/* Many sliding windows take fewer operations as a stack of their lags. */
static Array *reduce_batch(SliceReduction reduction, Array *x, Slices slices, Range batch) {
    const int32_t *starts = slices.starts + batch.begin, *stops = slices.stops + batch.begin;
    Array **pieces = scratch(batch.count, sizeof(Array *));
    if (batch.count > slices.longest && are_sliding(slices, batch)) {
        for (size_t lag = 0; lag < slices.longest; lag++)
            pieces[lag] = rows_from(x, starts[0] + (Dim)lag, (Dim)batch.count);
        Array *windows = tensor_swap_axes(tensor_stack(pieces, slices.longest, 0), 0, 1);
        return reduce_axes(reduction, windows, all_axes(x->shape.rank) << 1);
    }
    for (size_t i = 0; i < batch.count; i++) {
        Mark mark = temporaries_mark();
        Array *slice = rows_from(x, starts[i], stops[i] - starts[i]);
        pieces[i] = temporaries_keep(mark, reduce_axes(reduction, slice, all_axes(x->shape.rank)));
    }
    return tensor_stack(pieces, batch.count, 0);
}

/* A batch holds about as many rows as a cache does. There is at least one slice. */
static Array *reduce_in_batches(SliceReduction reduction, Array *x, Slices slices) {
    enum { BATCH_ROWS = 1 << 17 };
    size_t at_once = ceil_div(BATCH_ROWS, max_size(slices.longest, 1));
    size_t count = ceil_div(slices.count, at_once);
    Array **parts = scratch(count, sizeof(Array *));
    for (size_t i = 0; i < count; i++) {
        Mark mark = temporaries_mark();
        Range batch = range_from(i * at_once, at_once, slices.count);
        parts[i] = temporaries_keep(mark, reduce_batch(reduction, x, slices, batch));
    }
    return tensor_concat(parts, count, 0);
}

static Form slices_shape(const OpCall *call) {
    SliceReduction reduction = *(const int64_t *)call->attributes;
    DType dtype = call->in[0]->dtype;
    if (reduction == SLICE_SUM || reduction == SLICE_PROD)
        dtype = dtype_summed(dtype);
    else if (reduction != SLICE_MAX && reduction != SLICE_MIN)
        dtype = dtype_fractional(dtype);
    return (Form){.shape = call->in[1]->shape, .dtype = dtype};
}

static Array *slices_eval(const OpCall *call, Form form) {
    SliceReduction reduction = *(const int64_t *)call->attributes;
    Array *x = call->in[0];
    Slices slices = checked_slices(call->in, reduction);
    if (slices.count == 0)
        return array_new(form.dtype, form.shape);
    if (x->dtype == I64 || form.dtype == I64)
        return reduce_in_batches(reduction, x, slices);
    DType real = dtype_real(x->dtype);
    const void *elements = array_read(tensor_cast(x, real));
    Array *out = array_new(real, form.shape);
    slices_reduce(reduction, real, array_write(out), elements, slices);
    return tensor_cast(out, form.dtype);
}

const Op reduce_slices_op = {.name = "reduce_slices",
                             .attributes = "reduction",
                             .shape = slices_shape,
                             .eval = slices_eval,
                             .constant = ALL_IN};

Array *tensor_reduce_slices(Array *x, Array *starts, Array *stops, SliceReduction reduction) {
    if (starts->shape.rank != 1 || !shape_equal(starts->shape, stops->shape))
        fail(
            "the starts and the stops must be vectors of one length, but have the shapes %s and %s",
            shape_text(starts->shape), shape_text(stops->shape));
    Array *in[] = {x, checked_positions(starts, x->shape.dim[0] + 1), NULL};
    in[2] = checked_positions(stops, x->shape.dim[0] + 1);
    if (array_is_differentiated(x) && starts->count > 0)
        return reduce_in_batches(reduction, x, checked_slices(in, reduction));
    int64_t kind = reduction;
    return op_apply(
        &(OpCall){.op = &reduce_slices_op, .in = in, .count = 3, WITH_ATTRIBUTES(kind)});
}
