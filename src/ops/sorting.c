/* Three primitives find positions along an axis, with the runs shared among the cores:
 *
 * - an extreme is reduced by the vector kernels, and then searched for;
 * - a running extreme is one pass over the run;
 * - a sort is cpu/sort.h's, and a partial one keeps only a bounded buffer of candidates. A long
 *   run that is in order needs no sort, and one of ids gets a counting sort. */
#include "ops/sorting.h"

#include <math.h>

#include "base/pool.h"
#include "cpu/range.h"
#include "cpu/sort.h"
#include "gpu/kernels/kernels.h"
#include "kernel/kernel.h"
#include "kernel/search.h"
#include "ops/elementwise.h"
#include "ops/index.h"
#include "ops/reduce.h"
#include "ops/rule.h"
#include "ops/scan.h"

enum { READ_AT_ONCE = 256, LONG_RUN = 16 * READ_AT_ONCE, STACK_ENTRIES = 1 << 15 };

typedef enum { EXTREME, RUNNING_EXTREME, SORT } SearchKind;

/* A call gives `count` positions for each run. A sort leaves out its first `skip`. */
typedef struct {
    Dim axis;
    int64_t greatest; /* the Extreme that is sought, or that comes first */
    Dim skip, count;
} SearchAttributes;

typedef struct {
    SearchKind kind;
    Extreme extreme;
    Dim skip, count;

    const Array *x;
    const Array *extremes; /* one for each run, for EXTREME */
    SortEntry *workspace;  /* for a SORT too long for the stack */
    int32_t *out;
    Runs runs;
} PositionSearch;

static double element_of_run(const PositionSearch *search, size_t first, size_t i) {
    return array_get(search->x, first + i * search->runs.inner);
}

static int64_t i64_of_run(const PositionSearch *search, size_t first, size_t i) {
    return array_get_i64(search->x, first + i * search->runs.inner);
}

static int32_t locate_i64(const PositionSearch *search, size_t first, int64_t extreme) {
    int32_t i = 0;
    while (i64_of_run(search, first, i) != extreme)
        i++;
    return i;
}

/* The first position of a run's extreme, which is NaN if the run holds one. */
static int32_t locate(const PositionSearch *search, size_t first, size_t run) {
    const Array *x = search->x;
    if (x->dtype == I64)
        return locate_i64(search, first, array_get_i64(search->extremes, run));
    double extreme = array_get(search->extremes, run);
    if (search->runs.inner == 1 && dtype_is_real(x->dtype))
        return (int32_t)search_kernels_for(x->dtype)->find(
            element_address(array_read(x), x->dtype, first), search->runs.length, extreme);
    int32_t i = 0;
    for (double value; (value = element_of_run(search, first, i)) != extreme && !isnan(value);)
        i++;
    return i;
}

/* Whether value takes the place of an earlier extreme. */
static bool displaces(Extreme extreme, double value, double best) {
    return best == best && !(extreme == GREATEST ? value <= best : value >= best);
}

