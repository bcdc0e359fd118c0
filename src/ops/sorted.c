#include "ops/sorted.h"

#include <math.h>

#include "base/error.h"
#include "base/pool.h"
#include "base/text/number_text.h"
#include "cpu/range.h"
#include "cpu/sort.h"
#include "ops/elementwise.h"
#include "ops/index.h"
#include "ops/join.h"
#include "ops/layout.h"
#include "ops/mask.h"
#include "ops/rule.h"
#include "ops/sorting.h"

static Array *sorted_along(Array *x, int axis) {
    return tensor_at_positions(x, tensor_argsort(x, axis, LEAST, x->shape.dim[axis]), axis);
}

Array *tensor_unique(Array *x) {
    Dim count = (Dim)x->count;
    Array *sorted = sorted_along(tensor_reshape(x, SHAPE(count)), 0);
    if (count == 0)
        return sorted;
    Array *earlier = tensor_slice(sorted, 0, 0, count - 1);
    Array *is_equal = tensor_binary(MAP_EQUAL, tensor_slice(sorted, 0, 1, count), earlier);
    Array *repeats = mask_or(is_equal, mask_not(tensor_binary(MAP_EQUAL, earlier, earlier)));
    Array *is_first = tensor_pad(mask_not(repeats), 0, 1, 0, array_number(1));
    return tensor_index(sorted, &(Index){.kind = INDEX_MASK, .ids = is_first}, 1);
}

/* Binary search, in bundles. The least and the greatest query of a bundle bound the range for the
 * others, which is short if the queries are nearly in order. The others then halve it in step and
 * without branches, so that their loads overlap. Both operands are f64, or both i64. */

enum { BUNDLE = 64 };

typedef struct {
    const Array *sorted, *v;
    bool right;
    int32_t *out;
} Search;

ALWAYS_INLINE uint64_t key_at(const void *elements, DType dtype, size_t i) {
    return dtype == I64 ? sort_key_of_i64(((const UnalignedI64 *)elements)[i])
                        : sort_key(((const UnalignedF64 *)elements)[i]);
}

/* Moves each place, which starts as the first of `span` elements, past those below its key. */
ALWAYS_INLINE void bisect(const void *sorted, DType dtype, size_t span, const uint64_t *keys,
                          int32_t *places, size_t count) {
    while (span > 0) {
        size_t step = (span + 1) / 2;
        for (size_t i = 0; i < count; i++) {
            bool is_below = key_at(sorted, dtype, places[i] + step - 1) < keys[i];
            places[i] += (int32_t)step & -(int32_t)is_below;
        }
        span -= step;
    }
}

/* To the right of a key is to the left of the next, and the last key has none after it. */
ALWAYS_INLINE void search_bundle(const Search *search, DType dtype, Range bundle) {
    const void *sorted = array_read(search->sorted), *v = array_read(search->v);
    uint64_t keys[BUNDLE], extremes[] = {UINT64_MAX, 0};
    for (size_t i = 0; i < bundle.count; i++) {
        uint64_t key = key_at(v, dtype, bundle.begin + i);
        keys[i] = key += search->right && key < UINT64_MAX;
        extremes[0] = key < extremes[0] ? key : extremes[0];
        extremes[1] = key > extremes[1] ? key : extremes[1];
    }
    int32_t bounds[] = {0, 0}, *places = search->out + bundle.begin;
    bisect(sorted, dtype, search->sorted->count, extremes, bounds, 2);
    for (size_t i = 0; i < bundle.count; i++)
        places[i] = bounds[0];
    bisect(sorted, dtype, (size_t)(bounds[1] - bounds[0]), keys, places, bundle.count);
    for (size_t i = 0; search->right && extremes[1] == UINT64_MAX && i < bundle.count; i++)
        if (key_at(v, dtype, bundle.begin + i) == UINT64_MAX)
            places[i] = (int32_t)search->sorted->count;
}

static void search_bundles(void *job, size_t begin, size_t end) {
    const Search *search = job;
    for (size_t i = begin; i < end; i++) {
        Range bundle = range_from(i * BUNDLE, BUNDLE, search->v->count);
        if (search->v->dtype == I64)
            search_bundle(search, I64, bundle);
        else
            search_bundle(search, F64, bundle);
    }
}

/* A few searches of a long vector must stay cheap, so it is then only sampled, at even steps. */
static void require_ascending(const Array *sorted, size_t searches) {
    const void *elements = array_read(sorted);
    size_t step = sorted->count / (256 + 16 * searches) + 1;
    for (size_t i = step; i < sorted->count; i += step)
        if (key_at(elements, sorted->dtype, i) < key_at(elements, sorted->dtype, i - step))
            fail("the vector must ascend, but element %zu is %s and element %zu is %s", i - step,
                 number_string(array_get(sorted, i - step)), i,
                 number_string(array_get(sorted, i)));
}

