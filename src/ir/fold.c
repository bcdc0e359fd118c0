/* Blocked reduction, fused with a pending operand. It has two paths:
 *
 * - along the last axes, a row kernel reduces each block of consecutive elements;
 * - along other axes, whole rows are folded into a strip of running totals.
 *
 * On either, a compiled loop that computes the operand of a sum may do the adding too. */
#include "ir/fold.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/pool.h"
#include "ir/plan.h"

/* Columns are shared among the cores in strips. Wide ones are read faster. */
enum { NARROWEST_STRIP = 128, WIDEST_STRIP = 2048 };

/* Where a part of a pending array is computed. Short rows fill only half of it, which stays in the
 * first-level cache. */
typedef struct {
    _Alignas(CACHE_LINE) double element[SUM_BLOCK];
} Room;

/* Folds each block of each run: [outer, length, inner] becomes [outer, blocks, inner]. */
typedef struct {
    MapKind kind;
    DType real;
    FusedReader x;
    void *out;
    Runs runs;
    size_t block, blocks;
    size_t strip, strips;
} Fold;

static RowKernel *row_kernel(MapKind kind, DType real) {
    const Kernels *kernels = kernels_for(real);
    if (kind == MAP_ADD)
        return kernels->sum_rows;
    return kind == MAP_MAXIMUM ? kernels->max_rows : kernels->min_rows;
}

/* How many rows of this length to read at once. */
static size_t rows_at_once(const Fold *fold, size_t length) {
    assert(length > 0);
    return fold->x.plan ? max_size(sizeof(Room) / 2 / dtype_size(fold->real) / length, 1)
                        : SIZE_MAX;
}

/* Where a block starts in x, and how long it is. Blocks are numbered through all the runs. */
static size_t block_start(const Fold *fold, size_t number, size_t *length) {
    size_t run = number / fold->blocks, start = number % fold->blocks * fold->block;
    *length = min_size(fold->block, fold->runs.length - start);
    return (run * fold->runs.length + start) * fold->runs.inner;
}

static void fold_consecutive(void *job, size_t begin, size_t end) {
    const Fold *fold = job;
    RowKernel *kernel = row_kernel(fold->kind, fold->real);
    size_t at_once = fold->blocks == 1 ? rows_at_once(fold, fold->block) : 1;
    Room room;
    for (size_t number = begin, rows, length; number < end; number += rows) {
        rows = min_size(at_once, end - number);
        size_t start = block_start(fold, number, &length);
        kernel(element_address(fold->out, fold->real, number),
               fused_reader_read(&fold->x, start, rows * length, &room), rows, length);
    }
}

/* A compiled loop fills the lanes of some blocks, and each block's are then added in order. */
static void add_up_consecutive(void *job, size_t begin, size_t end) {
    enum { MOST_ROWS = 64 };
    const Fold *fold = job;
    _Alignas(CACHE_LINE) double lanes[MOST_ROWS * SUM_LANES];
    size_t at_once = fold->blocks == 1 ? MOST_ROWS : 1;
    for (size_t number = begin, rows, length; number < end; number += rows) {
        rows = min_size(at_once, end - number);
        size_t start = block_start(fold, number, &length);
        memset(lanes, 0, rows * SUM_LANES * dtype_size(fold->real));
        fused_reader_add_up(&fold->x, start, rows, length, lanes);
        kernels_for(fold->real)
            ->sum_rows(element_address(fold->out, fold->real, number), lanes, rows, SUM_LANES);
    }
}

/* Sets each total to the identity element of the reduction. */
static void start_totals(const Fold *fold, void *totals, size_t columns) {
    if (fold->kind == MAP_ADD) {
        memset(totals, 0, columns * dtype_size(fold->real));
        return;
    }
    for (size_t column = 0; column < columns; column++)
        element_set(totals, fold->real, column, fold->kind == MAP_MAXIMUM ? -INFINITY : INFINITY);
}

static void fold_into(const Fold *fold, void *totals, const void *x, size_t rows, size_t columns) {
    const Kernels *kernels = kernels_for(fold->real);
    if (fold->kind == MAP_ADD) {
        kernels->add_columns(totals, x, rows, columns, fold->runs.inner);
        return;
    }
    for (size_t row = 0; row < rows; row++) {
        Stream pair[] = {{.data = totals},
                         {.data = element_address(x, fold->real, row * fold->runs.inner)}};
        kernels->map[fold->kind](totals, pair, 1, columns);
    }
}

