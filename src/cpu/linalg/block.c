#include "cpu/linalg/block.h"

#include <string.h>

#include "kernel/kernel.h"
#include "kernel/product.h"

enum { TILE = 32, LEAST_SHARED_WORK = 1 << 19 };

size_t block_sharers(size_t work) {
    if (work < 2 * LEAST_SHARED_WORK || pool_is_busy())
        return 1;
    return min_size(pool_threads(), work / LEAST_SHARED_WORK);
}

typedef struct {
    const Block *out, *x;
} Copying;

static void copy_rows(void *data, size_t begin, size_t end) {
    const Copying *job = data;
    Block out = *job->out, x = *job->x;
    size_t bytes = x.columns * dtype_size(x.real);
    if (out.step == x.columns && x.step == x.columns)
        memcpy(block_at(out, begin, 0), block_at(x, begin, 0), (end - begin) * bytes);
    else
        for (size_t i = begin; i < end; i++)
            memcpy(block_at(out, i, 0), block_at(x, i, 0), bytes);
}

void block_copy(Block out, Block x) {
    block_for(copy_rows, &(Copying){.out = &out, .x = &x}, x.rows, x.columns / 4);
}

/* On this thread alone. */
static void transpose_part(Block out, Block x) {
    kernels_for(x.real)->product->transpose(out.data, out.step, x.data, x.step, x.rows, x.columns);
}

/* A band is TILE rows of the result. */
static void transpose_bands(void *data, size_t begin, size_t end) {
    const Copying *job = data;
    Block x = *job->x;
    size_t first = begin * TILE, count = min_size(end * TILE, x.columns) - first;
    transpose_part(block_from(*job->out, first, 0), block_part(x, 0, first, x.rows, count));
}

void block_transpose(Block out, Block x) {
    if (x.rows > 0 && x.columns > 0)
        block_for(transpose_bands, &(Copying){.out = &out, .x = &x}, ceil_div(x.columns, TILE),
                  x.rows * TILE / 4);
}

static void clear_rows(void *data, size_t begin, size_t end) {
    const Block *out = data;
    size_t bytes = out->columns * dtype_size(out->real);
    if (out->step == out->columns)
        memset(block_at(*out, begin, 0), 0, (end - begin) * bytes);
    else
        for (size_t i = begin; i < end; i++)
            memset(block_at(*out, i, 0), 0, bytes);
}

void block_clear(Block out) {
    block_for(clear_rows, &out, out.rows, out.columns / 4);
}

void block_fill(Block out, double value) {
    for (size_t i = 0; i < out.rows; i++)
        for (size_t j = 0; j < out.columns; j++)
            block_set(out, i, j, value);
}

void block_identity(Block out) {
    block_clear(out);
    for (size_t i = 0; i < min_size(out.rows, out.columns); i++)
        block_set(out, i, i, 1);
}

/* Symmetrizing. A piece takes every so many bands of rows, since the bands shorten. */

typedef struct {
    Block out, x;
    size_t pieces;
    Asymmetry *seen; /* by each piece */
} Symmetrizing;

static void symmetrize_bands(void *data, size_t piece) {
    const Symmetrizing *job = data;
    size_t n = job->x.rows;
    Asymmetry seen = {0};
    for (size_t i = piece * TILE; i < n; i += job->pieces * TILE) {
        size_t rows = min_size(TILE, n - i);
        Block out = block_part(job->out, i, i, rows, n - i);
        Block x = block_part(job->x, i, i, rows, n - i);
        transpose_part(out, block_part(job->x, i, i, n - i, rows));
        factor_kernels_for(x.real)->average(&out, &x, &seen);
    }
    job->seen[piece] = seen;
}

Asymmetry block_symmetrize(Block out, Block x) {
    Asymmetry seen[MAX_THREADS];
    Symmetrizing job = {
        .out = out, .x = x, .pieces = block_sharers(16 * x.rows * x.rows), .seen = seen};
    pool_run(symmetrize_bands, &job, job.pieces);
    for (size_t i = 1; i < job.pieces; i++) {
        seen[0].size = seen[i].size > seen[0].size ? seen[i].size : seen[0].size;
        seen[0].gap = seen[i].gap > seen[0].gap ? seen[i].gap : seen[0].gap;
    }
    return seen[0];
}
