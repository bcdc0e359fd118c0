/* slices.c: a reduction of each slice, by one of two paths:
 *
 *   sliding  slices that have one length, and each start one element after the last: vectors run
 *            across the slices, for all but a product
 *   alone    any other slice goes to the row kernels */
#include "cpu/slices.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/pool.h"

enum { FEWEST_SLIDING = 16, MOST_SLIDING = 512 };

typedef struct {
    SliceReduction reduction;
    DType real;
    const Kernels *kernels;
    void *out;
    const void *x;
    Slices slices;
} SliceJob;

/* Room for one real of either type. */
typedef union {
    float f32;
    double f64;
} AnyReal;

static double real_at(const SliceJob *job, const void *x, size_t i) {
    return job->real == F64 ? ((const UnalignedF64 *)x)[i] : ((const UnalignedF32 *)x)[i];
}

/* An f64 sum, product, quotient or root of f32 numbers rounds to the one that f32 gives. */
static double rounded(const SliceJob *job, double value) {
    return job->real == F64 ? value : (float)value;
}

static void map_with_number(const SliceJob *job, MapKind kind, void *out, const void *x,
                            double number, size_t count) {
    AnyReal operand;
    element_set(&operand, job->real, 0, number);
    job->kernels->map[kind](out, (Stream[]){{.data = x}, {.data = &operand, .repeats = true}}, 1,
                            count);
}

/* One slice alone */

static double by_kernel(const SliceJob *job, RowKernel *kernel, const void *x, size_t count) {
    AnyReal result;
    kernel(&result, x, 1, count);
    return real_at(job, &result, 0);
}

/* The sum of the elements or, given a centre, of their squared distances from it. */
static double sum_of(const SliceJob *job, const void *x, size_t count, const double *centre) {
    double total = 0, squares[SUM_BLOCK];
    for (size_t done = 0; done < count; done += SUM_BLOCK) {
        size_t length = min_size(count - done, SUM_BLOCK);
        const void *terms = element_address(x, job->real, done);
        if (centre) {
            map_with_number(job, MAP_SUB, squares, terms, *centre, length);
            job->kernels->map[MAP_SQUARE](squares, &(Stream){.data = squares}, 1, length);
            terms = squares;
        }
        total = rounded(job, total + by_kernel(job, job->kernels->sum_rows, terms, length));
    }
    return total;
}

static double mean_of(const SliceJob *job, const void *x, size_t count, const double *centre) {
    return rounded(job, sum_of(job, x, count, centre) / rounded(job, (double)count));
}

static bool is_constant(const SliceJob *job, const void *x, size_t count) {
    for (size_t i = 1; i < count; i++)
        if (real_at(job, x, i) != real_at(job, x, 0))
            return false;
    return count > 0;
}

static double variance_of(const SliceJob *job, const void *x, size_t count) {
    double mean = is_constant(job, x, count) ? real_at(job, x, 0) : mean_of(job, x, count, NULL);
    return mean_of(job, x, count, &mean);
}

static double product_of(const SliceJob *job, const void *x, size_t count) {
    double product = 1;
    for (size_t i = 0; i < count; i++)
        product = rounded(job, product * real_at(job, x, i));
    return product;
}

static double reduce_alone(const SliceJob *job, const void *x, size_t count) {
    switch (job->reduction) {
    case SLICE_SUM:
        return sum_of(job, x, count, NULL);
    case SLICE_MEAN:
        return mean_of(job, x, count, NULL);
    case SLICE_VAR:
        return variance_of(job, x, count);
    case SLICE_STD:
        return sqrt(variance_of(job, x, count));
    case SLICE_MAX:
        return by_kernel(job, job->kernels->max_rows, x, count);
    case SLICE_MIN:
        return by_kernel(job, job->kernels->min_rows, x, count);
    default:
        return product_of(job, x, count);
    }
}

/* Sliding windows */

/* Window i is the `length` elements from x[i] on. */
typedef struct {
    const void *x;
    size_t length, count;
} SlidingRun;

/* Adds to the totals some rows of x, or else their squared distances from the centres. */
static void add_rows(const SliceJob *job, void *totals, const void *x, const void *centres,
                     Bundle rows) {
    if (!centres) {
        job->kernels->add_columns(totals, x, rows.count, rows.length, rows.apart);
        return;
    }
    _Alignas(CACHE_LINE) double squares[MOST_SLIDING];
    for (size_t row = 0; row < rows.count; row++) {
        const void *terms = element_address(x, job->real, row * rows.apart);
        job->kernels->map[MAP_SUB](squares, (Stream[]){{.data = terms}, {.data = centres}}, 1,
                                   rows.length);
        job->kernels->map[MAP_SQUARE](squares, &(Stream){.data = squares}, 1, rows.length);
        job->kernels->add_columns(totals, squares, 1, rows.length, 0);
    }
}

/* As sum_of(). Lane k of all the windows is a sum of columns, over the rows that start at x[k],
 * x[k + SUM_LANES] and so on. The lanes that have one row come last, and need no totals of their
 * own. */
