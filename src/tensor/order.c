#include "tensor/order.h"

#include "base/pool.h"
#include "tensor/elementwise.h"
#include "tensor/index.h"
#include "tensor/reduce.h"
#include "tensor/scan.h"
#include "tensor/sort.h"

/* Gives `count` positions for each run of x. */
typedef struct {
    enum { EXTREME, RUNNING_EXTREME, SORT } kind;
    int axis;
    Extreme extreme;
    Dim skip, count; /* a sort leaves out its first `skip` */

    const Array *x;
    const Array *extremes; /* one for each run, for EXTREME */
    SortEntry *workspace;  /* for SORT */
    Array *out;
    Runs runs;
} Search;

static double element_of_run(const Search *search, size_t first, size_t i) {
    return array_get(search->x, first + i * search->runs.inner);
}

/* The vector kernels have found the value, and a run with a NaN has that for its extreme. */
static int32_t locate(const Search *search, size_t first, double extreme) {
    int32_t i = 0;
    for (double value; (value = element_of_run(search, first, i)) != extreme && !isnan(value);)
        i++;
    return i;
}

static void track_extreme(const Search *search, size_t first, int32_t *out) {
    double best = element_of_run(search, first, 0);
    int32_t position = 0;
    for (size_t i = 0; i < search->runs.length; i++) {
        double value = element_of_run(search, first, i);
        if (displaces(search->extreme, value, best)) {
            best = value;
            position = (int32_t)i;
        }
        out[i * search->runs.inner] = position;
    }
}

static void sort_run(const Search *search, SortEntry *entries, size_t first, int32_t *out) {
    size_t length = search->runs.length;
    uint64_t flip = search->extreme == GREATEST ? UINT64_MAX : 0;
    for (size_t i = 0; i < length; i++)
        entries[i] = (SortEntry){sort_key(element_of_run(search, first, i)) ^ flip, (int32_t)i};
    sort_entries(entries, entries + length, length, search->skip, search->skip + search->count);
    for (Dim i = 0; i < search->count; i++)
        out[i * search->runs.inner] = entries[search->skip + i].position;
}

/* The runs of a range take turns in the workspace of its first. */
static void search_runs(void *job, size_t begin, size_t end) {
    const Search *search = job;
    size_t inner = search->runs.inner;
    for (size_t run = begin; run < end; run++) {
        size_t outer = run / inner, column = run % inner;
        int32_t *out = (int32_t *)array_data(search->out) + outer * search->count * inner + column;
        size_t first = outer * search->runs.length * inner + column;
        if (search->kind == EXTREME)
            *out = locate(search, first, array_get(search->extremes, run));
        else if (search->kind == RUNNING_EXTREME)
            track_extreme(search, first, out);
        else
            sort_run(search, search->workspace + 2 * begin * search->runs.length, first, out);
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
    if (search.kind == EXTREME)
        search.extremes = (search.extreme == GREATEST ? tensor_max : tensor_min)(
            call->in[0], keeping_axis(search.axis));
    search.out = array_new(I32, form.shape);
    search.runs = shape_runs(search.x->shape, search.axis);
    if (search.kind == SORT)
        search.workspace = scratch(2 * search.x->count, sizeof(SortEntry));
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
    return search_apply(x, (Search){EXTREME, axis, extreme, .count = 1});
}

Array *tensor_running_extreme(Array *x, int axis, Extreme extreme) {
    if (!array_is_differentiated(x))
        return constant_running_extreme(x, axis, extreme);
    Search search = {RUNNING_EXTREME, axis, extreme, .count = x->shape.dim[axis]};
    return tensor_at_positions(x, search_apply(x, search), axis);
}

Array *tensor_argsort(Array *x, int axis, Extreme first, Dim count) {
    return search_apply(x, (Search){SORT, axis, first, .count = count});
}

Array *tensor_at_positions(Array *x, Array *positions, int axis) {
    return select_read(x, selection_along(x->shape, positions, axis));
}

Array *tensor_median(Array *x, int axis) {
    check_not_empty(x->shape, axis_bit(axis));
    Dim length = x->shape.dim[axis];
    Search middle = {SORT, axis, LEAST, .skip = (length - 1) / 2, .count = 2 - length % 2};
    Array *chosen = tensor_cast(tensor_at_positions(x, search_apply(x, middle), axis), F64);
    Reduction along = {axis_bit(axis), false};
    Array *greatest = tensor_max(x, along);
    Array *median =
        tensor_where(tensor_unary(MAP_ISNAN, greatest), greatest, tensor_mean(chosen, along));
    return tensor_cast(median, dtype_fractional(x->dtype));
}
