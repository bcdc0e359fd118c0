/* stripes.c: the threaded drivers of the integer product.
 *
 * The product quantises all of x, and then cuts the result into blocks of rows of x by stripes. A
 * stripe stays in L1 while the block's rows cross it, and the block stays in L2. */
#include "cpu/stripes.h"

#include <string.h>

#include "base/memory.h"
#include "base/object.h"
#include "base/pool.h"
#include "cpu/range.h"
#include "kernel/int8.h"
#include "kernel/kernel.h"
#include "kernel/product.h"

enum {
    BLOCK_BYTES = 128 << 10, /* of quantised activations */
    BLOCK_UNIT = 8,          /* rows that the tiles of every instruction set cover */
    CHUNK = 8 * INT8_GROUP,  /* the columns of a stripe that are widened at once */
};

static size_t groups_of(Stripes w) {
    return ceil_div(w.columns, INT8_GROUP);
}

static size_t stripe_count(Stripes w) {
    return ceil_div(w.rows, STRIPE_ROWS);
}

static WeightCell *cell_at(Stripes w, size_t stripe, size_t group) {
    return (WeightCell *)(w.cells + (stripe * groups_of(w) + group) * cell_bytes(w.bits));
}

size_t stripes_bytes(Stripes w) {
    return memory_bytes(stripe_count(w), groups_of(w) * cell_bytes(w.bits));
}

double stripes_scale(Stripes w, size_t row, size_t group) {
    return element_get(cell_at(w, row / STRIPE_ROWS, group)->scales, BF16, row % STRIPE_ROWS);
}

int stripes_code(Stripes w, size_t row, size_t column) {
    const WeightCell *cell = cell_at(w, row / STRIPE_ROWS, column / INT8_GROUP);
    size_t quad = column % INT8_GROUP / QUAD, stored = GROUP_QUADS * (size_t)w.bits / 8;
    int byte = cell->quads[quad % stored][row % STRIPE_ROWS][column % QUAD];
    if (w.bits == 8)
        return (byte & 0x7f) - (byte & 0x80);
    return (quad < stored ? byte & 0xf : byte >> 4) - NIBBLE_BIAS;
}

bool stripes_are_valid(Stripes w) {
    size_t cells = w.bits == 8 ? stripe_count(w) * groups_of(w) : 0;
    for (size_t i = 0; i < cells; i++)
        if (memchr(cell_at(w, 0, i)->quads, 0x80, STRIPE_ROWS * INT8_GROUP))
            return false;
    return true;
}

/* Quantising the weights. */

typedef struct {
    Stripes w;
    const void *matrix;
    DType dtype;
} EncodeJob;

static void encode_chunk(const EncodeJob *job, size_t stripe, Range columns) {
    const Kernels *kernels = kernels_for(F32);
    Range rows = range_from(stripe * STRIPE_ROWS, STRIPE_ROWS, job->w.rows);
    _Alignas(CACHE_LINE) float by_row[STRIPE_ROWS][CHUNK], by_column[CHUNK][STRIPE_ROWS];
    for (size_t i = 0; i < rows.count; i++) {
        size_t first = (rows.begin + i) * job->w.columns + columns.begin;
        kernels->load(by_row[i], element_address(job->matrix, job->dtype, first), job->dtype,
                      columns.count);
    }
    if (rows.count < STRIPE_ROWS || columns.count % INT8_GROUP != 0)
        memset(by_column, 0, sizeof by_column);
    kernels->product->transpose(by_column, STRIPE_ROWS, by_row, CHUNK, rows.count, columns.count);
    for (size_t k = 0; k < columns.count; k += INT8_GROUP)
        int8_kernels()->encode_weights(cell_at(job->w, stripe, (columns.begin + k) / INT8_GROUP),
                                       job->w.bits, by_column[k]);
}

static void encode_stripes(void *data, size_t begin, size_t end) {
    const EncodeJob *job = data;
    for (size_t stripe = begin; stripe < end; stripe++)
        for (size_t k = 0; k < job->w.columns; k += CHUNK)
            encode_chunk(job, stripe, range_from(k, CHUNK, job->w.columns));
}

void stripes_encode(Stripes w, const void *matrix, DType dtype) {
    if (w.columns > 0)
        pool_for(encode_stripes, &(EncodeJob){.w = w, .matrix = matrix, .dtype = dtype},
                 stripe_count(w), STRIPE_ROWS * w.columns);
}

/* The product. */

typedef struct {
    const Int8Kernels *kernels;
    float *out;
    const float *x;
    ActivationGroup *codes;
    Stripes w;
    size_t count, block_rows;
} Int8Job;

static void encode_rows(void *data, size_t begin, size_t end) {
    const Int8Job *job = data;
    for (size_t i = begin; i < end; i++)
        job->kernels->encode_activations(job->codes + i * groups_of(job->w),
                                         job->x + i * job->w.columns, job->w.columns);
}

static void multiply_stripes(void *data, size_t begin, size_t end) {
    const Int8Job *job = data;
    Stripes w = job->w;
    for (size_t item = begin; item < end; item++) {
        size_t block = item, stripe = take_digit(&block, stripe_count(w));
        Range down = range_from(block * job->block_rows, job->block_rows, job->count);
        Range across = range_from(stripe * STRIPE_ROWS, STRIPE_ROWS, w.rows);
        job->kernels->multiply(&(StripeProduct){
            .out = job->out + down.begin * w.rows + across.begin,
            .out_step = w.rows,
            .x = job->codes + down.begin * groups_of(w),
            .cells = cell_at(w, stripe, 0),
            .bits = w.bits,
            .count = down.count,
            .rows = across.count,
            .groups = groups_of(w),
        });
    }
}

void stripes_linear(float *out, const float *x, size_t count, Stripes w) {
    if (count == 0 || w.rows == 0)
        return;
    if (w.columns == 0) {
        memset(out, 0, count * w.rows * sizeof *out);
        return;
    }
    Mark mark = temporaries_mark();
    size_t row_bytes = groups_of(w) * sizeof(ActivationGroup);
    Int8Job job = {
        .kernels = int8_kernels(),
        .out = out,
        .x = x,
        .codes = scratch(count, row_bytes),
        .w = w,
        .count = count,
        .block_rows = even_length(count, max_size(BLOCK_BYTES / row_bytes, 1), BLOCK_UNIT),
    };
    pool_for(encode_rows, &job, count, 2 * w.columns);
    pool_for(multiply_stripes, &job, ceil_div(count, job.block_rows) * stripe_count(w),
             (job.block_rows + 1) * w.columns);
    temporaries_cut(mark);
}