static void slide_sums(const SliceJob *job, void *out, SlidingRun windows, const void *centres) {
    _Alignas(CACHE_LINE) double lane[MOST_SLIDING], totals[MOST_SLIDING];
    size_t count = windows.count, bytes = count * dtype_size(job->real), k = 0;
    size_t lanes = min_size(windows.length, SUM_LANES);
    memset(totals, 0, bytes);
    for (; k < lanes && k + SUM_LANES < windows.length; k++) {
        Bundle rows = {
            .count = ceil_div(windows.length - k, SUM_LANES), .apart = SUM_LANES, .length = count};
        add_rows(job, memset(lane, 0, bytes), element_address(windows.x, job->real, k), centres,
                 rows);
        job->kernels->add_columns(totals, lane, 1, count, 0);
    }
    add_rows(job, totals, element_address(windows.x, job->real, k), centres,
             (Bundle){.count = lanes - k, .apart = 1, .length = count});
    memcpy(out, totals, bytes);
}

static void slide_means(const SliceJob *job, void *out, SlidingRun windows, const void *centres) {
    slide_sums(job, out, windows, centres);
    map_with_number(job, MAP_DIV, out, out, (double)windows.length, windows.count);
}

static void slide_variances(const SliceJob *job, void *out, SlidingRun windows) {
    double means[MOST_SLIDING];
    slide_means(job, means, windows, NULL);
    for (size_t i = 0; i < windows.count; i++)
        if (is_constant(job, element_address(windows.x, job->real, i), windows.length))
            element_set(means, job->real, i, real_at(job, windows.x, i));
    slide_means(job, out, windows, means);
}

/* By doubling: the extremes of spans of 1, 2, 4, ... elements, the last two of which overlap. */
static void slide_extremes(const SliceJob *job, void *out, SlidingRun windows) {
    const void *x = windows.x;
    size_t length = windows.length, count = windows.count;
    MapKernel *kernel = job->kernels->map[job->reduction == SLICE_MAX ? MAP_MAXIMUM : MAP_MINIMUM];
    double room[2][SUM_BLOCK + MOST_SLIDING];
    size_t span = 1;
    for (int side = 0; 2 * span < length; span *= 2, side = !side) {
        Stream pair[] = {{.data = x}, {.data = element_address(x, job->real, span)}};
        kernel(room[side], pair, 1, count + length - 2 * span);
        x = room[side];
    }
    kernel(out, (Stream[]){{.data = x}, {.data = element_address(x, job->real, length - span)}}, 1,
           count);
}

static void reduce_sliding(const SliceJob *job, void *out, SlidingRun windows) {
    if (job->reduction == SLICE_SUM)
        slide_sums(job, out, windows, NULL);
    else if (job->reduction == SLICE_MEAN)
        slide_means(job, out, windows, NULL);
    else if (job->reduction == SLICE_MAX || job->reduction == SLICE_MIN)
        slide_extremes(job, out, windows);
    else
        slide_variances(job, out, windows);
    if (job->reduction == SLICE_STD)
        job->kernels->map[MAP_SQRT](out, &(Stream){.data = out}, 1, windows.count);
}

static bool may_slide(const SliceJob *job, size_t length) {
    return job->reduction != SLICE_PROD && job->slices.width == 1 && length <= SUM_BLOCK;
}

/* How many slices from `first` on, but short of `end`, slide. */
static size_t sliding_count(Slices slices, size_t first, size_t end) {
    size_t i = first + 1;
    while (i < end && slices.starts[i] - slices.starts[i - 1] == 1 &&
           slices.stops[i] - slices.stops[i - 1] == 1)
        i++;
    return i - first;
}

static void reduce_range(void *shared, size_t begin, size_t end) {
    const SliceJob *job = shared;
    Slices slices = job->slices;
    for (size_t i = begin, count; i < end; i += count) {
        size_t length = (size_t)(slices.stops[i] - slices.starts[i]) * slices.width;
        const void *x = element_address(job->x, job->real, slices.starts[i] * slices.width);
        void *out = element_address(job->out, job->real, i);
        count = sliding_count(slices, i, min_size(end, i + MOST_SLIDING));
        if (count >= FEWEST_SLIDING && may_slide(job, length)) {
            reduce_sliding(job, out, (SlidingRun){.x = x, .length = length, .count = count});
            continue;
        }
        for (size_t j = 0; j < count; j++)
            element_set(out, job->real, j,
                        reduce_alone(job, element_address(x, job->real, j * slices.width), length));
    }
}

void slices_reduce(SliceReduction reduction, DType real, void *out, const void *x, Slices slices) {
    enum { SLICE_COST = 16 };
    SliceJob job = {.reduction = reduction,
                    .real = real,
                    .kernels = kernels_for(real),
                    .out = out,
                    .x = x,
                    .slices = slices};
    pool_for(reduce_range, &job, slices.count, SLICE_COST + slices.longest * slices.width);
}
