#include "tensor/fold.h"

#include <string.h>

#include "base/pool.h"

enum { COLUMNS_AT_ONCE = 256 };

/* Folds each block of each run: [outer, length, inner] becomes [outer, blocks, inner]. */
typedef struct {
    MapKind kind;
    const Kernels *kernels;
    size_t size;
    const char *x;
    char *out;
    Runs runs;
    size_t block, blocks;
} Fold;

static void fold_rows(const Fold *fold, void *out, const void *x, size_t rows, size_t columns) {
    const Kernels *kernels = fold->kernels;
    RowKernel *kernel = fold->kind == MAP_ADD       ? kernels->sum_rows
                        : fold->kind == MAP_MAXIMUM ? kernels->max_rows
                                                    : kernels->min_rows;
    kernel(out, x, rows, columns);
}

static void fold_columns(const Fold *fold, void *out, const char *x, size_t rows, size_t columns) {
    if (fold->kind == MAP_ADD) {
        fold->kernels->sum_columns(out, x, rows, columns, fold->runs.inner);
        return;
    }
    memcpy(out, x, columns * fold->size);
    for (size_t row = 1; row < rows; row++) {
        Stream pair[] = {{.data = out}, {.data = x + row * fold->runs.inner * fold->size}};
        fold->kernels->map[fold->kind](out, pair, 1, columns);
    }
}

/* Where a block starts in x, and how long it is. Blocks are numbered through all the runs. */
static const char *block_at(const Fold *fold, size_t number, size_t *length) {
    size_t run = number / fold->blocks, start = number % fold->blocks * fold->block;
    *length = min_size(fold->block, fold->runs.length - start);
    return fold->x + (run * fold->runs.length + start) * fold->runs.inner * fold->size;
}

static void fold_consecutive(void *job, size_t begin, size_t end) {
    const Fold *fold = job;
    size_t at_once = fold->blocks == 1 ? end - begin : 1;
    for (size_t number = begin, length; number < end; number += at_once) {
        const char *x = block_at(fold, number, &length);
        fold_rows(fold, fold->out + number * fold->size, x, at_once, length);
    }
}

static void fold_strided(void *job, size_t begin, size_t end) {
    const Fold *fold = job;
    size_t inner = fold->runs.inner, strips = ceil_div(inner, COLUMNS_AT_ONCE);
    for (size_t item = begin, length; item < end; item++) {
        size_t number = item / strips, column = item % strips * COLUMNS_AT_ONCE;
        const char *x = block_at(fold, number, &length);
        fold_columns(fold, fold->out + (number * inner + column) * fold->size,
                     x + column * fold->size, length, min_size(COLUMNS_AT_ONCE, inner - column));
    }
}

static void share_strided(Fold *fold) {
    size_t inner = fold->runs.inner;
    size_t items = fold->runs.outer * fold->blocks * ceil_div(inner, COLUMNS_AT_ONCE);
    pool_for(fold_strided, fold, items, fold->block * min_size(inner, COLUMNS_AT_ONCE));
}

static void fold_runs(MapKind kind, const Array *x, Runs runs, Array *out) {
    size_t size = dtype_size(x->dtype), blocks = ceil_div(runs.length, SUM_BLOCK);
    char *totals = blocks > 1 ? scratch(runs.outer * blocks * runs.inner, size) : array_data(out);
    Fold fold = {kind,
                 kernels_for(x->dtype),
                 size,
                 array_data(x),
                 totals,
                 runs,
                 min_size(runs.length, SUM_BLOCK),
                 blocks};
    if (runs.inner == 1)
        pool_for(fold_consecutive, &fold, runs.outer * blocks, fold.block);
    else
        share_strided(&fold);
    if (blocks == 1)
        return;

    fold.x = totals;
    fold.out = array_data(out);
    fold.runs.length = fold.block = blocks;
    fold.blocks = 1;
    share_strided(&fold);
}

Array *fold_axes(MapKind kind, Array *x, Axes axes, Shape result) {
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
        Array *out = array_new(x->dtype, axes ? SHAPE((Dim)count) : result);
        fold_runs(kind, x, (Runs){count / inner, length, inner}, out);
        x = out;
    }
    return x;
}
