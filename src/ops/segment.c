#include "ops/segment.h"

#include <math.h>

#include "base/error.h"
#include "ops/elementwise.h"
#include "ops/fill.h"
#include "ops/index.h"
#include "ops/join.h"
#include "ops/layout.h"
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