static void track_extreme(const PositionSearch *search, size_t first, int32_t *out) {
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
static size_t sort_capacity(const PositionSearch *search) {
    return min_size(search->runs.length, 4 * (size_t)(search->skip + search->count) + 256);
}

static void read_run(const PositionSearch *search, size_t first, Range part, double *values) {
    const Array *x = search->x;
    if (search->runs.inner == 1)
        kernels_for(F64)->load(values, element_address(array_read(x), x->dtype, first + part.begin),
                               x->dtype, part.count);
    else
        for (size_t i = 0; i < part.count; i++)
            values[i] = element_of_run(search, first, part.begin + i);
}

static void read_keys(const PositionSearch *search, size_t first, Range part, uint64_t *keys) {
    if (search->x->dtype == I64) {
        size_t step = search->runs.inner;
        const UnalignedI64 *x = (const UnalignedI64 *)array_read(search->x) + first;
        for (size_t i = 0; i < part.count; i++)
            keys[i] = sort_key_of_i64(x[(part.begin + i) * step]);
        return;
    }
    double values[READ_AT_ONCE];
    read_run(search, first, part, values);
    for (size_t i = 0; i < part.count; i++)
        keys[i] = sort_key(values[i]);
}

/* The bits to flip in each key, so that the one that should come first is the least. */
static uint64_t key_flip(const PositionSearch *search) {
    return search->extreme == GREATEST ? UINT64_MAX : 0;
}

/* Times and ids are often in order already. Other data shows that it is not within a few keys. */
static bool is_in_order(const PositionSearch *search, size_t first) {
    uint64_t keys[READ_AT_ONCE], previous = 0, flip = key_flip(search);
    for (size_t done = 0; done < search->runs.length; done += READ_AT_ONCE) {
        Range part = range_from(done, READ_AT_ONCE, search->runs.length);
        read_keys(search, first, part, keys);
        for (size_t i = 0; i < part.count; previous = keys[i++] ^ flip)
            if ((keys[i] ^ flip) < previous)
                return false;
    }
    return true;
}

/* Reads a run as whole numbers from 0 to below its length. Gives their bound, or 0 for other data.
 */
static size_t read_ids(const PositionSearch *search, size_t first, uint32_t *ids) {
    double values[READ_AT_ONCE], length = (double)search->runs.length;
    uint32_t greatest = 0;
    for (size_t done = 0; done < search->runs.length; done += READ_AT_ONCE) {
        Range part = range_from(done, READ_AT_ONCE, search->runs.length);
        read_run(search, first, part, values);
        for (size_t i = 0; i < part.count; i++) {
            if (!(values[i] >= 0 && values[i] < length && (int32_t)values[i] == values[i]))
                return 0;
            ids[done + i] = (uint32_t)values[i];
            greatest = ids[done + i] > greatest ? ids[done + i] : greatest;
        }
    }
    return (size_t)greatest + 1;
}

/* A whole ascending sort by counting, if the run holds such ids. There is room for two runs. */
static bool sort_ids(const PositionSearch *search, uint32_t *room, size_t first, int32_t *out) {
    size_t length = search->runs.length, bound = read_ids(search, first, room);
    if (bound == 0)
        return false;
    const uint32_t *ids = room;
    uint32_t *next = memset(room + length, 0, bound * sizeof *next);
    for (size_t i = 0; i < length; i++)
        next[ids[i]]++;
    for (uint32_t id = 0, total = 0; id < bound; id++) {
        uint32_t count = next[id];
        next[id] = total;
        total += count;
    }
    for (size_t i = 0; i < length; i++)
        out[next[ids[i]]++ * search->runs.inner] = (int32_t)i;
    return true;
}

/* Whether a shortcut has sorted the run. */
static bool sort_quickly(const PositionSearch *search, void *room, size_t first, int32_t *out) {
    if (search->runs.length < LONG_RUN)
        return false;
    if (is_in_order(search, first)) {
        for (Dim i = 0; i < search->count; i++)
            out[i * search->runs.inner] = (int32_t)(search->skip + i);
        return true;
    }
    return search->extreme == LEAST && (size_t)search->count == search->runs.length &&
           sort_ids(search, room, first, out);
}

/* Top-k selection. When the buffer fills, it is sorted and cut back to the wanted count, and its
 * last key becomes a threshold for later elements. So most elements cost one comparison. */
static void sort_run(const PositionSearch *search, SortEntry *entries, size_t first, int32_t *out) {
    size_t capacity = sort_capacity(search), count = 0, end = search->skip + search->count;
    uint64_t flip = key_flip(search), threshold = UINT64_MAX;
    uint64_t keys[READ_AT_ONCE];
    for (size_t done = 0; done < search->runs.length; done += READ_AT_ONCE) {
        Range part = range_from(done, READ_AT_ONCE, search->runs.length);
        read_keys(search, first, part, keys);
        for (size_t i = 0; i < part.count; i++) {
            uint64_t key = keys[i] ^ flip;
            if (key > threshold)
                continue;
            if (count == capacity) {
                sort_entries(entries, entries + capacity, count, 0, end);
                count = end;
                threshold = entries[end - 1].key;
            }
            entries[count++] = (SortEntry){.key = key, .position = (int32_t)(done + i)};
        }
    }
    sort_entries(entries, entries + capacity, count, search->skip, end);
    for (Dim i = 0; i < search->count; i++)
        out[i * search->runs.inner] = entries[search->skip + i].position;
}

/* The runs of one piece of pool work reuse one workspace. */
static void search_runs(void *job, size_t begin, size_t end) {
    const PositionSearch *search = job;
    size_t inner = search->runs.inner, room = search->kind == SORT ? 2 * sort_capacity(search) : 0;
    SortEntry near[search->workspace ? 1 : room + 1];
    SortEntry *entries = search->workspace ? search->workspace + begin * room : near;
    for (size_t run = begin; run < end; run++) {
        size_t outer = run / inner, column = run % inner;
        int32_t *out = search->out + outer * search->count * inner + column;
        size_t first = outer * search->runs.length * inner + column;
        if (search->kind == EXTREME)
            *out = locate(search, first, run);
        else if (search->kind == RUNNING_EXTREME)
            track_extreme(search, first, out);
        else if (!sort_quickly(search, entries, first, out))
            sort_run(search, entries, first, out);
    }
}

static Form search_shape(const OpCall *call) {
    const SearchAttributes *wanted = call->attributes;
    check_positions_fit(call->in[0]->shape.dim[wanted->axis]);
    return (Form){.shape = shape_with(call->in[0]->shape, (int)wanted->axis, wanted->count),
                  .dtype = I32};
}

static Array *search_eval(const OpCall *call, Form form) {
    const SearchAttributes *wanted = call->attributes;
    Array *x = call->in[0];
    int axis = (int)wanted->axis;
    PositionSearch search = {.kind = call->op->variant,
                             .extreme = (Extreme)wanted->greatest,
                             .skip = wanted->skip,
                             .count = wanted->count,
                             .x = x,
                             .runs = shape_runs(x->shape, axis)};
    if (search.kind == EXTREME)
        search.extremes =
            array_fetch((wanted->greatest ? tensor_max : tensor_min)(x, keeping_axis(axis)));
    Array *out = array_new(I32, form.shape);
    if (out->count == 0)
        return out;
    search.out = array_write(out);
    size_t runs = search.runs.outer * search.runs.inner;
    if (search.kind == SORT && sort_capacity(&search) > STACK_ENTRIES)
        search.workspace = scratch(runs, 2 * sort_capacity(&search) * sizeof(SortEntry));
    pool_for(search_runs, &search, runs, (search.kind == SORT ? 16 : 2) * search.runs.length + 16);
    return out;
}

static Array *search_on_device(const OpCall *call, Form form) {
    const SearchAttributes *wanted = call->attributes;
    Array *x = call->in[0];
    if (call->op->variant == SORT || x->dtype == I64)
        return NULL;
    return gpu_find_extremes(x, shape_runs(x->shape, (int)wanted->axis), wanted->greatest,
                             call->op->variant == RUNNING_EXTREME, form.shape);
}

#define SEARCH_RULES                                                                               \
    .attributes = "axis, greatest, skip, count", .shape = search_shape, .eval = search_eval,       \
    .eval_on_device = search_on_device, .batch = axis_batch, .constant = ALL_IN

const Op find_extreme_op = {.name = "find_extreme", .variant = EXTREME, SEARCH_RULES};
const Op track_extreme_op = {.name = "track_extreme", .variant = RUNNING_EXTREME, SEARCH_RULES};
const Op argsort_op = {.name = "argsort", .variant = SORT, SEARCH_RULES};

static Array *search_apply(const Op *op, Array *x, SearchAttributes wanted) {
    return op_apply(&(OpCall){.op = op, .in = &x, .count = 1, WITH_ATTRIBUTES(wanted)});
}

Array *tensor_find_extreme(Array *x, int axis, Extreme extreme) {
    check_not_empty(x->shape, axis_bit(axis));
    SearchAttributes one = {.axis = axis, .greatest = extreme, .count = 1};
    return search_apply(&find_extreme_op, x, one);
}

Array *tensor_running_extreme(Array *x, int axis, Extreme extreme) {
    if (!array_is_differentiated(x))
        return constant_running_extreme(x, axis, extreme);
    x = x->dtype == I64 ? tensor_cast(x, F64) : x;
    SearchAttributes each = {.axis = axis, .greatest = extreme, .count = x->shape.dim[axis]};
    return tensor_at_positions(x, search_apply(&track_extreme_op, x, each), axis);
}

Array *tensor_argsort(Array *x, int axis, Extreme first, Dim count) {
    SearchAttributes leading = {.axis = axis, .greatest = first, .count = count};
    return search_apply(&argsort_op, x, leading);
}

Array *tensor_at_positions(Array *x, Array *positions, int axis) {
    return tensor_gather(x, selection_along(x->shape, positions, axis));
}

/* The mean of f64 numbers. Where their sum overflows, it is twice the mean of their halves. */
static Array *mean_at_any_scale(Array *x, Reduction along) {
    Array *mean = tensor_mean(x, along), *two = array_filled(F64, SCALAR_SHAPE, 2);
    Array *infinity = array_filled(F64, SCALAR_SHAPE, INFINITY);
    Array *overflowed = tensor_binary(MAP_EQUAL, tensor_unary(MAP_ABS, mean), infinity);
    return tensor_where(overflowed, tensor_mul(tensor_mean(tensor_div(x, two), along), two), mean);
}

Array *tensor_median(Array *x, int axis) {
    check_not_empty(x->shape, axis_bit(axis));
    Dim length = x->shape.dim[axis];
    SearchAttributes middle = {.axis = axis, .skip = (length - 1) / 2, .count = 2 - length % 2};
    Array *chosen =
        tensor_cast(tensor_at_positions(x, search_apply(&argsort_op, x, middle), axis), F64);
    Reduction along = {.axes = axis_bit(axis)};
    Array *greatest = tensor_max(x, along);
    Array *median =
        tensor_where(tensor_unary(MAP_ISNAN, greatest), greatest, mean_at_any_scale(chosen, along));
    return tensor_cast(median, dtype_fractional(x->dtype));
}
