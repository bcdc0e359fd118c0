#include "ops/sorting.h"

#include "base/pool.h"
#include "cpu/range.h"
#include "cpu/sort.h"
#include "kernel/kernel.h"
#include "kernel/search.h"
#include "ops/elementwise.h"
#include "ops/index.h"
#include "ops/reduce.h"
#include "ops/scan.h"

enum { READ_AT_ONCE = 256, STACK_ENTRIES = 1 << 15 };

/* Gives `count` positions for each run of x. */
typedef struct {
    enum { EXTREME, RUNNING_EXTREME, SORT } kind;
    int axis;
    Extreme extreme;
    Dim skip, count; /* a sort leaves out its first `skip` */

    const Array *x;
    const Array *extremes; /* one for each run, for EXTREME */
    SortEntry *workspace;  /* for a SORT too long for the stack */
    Array *out;
    Runs runs;
} Search;

static double element_of_run(const Search *search, size_t first, size_t i) {
    return array_get(search->x, first + i * search->runs.inner);
}

/* The vector kernels have found the value, and a run with a NaN has that for its extreme. */
static int32_t locate(const Search *search, size_t first, double extreme) {
    const Array *x = search->x;
    if (search->runs.inner == 1 && x->dtype >= F32)
        return (int32_t)search_kernels_for(x->dtype)->find(
            element_address(array_data(x), x->dtype, first), search->runs.length, extreme);
    int32_t i = 0;
    for (double value; (value = element_of_run(search, first, i)) != extreme && !isnan(value);)
        i++;
    return i;
}

/* Whether value takes the place of an earlier extreme. */
static bool displaces(Extreme extreme, double value, double best) {
    return best == best && !(extreme == GREATEST ? value <= best : value >= best);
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

/* The entries that a sort holds at once: all of a run, unless it wants only the first few. */
static size_t sort_capacity(const Search *search) {
    return min_size(search->runs.length, 4 * (size_t)(search->skip + search->count) + 256);
}

static void read_run(const Search *search, size_t first, Range part, double *values) {
    const Array *x = search->x;
    if (search->runs.inner == 1)
        kernels_for(F64)->load(values, element_address(array_data(x), x->dtype, first + part.begin),
                               x->dtype, part.count);
    else
        for (size_t i = 0; i < part.count; i++)
            values[i] = element_of_run(search, first, part.begin + i);
}

/* Whenever the entries fill up, those that cannot be wanted are dropped, and the last that is kept
 * becomes a bar to others. So most of a long run costs one comparison each. */
static void sort_run(const Search *search, SortEntry *entries, size_t first, int32_t *out) {
    size_t capacity = sort_capacity(search), count = 0, end = search->skip + search->count;
    uint64_t flip = search->extreme == GREATEST ? UINT64_MAX : 0, bar = UINT64_MAX;
    double values[READ_AT_ONCE];
    for (size_t done = 0; done < search->runs.length; done += READ_AT_ONCE) {
        Range part = range_from(done, READ_AT_ONCE, search->runs.length);
        read_run(search, first, part, values);
        for (size_t i = 0; i < part.count; i++) {
            uint64_t key = sort_key(values[i]) ^ flip;
            if (key > bar)
                continue;
            if (count == capacity) {
                sort_entries(entries, entries + capacity, count, 0, end);
                count = end;
                bar = entries[end - 1].key;
            }
            entries[count++] = (SortEntry){key, (int32_t)(done + i)};
        }
    }
    sort_entries(entries, entries + capacity, count, search->skip, end);
    for (Dim i = 0; i < search->count; i++)
        out[i * search->runs.inner] = entries[search->skip + i].position;
}

/* The runs of a range take turns in one workspace. */
static void search_runs(void *job, size_t begin, size_t end) {
    const Search *search = job;
    size_t inner = search->runs.inner, room = search->kind == SORT ? 2 * sort_capacity(search) : 0;
    SortEntry near[search->workspace ? 1 : room + 1];
    SortEntry *entries = search->workspace ? search->workspace + begin * room : near;
    for (size_t run = begin; run < end; run++) {
        size_t outer = run / inner, column = run % inner;
        int32_t *out = (int32_t *)array_data(search->out) + outer * search->count * inner + column;
        size_t first = outer * search->runs.length * inner + column;
        if (search->kind == EXTREME)
            *out = locate(search, first, array_get(search->extremes, run));
        else if (search->kind == RUNNING_EXTREME)
            track_extreme(search, first, out);
        else
            sort_run(search, entries, first, out);
    }
}

static Form search_shape(const OpCall *call) {
    const Search *search = call->options;
    check_positions_fit(call->in[0]->shape.dim[search->axis]);
    return (Form){shape_with(call->in[0]->shape, search->axis, search->count), I32};
}

static Array *search_eval(const OpCall *call, Form form) {
    Search search = *(const Search *)call->options;
    search.x = call->in[0];
    if (search.kind == EXTREME)
        search.extremes = array_computed((search.extreme == GREATEST ? tensor_max : tensor_min)(
            call->in[0], keeping_axis(search.axis)));
    search.out = array_new(I32, form.shape);
    search.runs = shape_runs(search.x->shape, search.axis);
    if (search.out->count == 0)
        return search.out;
    size_t runs = search.runs.outer * search.runs.inner;
    if (search.kind == SORT && sort_capacity(&search) > STACK_ENTRIES)
        search.workspace = scratch(runs, 2 * sort_capacity(&search) * sizeof(SortEntry));
    pool_for(search_runs, &search, runs, (search.kind == SORT ? 16 : 2) * search.runs.length + 16);
    return search.out;
}

static const Op search_op = {.shape = search_shape, .eval = search_eval, .constant = IN_A};

static Array *search_apply(Array *x, Search search) {
    return op_apply(&(OpCall){.op = &search_op, .in = &x, .count = 1, .options = &search});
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
