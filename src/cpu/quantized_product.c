/* quantized_product.c: GEMM that dequantises B as it goes. The paths, and what picks them:
 *
 *   dot     linear of a few rows: each band is decoded in registers, once for each row
 *   tiles   all else: a block of weights at a time is decoded into L2, for gemm_part() */
#include "cpu/quantized_product.h"

#include <string.h>

#include "base/memory.h"
#include "base/pool.h"
#include "cpu/gemm_part.h"
#include "kernel/kernel.h"

enum {
    FEW_ROWS = 2,
    TILE_HEIGHT = 192, /* of the tile of C in one piece of pool work */
    TILE_WIDTH = 2 * BAND_ROWS,
    BLOCK_DEPTH = 512, /* of the weights that are decoded at once; it divides SUM_BLOCK */
};

/* out [m, n] = a [m, k] @ b, where b is w or its transpose. */
typedef struct {
    DType real;
    const ProductKernels *product;
    void *out;
    const void *a;
    const Quantized *w;
    bool transposed;
    size_t m, n, k;
} QuantizedProduct;

static void dot_bands(void *data, size_t begin, size_t end) {
    const QuantizedProduct *job = data;
    for (size_t row = begin * BAND_ROWS; row < end * BAND_ROWS; row += BAND_ROWS) {
        CodeBand band = quantized_band(job->w, row);
        for (size_t i = 0; i < job->m; i++)
            job->product->codes->dot(element_address(job->out, job->real, i * job->n + row), &band,
                                     element_address(job->a, job->real, i * job->k));
    }
}

/* Dequantises a block of B into room. A band decodes into the transpose of w. */
static Matrix decode_block(const QuantizedProduct *job, void *room, Range depth, Range across) {
    Range rows = job->transposed ? across : depth, columns = job->transposed ? depth : across;
    size_t step = round_up(rows.count, BAND_ROWS);
    for (size_t row = 0; row < rows.count; row += BAND_ROWS) {
        CodeBand band = quantized_band(job->w, rows.begin + row);
        job->product->codes->decode(element_address(room, job->real, row), step, &band,
                                    columns.begin, columns.count);
    }
    return (Matrix){.data = room,
                    .dtype = job->real,
                    .row_step = job->transposed ? step : 1,
                    .column_step = job->transposed ? 1 : step};
}

/* Multiplies over at most SUM_BLOCK of the depth, into a tile of C that starts from +0. */
static void multiply_block(const QuantizedProduct *job, void *out, size_t out_step, Range down,
                           Range across, Range terms) {
    _Alignas(CACHE_LINE) double room[BLOCK_DEPTH * TILE_WIDTH];
    for (size_t done = 0; done < terms.count; done += BLOCK_DEPTH) {
        Range depth = range_from(terms.begin + done, BLOCK_DEPTH, terms.begin + terms.count);
        gemm_part(&(GemmPart){
            .real = job->real,
            .product = job->product,
            .c = {.data = out,
                  .row_step = out_step,
                  .rows = down.count,
                  .columns = across.count,
                  .depth = depth.count,
                  .resume = done > 0},
            .a = {.matrix =
                      {.data = job->a, .dtype = job->real, .row_step = job->k, .column_step = 1},
                  .row = down.begin,
                  .column = depth.begin},
            .b = {.matrix = decode_block(job, room, depth, across)},
        });
    }
}

static void multiply_tile(const QuantizedProduct *job, Range down, Range across) {
    void *out = element_address(job->out, job->real, down.begin * job->n + across.begin);
    multiply_block(job, out, job->n, down, across, range_from(0, SUM_BLOCK, job->k));
    for (size_t k = SUM_BLOCK; k < job->k; k += SUM_BLOCK) {
        double totals[TILE_HEIGHT * TILE_WIDTH];
        multiply_block(job, totals, across.count, down, across, range_from(k, SUM_BLOCK, job->k));
        job->product->add_rows(out, job->n, 1, totals, across.count, down.count, across.count);
    }
}

static void multiply_tiles(void *data, size_t begin, size_t end) {
    const QuantizedProduct *job = data;
    size_t in_a_row = ceil_div(job->n, TILE_WIDTH);
    size_t height = even_length(job->m, TILE_HEIGHT, TILE_ROWS);
    for (size_t tile = begin; tile < end; tile++)
        multiply_tile(job, range_from(tile / in_a_row * height, height, job->m),
                      range_from(tile % in_a_row * TILE_WIDTH, TILE_WIDTH, job->n));
}

static void run(QuantizedProduct job) {
    if (job.m * job.n == 0)
        return;
    job.product = kernels_for(job.real)->product;
    if (job.k == 0)
        memset(job.out, 0, job.m * job.n * dtype_size(job.real));
    else if (job.transposed && job.m <= FEW_ROWS)
        pool_for(dot_bands, &job, ceil_div(job.n, BAND_ROWS), BAND_ROWS / 4 * job.m * job.k);
    else
        pool_for(multiply_tiles, &job, ceil_div(job.m, TILE_HEIGHT) * ceil_div(job.n, TILE_WIDTH),
                 TILE_WIDTH / 8 * min_size(job.m, TILE_HEIGHT) * job.k);
}

void quantized_linear(DType real, void *out, const void *x, size_t count, const Quantized *w) {
    run((QuantizedProduct){.real = real,
                           .out = out,
                           .a = x,
                           .w = w,
                           .transposed = true,
                           .m = count,
                           .n = w->rows,
                           .k = w->columns});
}

void quantized_matmul(DType real, void *out, const void *g, size_t count, const Quantized *w) {
    run((QuantizedProduct){.real = real,
                           .out = out,
                           .a = g,
                           .w = w,
                           .transposed = false,
                           .m = count,
                           .n = w->columns,
                           .k = w->rows});
}