static void fold_rows_into(const Fold *fold, void *totals, size_t start, size_t length,
                           size_t columns) {
    size_t inner = fold->runs.inner;
    size_t at_once = columns < inner && fold->x.plan ? 1 : rows_at_once(fold, inner);
    Room room;
    for (size_t row = 0, rows; row < length; row += rows) {
        rows = min_size(at_once, length - row);
        size_t span = (rows - 1) * inner + columns;
        fold_into(fold, totals, fused_reader_read(&fold->x, start + row * inner, span, &room), rows,
                  columns);
    }
}

/* The totals stay on the stack until they are complete, to avoid false sharing with the next strip.
 */
static void fold_strip(const Fold *fold, size_t number, size_t column) {
    size_t inner = fold->runs.inner, columns = min_size(fold->strip, inner - column), length;
    size_t start = block_start(fold, number, &length) + column;
    _Alignas(CACHE_LINE) double totals[WIDEST_STRIP];
    start_totals(fold, totals, columns);
    if (fold->x.adds)
        fused_reader_add_up(&fold->x, start, length, columns, totals);
    else
        fold_rows_into(fold, totals, start, length, columns);
    memcpy(element_address(fold->out, fold->real, number * inner + column), totals,
           columns * dtype_size(fold->real));
}

static void fold_strided(void *job, size_t begin, size_t end) {
    const Fold *fold = job;
    for (size_t item = begin; item < end; item++)
        fold_strip(fold, item / fold->strips, item % fold->strips * fold->strip);
}

/* Each column is folded alone, so the width of a strip changes no result. */
static void share_strided(Fold *fold) {
    size_t inner = fold->runs.inner, blocks = fold->runs.outer * fold->blocks;
    size_t even_share = ceil_div(inner, ceil_div(pool_threads(), blocks));
    fold->strip = min_size(round_up(even_share, NARROWEST_STRIP), WIDEST_STRIP);
    fold->strips = ceil_div(inner, fold->strip);
    pool_for(fold_strided, fold, blocks * fold->strips,
             fold->block * min_size(inner, fold->strip) * (fold->x.cost + 1));
}

/* The totals of the blocks are added in order, as columns are. */
static void fold_totals(MapKind kind, Array *totals, Runs runs, Array *out) {
    share_strided(&(Fold){.kind = kind,
                          .real = out->dtype,
                          .x = fused_reader_open(totals),
                          .out = array_write(out),
                          .runs = runs,
                          .block = runs.length,
                          .blocks = 1});
}

static Sink sink_for(MapKind kind, Runs runs) {
    if (kind != MAP_ADD)
        return (Sink){0};
    return runs.inner == 1 ? (Sink){.kind = ROW_SUMS, .length = runs.length}
                           : (Sink){.kind = COLUMN_SUMS, .length = runs.inner};
}

static Array *fold_runs(MapKind kind, Array *x, Runs runs, Shape result) {
    Array *out = array_new(x->dtype, result);
    size_t block = min_size(runs.length, SUM_BLOCK), blocks = ceil_div(runs.length, SUM_BLOCK);
    Array *totals = blocks > 1 ? array_new(x->dtype, SHAPE((Dim)(out->count * blocks))) : out;
    Fold fold = {.kind = kind,
                 .real = x->dtype,
                 .x = fused_reader_open_for(x, sink_for(kind, runs)),
                 .out = array_write(totals),
                 .runs = runs,
                 .block = block,
                 .blocks = blocks};
    if (runs.inner == 1)
        pool_for(fold.x.adds ? add_up_consecutive : fold_consecutive, &fold, runs.outer * blocks,
                 block * (fold.x.cost + 1));
    else
        share_strided(&fold);
    fused_reader_close(&fold.x, 1);
    if (blocks > 1)
        fold_totals(kind, totals,
                    (Runs){.outer = runs.outer, .length = blocks, .inner = runs.inner}, out);
    return out;
}

Array *fold_axes(MapKind kind, Array *x, Axes axes, Shape result, RunFolder *elsewhere) {
    if (x->count == 0)
        return array_filled(x->dtype, result, 0);
    if (axes == 0)
        return array_alias(x, result);

    Shape shape = x->shape;
    size_t inner = 1;
    for (int axis = shape.rank - 1; axes != 0;) {
        for (; !(axes & axis_bit(axis)); axis--)
            inner *= shape.dim[axis];
        size_t length = 1;
        for (; axis >= 0 && (axes & axis_bit(axis)); axis--) {
            length *= shape.dim[axis];
            axes &= ~axis_bit(axis);
        }
        size_t count = x->count / length;
        Runs runs = {.outer = count / inner, .length = length, .inner = inner};
        Shape folded = axes ? SHAPE((Dim)count) : result;
        Array *out = elsewhere(kind, x, runs, folded);
        x = out ? out : fold_runs(kind, x, runs, folded);
    }
    return x;
}