static Form search_shape(const OpCall *call) {
    Shape sorted = call->in[0]->shape;
    if (sorted.rank != 1)
        fail("expected a vector to search in, found the shape %s", shape_text(sorted));
    check_positions_fit(sorted.dim[0]);
    return (Form){.shape = call->in[1]->shape, .dtype = I32};
}

static Array *search_eval(const OpCall *call, Form form) {
    enum { SEARCH_COST = 32 };
    Array *out = array_new(I32, form.shape);
    Search search = {.sorted = call->in[0],
                     .v = call->in[1],
                     .right = *(const int64_t *)call->attributes,
                     .out = array_write(out)};
    require_ascending(search.sorted, out->count);
    pool_for(search_bundles, &search, ceil_div(out->count, BUNDLE), (size_t)BUNDLE * SEARCH_COST);
    return out;
}

static Array *search_batch(const OpCall *call, Batch batch) {
    return has_members(call, batch, 0) ? NULL : op_apply(call);
}

const Op search_sorted_op = {.name = "search_sorted",
                             .attributes = "right",
                             .shape = search_shape,
                             .eval = search_eval,
                             .batch = search_batch,
                             .constant = ALL_IN};

Array *tensor_search_sorted(Array *sorted, Array *v, bool right) {
    DType dtype = dtype_arithmetic(sorted->dtype, v->dtype) == I64 ? I64 : F64;
    if (array_is_number(v) && dtype_is_narrow_float(sorted->dtype))
        v = tensor_cast(v, F32);
    Array *in[] = {tensor_cast(tensor_stop_gradient(sorted), dtype),
                   tensor_cast(tensor_stop_gradient(v), dtype)};
    int64_t side = right;
    return op_apply(
        &(OpCall){.op = &search_sorted_op, .in = in, .count = 2, WITH_ATTRIBUTES(side)});
}

/* Quantiles */

static void require_fractions(Array *q) {
    const Array *all = array_of_all_members(q);
    for (size_t i = 0; i < all->count && !array_is_hollow(all); i++)
        if (!(array_get(all, i) >= 0 && array_get(all, i) <= 1))
            fail("q must lie in [0, 1], but holds %s", number_string(array_get(all, i)));
}

static Array *rows_at(Array *x, Array *ids) {
    return tensor_index(x, &(Index){.kind = INDEX_IDS, .ids = ids}, 1);
}

/* From whichever end is nearer, so that each end is met exactly. If the gap is not finite, the
 * weighted sum neither overflows nor takes an infinity from itself. */
static Array *interpolated(Array *low, Array *high, Array *t) {
    Array *gap = tensor_sub(high, low), *rest = tensor_sub(array_number(1), t);
    Array *up = tensor_add(low, tensor_mul(gap, t));
    Array *down = tensor_sub(high, tensor_mul(gap, rest));
    Array *near = tensor_where(tensor_binary(MAP_LESS, t, array_number(0.5)), up, down);
    Array *low_part = tensor_binary(MAP_SCALE, rest, low);
    Array *far = tensor_add(low_part, tensor_binary(MAP_SCALE, t, high));
    return tensor_where(tensor_binary(MAP_LESS, gap, array_number(INFINITY)), near, far);
}

Array *tensor_quantile(Array *x, Array *q, int axis) {
    check_not_empty(x->shape, axis_bit(axis));
    require_fractions(q);
    Dim last = x->shape.dim[axis] - 1;
    Array *sorted = tensor_cast(tensor_move_axis(sorted_along(x, axis), axis, 0), F64);
    Array *position = tensor_mul(tensor_cast(q, F64), array_number((double)last));
    Array *below = tensor_clip(tensor_unary(MAP_FLOOR, position), array_number(0),
                               array_number(fmax((double)last - 1, 0)));
    Shape beside_rows = q->shape;
    for (int i = 1; i < x->shape.rank; i++)
        beside_rows = shape_inserted(beside_rows, beside_rows.rank, 1);
    Array *t = tensor_reshape(tensor_sub(position, below), beside_rows);
    Array *low = rows_at(sorted, below);
    Array *high = rows_at(sorted, tensor_add(below, array_number(last > 0)));
    Array *between = interpolated(low, high, t), *greatest = tensor_row(sorted, last);
    return tensor_cast(tensor_where(tensor_unary(MAP_ISNAN, greatest), greatest, between),
                       dtype_fractional(x->dtype));
}
