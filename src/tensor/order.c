#include "tensor/order.h"

#include <math.h>
#include <string.h>

#include "base/pool.h"
#include "tensor/elementwise.h"
#include "tensor/index.h"
#include "tensor/layout.h"
#include "tensor/reduce.h"

typedef struct {
    uint64_t key;
    int32_t position;
} Entry;

/* Gives `count` positions for each run of x. */
typedef struct {
    enum { TRACK_EXTREME, SORT } kind;
    int axis;
    Extreme extreme;
    Dim count;

    const Array *x;
    Array *out;
    Runs runs;
    Entry *workspace;
} Search;

static double element_of_run(const Search *search, size_t first, size_t i) {
    return array_get(search->x, first + i * search->runs.inner);
}

/* With a count of 1 only the last position is kept. */
static void track_extreme(const Search *search, size_t first, int32_t *out) {
    size_t out_step = search->count == 1 ? 0 : search->runs.inner;
    double best = element_of_run(search, first, 0);
    int32_t position = 0;
    for (size_t i = 0; i < search->runs.length; i++) {
        double value = element_of_run(search, first, i);
        if (displaces(search->extreme, value, best)) {
            best = value;
            position = (int32_t)i;
        }
        out[i * out_step] = position;
    }
}

/* An integer that is ordered as the value is, with one key for both zeros and one for NaN. */
static uint64_t sort_key(double value) {
    if (isnan(value))
        return UINT64_MAX;
    value += 0.0;
    uint64_t bits, sign = (uint64_t)1 << 63;
    memcpy(&bits, &value, sizeof bits);
    return bits & sign ? ~bits : bits | sign;
}

static void insertion_sort(Entry *entries, size_t count) {
    for (size_t i = 1; i < count; i++) {
        Entry entry = entries[i];
        size_t hole = i;
        for (; hole > 0 && entries[hole - 1].key > entry.key; hole--)
            entries[hole] = entries[hole - 1];
        entries[hole] = entry;
    }
}

/* A stable radix sort on the highest bits in which the keys differ, and then within each bucket.
 * Buckets that start at or after `wanted` are left unsorted. */
static void radix_sort(Entry *entries, Entry *spare, size_t count, size_t wanted) {
    enum { FEW = 32, DIGIT_BITS = 8, BUCKETS = 1 << DIGIT_BITS };
    if (count <= FEW) {
        insertion_sort(entries, count);
        return;
    }
    uint64_t differing = 0;
    for (size_t i = 1; i < count; i++)
        differing |= entries[i].key ^ entries[0].key;
    if (differing == 0)
        return;
    int width = 64 - __builtin_clzll(differing);
    int shift = width > DIGIT_BITS ? width - DIGIT_BITS : 0;

    uint32_t next[BUCKETS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        next[(entries[i].key >> shift) % BUCKETS + 1]++;
    for (size_t bucket = 0; bucket < BUCKETS; bucket++)
        next[bucket + 1] += next[bucket];
    for (size_t i = 0; i < count; i++)
        spare[next[(entries[i].key >> shift) % BUCKETS]++] = entries[i];
    memcpy(entries, spare, count * sizeof(Entry));

    for (size_t bucket = 0, start = 0; bucket < BUCKETS && start < wanted; start = next[bucket++])
        if (next[bucket] - start > 1)
            radix_sort(entries + start, spare, next[bucket] - start, wanted - start);
}

static void sort_run(const Search *search, Entry *entries, size_t first, int32_t *out) {
    size_t length = search->runs.length;
    uint64_t flip = search->extreme == GREATEST ? UINT64_MAX : 0;
    for (size_t i = 0; i < length; i++)
        entries[i] = (Entry){sort_key(element_of_run(search, first, i)) ^ flip, (int32_t)i};
    radix_sort(entries, entries + length, length, search->count);
    for (Dim i = 0; i < search->count; i++)
        out[i * search->runs.inner] = entries[i].position;
}

/* The runs of a range take turns in the workspace of its first. */
static void search_runs(void *job, size_t begin, size_t end) {
    const Search *search = job;
    size_t inner = search->runs.inner;
    for (size_t run = begin; run < end; run++) {
        size_t outer = run / inner, column = run % inner;
        int32_t *out = (int32_t *)search->out->data + outer * search->count * inner + column;
        size_t first = outer * search->runs.length * inner + column;
        if (search->kind == SORT)
            sort_run(search, search->workspace + 2 * begin * search->runs.length, first, out);
        else
            track_extreme(search, first, out);
    }
}

static Form search_shape(const Call *call) {
    const Search *search = call->options;
    check_positions_fit(call->in[0]->shape.dim[search->axis]);
    return (Form){shape_with(call->in[0]->shape, search->axis, search->count), I32};
}

static Array *search_eval(const Call *call, Form form) {
    Search search = *(const Search *)call->options;
    search.x = call->in[0];
    search.out = array_new(I32, form.shape);
    search.runs = shape_runs(search.x->shape, search.axis);
    if (search.kind == SORT)
        search.workspace = scratch(2 * search.x->count, sizeof(Entry));
    if (search.out->count > 0)
        pool_for(search_runs, &search, search.runs.outer * search.runs.inner,
                 (search.kind == SORT ? 64 : 8) * search.runs.length);
    return search.out;
}

static const Op search_op = {.shape = search_shape, .eval = search_eval, .constant = IN_A};

static Array *search_apply(Array *x, Search search) {
    return op_apply(&(Call){.op = &search_op, .in = &x, .count = 1, .options = &search});
}

Array *tensor_find_extreme(Array *x, int axis, Extreme extreme) {
    check_not_empty(x->shape, axis_bit(axis));
    return search_apply(x, (Search){TRACK_EXTREME, axis, extreme, .count = 1});
}

Array *tensor_running_extreme(Array *x, int axis, Extreme extreme) {
    Search search = {TRACK_EXTREME, axis, extreme, .count = x->shape.dim[axis]};
    return tensor_at_positions(x, search_apply(x, search), axis);
}

Array *tensor_argsort(Array *x, int axis, Extreme first, Dim count) {
    return search_apply(x, (Search){SORT, axis, first, .count = count});
}

Array *tensor_at_positions(Array *x, Array *positions, int axis) {
    return select_read(x, selection_along(x->shape, positions, axis));
}

static Array *ranked(Array *x, Array *order, int axis, Dim rank) {
    Array *position = tensor_slice(order, axis, rank, rank + 1);
    return tensor_cast(tensor_at_positions(x, position, axis), F64);
}

Array *tensor_median(Array *x, int axis) {
    check_not_empty(x->shape, axis_bit(axis));
    Dim length = x->shape.dim[axis];
    Array *order = tensor_argsort(x, axis, LEAST, length);
    Array *middle = ranked(x, order, axis, length / 2);
    if (length % 2 == 0)
        middle =
            tensor_div(tensor_add(ranked(x, order, axis, length / 2 - 1), middle), array_number(2));
    Array *greatest = ranked(x, order, axis, length - 1);
    Array *median = tensor_where(tensor_unary(MAP_ISNAN, greatest), greatest, middle);
    return tensor_cast(tensor_squeeze(median, axis), dtype_fractional(x->dtype));
}
