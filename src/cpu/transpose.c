/* transpose.c: a cache-blocked transpose. The paths, by the size of an element:
 *
 *   4 or 8 bytes  the in-register transpose of the product kernels
 *   1 or 2 bytes  a scalar loop, through a buffer in L1 */
#include "cpu/transpose.h"

#include <string.h>

#include "base/memory.h"
#include "base/pool.h"
#include "cpu/range.h"
#include "kernel/kernel.h"
#include "kernel/product.h"

/* A square tile's side, in bytes. A tile that is short on one side is longer on the other, for the
 * same area. */
enum { SIDE_BYTES = 256 };

/* A row of x runs along the walk's `axis`, and a row of out along its innermost. */
typedef struct {
    DType dtype;
    char *out;
    const char *x;
    const Walk *walk;
    int axis;
    size_t out_step[MAX_RANK];
    size_t height, width; /* of a tile of x */
} TransposeJob;

typedef struct {
    char *out;
    const char *x;
    size_t out_step, x_step, rows, columns;
} TransposeTile;

/* Copies the tile's rows into one buffer first, since in x they may all map to one cache set. */
ALWAYS_INLINE void transpose_narrow(TransposeTile tile, size_t size) {
    _Alignas(CACHE_LINE) char near[SIDE_BYTES * (SIDE_BYTES + 1) * 2];
    size_t step = (tile.columns | 1) * size;
    for (size_t i = 0; i < tile.rows; i++)
        memcpy(near + i * step, tile.x + i * tile.x_step * size, tile.columns * size);
    for (size_t j = 0; j < tile.columns; j++)
#pragma GCC unroll 4
        for (size_t i = 0; i < tile.rows; i++)
            memcpy(tile.out + (j * tile.out_step + i) * size, near + i * step + j * size, size);
}

static void transpose_tile(TransposeTile tile, size_t size) {
    if (size == 1)
        transpose_narrow(tile, 1);
    else if (size == 2)
        transpose_narrow(tile, 2);
    else
        kernels_for(size == 4 ? F32 : F64)
            ->product->transpose(tile.out, tile.out_step, tile.x, tile.x_step, tile.rows,
                                 tile.columns);
}

/* Tiles are numbered in the order of out. */
static void transpose_tiles(void *data, size_t begin, size_t end) {
    const TransposeJob *job = data;
    size_t size = dtype_size(job->dtype);
    for (size_t number = begin; number < end; number++) {
        TransposeTile tile = {.out = job->out,
                              .x = job->x,
                              .out_step = job->out_step[job->axis],
                              .x_step = job->walk->axis[0].stride[0]};
        size_t digits = number;
        for (int i = 0; i < job->walk->rank; i++) {
            const WalkAxis *axis = &job->walk->axis[i];
            size_t side = i == 0 ? job->height : i == job->axis ? job->width : 1;
            size_t at = take_digit(&digits, ceil_div(axis->size, side)) * side;
            tile.out += at * job->out_step[i] * size;
            tile.x += (Dim)(at * size) * axis->stride[0];
            if (i == 0 || i == job->axis)
                *(i == 0 ? &tile.rows : &tile.columns) = min_size(side, axis->size - at);
        }
        transpose_tile(tile, size);
    }
}

int transposed_axis(const Walk *walk) {
    for (int i = 1; i < walk->rank && walk->axis[0].stride[0] > 1; i++)
        if (walk->axis[i].stride[0] == 1)
            return i;
    return 0;
}

void transpose_walk(DType dtype, void *out, const void *x, const Walk *walk) {
    TransposeJob job;
    job.dtype = dtype;
    job.out = out;
    job.x = x;
    job.walk = walk;
    job.axis = transposed_axis(walk);

    size_t rows = walk->axis[0].size, columns = walk->axis[job.axis].size;
    size_t side = SIDE_BYTES / dtype_size(dtype);
    job.width = min_size(columns, side * side / min_size(rows, side));
    job.height = min_size(rows, side * side / job.width);

    size_t count = 1;
    for (int i = 0; i < walk->rank; i++) {
        job.out_step[i] = count;
        count *= walk->axis[i].size;
    }
    size_t tiles =
        count / rows / columns * ceil_div(rows, job.height) * ceil_div(columns, job.width);
    pool_for(transpose_tiles, &job, tiles, job.height * job.width);
}

void transpose_matrices(DType dtype, void *out, const void *x, size_t count, size_t rows,
                        size_t columns) {
    Walk walk;
    WalkAxis axes[] = {
        {.size = (Dim)count, .stride = {(Dim)(rows * columns)}},
        {.size = (Dim)columns, .stride = {1}},
        {.size = (Dim)rows, .stride = {(Dim)columns}},
    };
    walk_init(&walk, axes, COUNT_OF(axes));
    if (transposed_axis(&walk))
        transpose_walk(dtype, out, x, &walk);
    else
        memcpy(out, x, count * rows * columns * dtype_size(dtype));
}
