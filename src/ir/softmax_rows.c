#include "ir/softmax_rows.h"

#include <float.h>

#include "base/memory.h"
#include "base/pool.h"
#include "ir/plan.h"

enum { GROUP_BYTES = 8192, MOST_ROWS = 256, ELEMENT_COST = 14 };

typedef struct {
    SoftmaxKind kind;
    FusedReader x;
    DType real;
    void *out;
    size_t length;
} SoftmaxJob;

/* The rows in progress, with the maximum and the sum of each. */
typedef struct {
    const Kernels *kernels;
    size_t count, length;
    _Alignas(CACHE_LINE) double shifted[SUM_BLOCK], weights[SUM_BLOCK];
    double peak[MOST_ROWS], total[MOST_ROWS];
} Group;

size_t softmax_row_length(Shape shape, Axes axes) {
    size_t length = (size_t)shape_count_over(shape, axes);
    bool are_last = axes != 0 && (axes | (axes - 1)) == all_axes(shape.rank);
    bool are_neighbours = ((axes + (axes & -axes)) & axes) == 0;
    return are_last && are_neighbours && length <= SUM_BLOCK ? length : 0;
}

/* Applies a binary kernel to each row of x and that row's one number. */
static void by_row(const Group *rows, MapKind kind, void *out, const void *x, const void *numbers) {
    Stream in[] = {{.data = x, .row_step = rows->length},
                   {.data = numbers, .row_step = 1, .repeats = true}};
    rows->kernels->map[kind](out, in, rows->count, rows->length);
}

/* A finite shift lets an infinite maximum come through as itself, and not as NaN. */
static void keep_peaks_finite(Group *rows, DType real) {
    const void *low = real == F32 ? (void *)&(float){-FLT_MAX} : &(double){-DBL_MAX};
    const void *high = real == F32 ? (void *)&(float){FLT_MAX} : &(double){DBL_MAX};
    Stream in[] = {
        {.data = rows->peak}, {.data = low, .repeats = true}, {.data = high, .repeats = true}};
    rows->kernels->map[MAP_CLIP](rows->peak, in, 1, rows->count);
}

static void run_group(const SoftmaxJob *job, Group *rows, size_t first) {
    MapKernel *const *map = rows->kernels->map;
    DType real = job->real;
    size_t count = rows->count * rows->length;
    void *out =
        element_address(job->out, real, job->kind == LOGSUMEXP ? first : first * rows->length);
    void *weights = job->kind == LOG_SOFTMAX ? rows->weights : rows->shifted;

    const void *x = fused_reader_read(&job->x, first * rows->length, count, rows->shifted);
    rows->kernels->max_rows(rows->peak, x, rows->count, rows->length);
    if (job->kind == LOGSUMEXP)
        keep_peaks_finite(rows, real);
    by_row(rows, MAP_SUB, rows->shifted, x, rows->peak);
    map[MAP_EXP](weights, &(Stream){.data = rows->shifted}, 1, count);
    rows->kernels->sum_rows(rows->total, weights, rows->count, rows->length);
    if (job->kind == SOFTMAX) {
        by_row(rows, MAP_DIV, out, weights, rows->total);
        return;
    }
    map[MAP_LOG](rows->total, &(Stream){.data = rows->total}, 1, rows->count);
    if (job->kind == LOG_SOFTMAX)
        by_row(rows, MAP_SUB, out, rows->shifted, rows->total);
    else
        map[MAP_ADD](out, (Stream[]){{.data = rows->peak}, {.data = rows->total}}, 1, rows->count);
}

static void run_rows(void *data, size_t begin, size_t end) {
    const SoftmaxJob *job = data;
    size_t fitting = GROUP_BYTES / dtype_size(job->real) / job->length;
    size_t at_once = min_size(max_size(fitting, 1), MOST_ROWS);
    Group rows;
    rows.kernels = kernels_for(job->real);
    rows.length = job->length;
    for (size_t first = begin; first < end; first += at_once) {
        rows.count = min_size(at_once, end - first);
        run_group(job, &rows, first);
    }
}

Array *softmax_rows(SoftmaxKind kind, Array *x, size_t length, Shape result) {
    Array *out = array_new(x->dtype, result);
    SoftmaxJob job = {.kind = kind,
                      .x = fused_reader_open(x),
                      .real = out->dtype,
                      .out = array_write(out),
                      .length = length};
    pool_for(run_rows, &job, x->count / length, length * (job.x.cost + ELEMENT_COST));
    fused_reader_close(&job.x, ELEMENT_COST);
    return out;
}
