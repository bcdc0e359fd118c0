#include "tensor/gemm.h"

#include <string.h>

#include "base/object.h"
#include "base/pool.h"
#include "kernel/kernel.h"
#include "tensor/gemm_part.h"

enum {
    SPLIT_WORK = 1 << 25, /* the least that repays cutting a thread's share again */
    PIECES_PER_THREAD = 4,
};

/* A batch of products, cut four ways. Block 0 of the depth goes to the result, and each later
 * block to totals of its own. */
typedef struct {
    Part whole;
    size_t batch;
    void *totals;
    size_t blocks;
    size_t batch_cuts, row_cuts, column_cuts;
    size_t column_unit;
} Job;

static size_t work_of(const Job *job) {
    const Chains *out = &job->whole.out;
    return job->batch * product_work(job->whole.real, out->rows, out->columns, out->depth);
}

/* Each band of rows packs b again. Each band of columns reads a again, and leaves the result
 * in other cores' caches than those where the next operation, cut by rows, will want it. */
static void cut_matrices(Job *job, size_t pieces) {
    const Chains *out = &job->whole.out;
    size_t depth = min_size(out->depth, SUM_BLOCK), least = SIZE_MAX;
    size_t row_band = 2 * depth * out->columns,
           column_band = out->rows * (depth + out->columns / 2);
    job->row_cuts = job->column_cuts = 1;
    for (size_t across = 1; across <= pieces; across++) {
        size_t down = pieces / across, cost = down * row_band + across * column_band;
        if (down * across == pieces && cost < least) {
            least = cost;
            job->row_cuts = min_size(down, ceil_div(out->rows, TILE_ROWS));
            job->column_cuts = min_size(across, ceil_div(out->columns, job->column_unit));
        }
    }
}

static void cut_job(Job *job) {
    size_t work = work_of(job), threads = pool_threads();
    size_t rounds = max_size(min_size(work / SPLIT_WORK / threads, PIECES_PER_THREAD), 1);
    size_t pieces = worthwhile_pieces(work, threads * rounds);
    size_t whole_blocks = max_size(job->whole.out.depth / SUM_BLOCK, 1);
    job->column_unit = max_size(job->whole.product->panel_width, 16);
    job->batch_cuts = min_size(job->batch, pieces);
    cut_matrices(job, ceil_div(pieces, job->batch_cuts * whole_blocks));
}

static void skip_matrices(Matrix *x, size_t count) {
    if (x->batch_step)
        x->data = element_address(x->data, x->dtype, count * x->batch_step);
}

/* Does the part for `count` matrices in turn, whose results are out_step apart. */
static void run_batch(Part *part, size_t count, size_t out_step) {
    gemm_part(part);
    while (--count > 0) {
        skip_matrices(&part->a.matrix, 1);
        skip_matrices(&part->b.matrix, 1);
        part->out.data = element_address(part->out.data, part->real, out_step);
        gemm_part(part);
    }
}

static size_t take_digit(size_t *number, size_t base) {
    size_t digit = *number % base;
    *number /= base;
    return digit;
}

static void run_piece(void *data, size_t piece) {
    const Job *job = data;
    size_t m = job->whole.out.rows, n = job->whole.out.columns, k = job->whole.out.depth;
    Range columns =
        even_cut(take_digit(&piece, job->column_cuts), job->column_cuts, n, job->column_unit);
    Range rows = even_cut(take_digit(&piece, job->row_cuts), job->row_cuts, m, 1);
    size_t block = take_digit(&piece, job->blocks);
    Range depth = range_from(block * SUM_BLOCK, SUM_BLOCK, k);
    Range batch = even_cut(piece, job->batch_cuts, job->batch, 1);

    Part part = job->whole;
    size_t matrix = batch.begin + (block ? (block - 1) * job->batch : 0);
    void *out = element_address(block ? job->totals : part.out.data, part.real,
                                (matrix * m + rows.begin) * n + columns.begin);
    part.out = (Chains){out, n, rows.count, columns.count, depth.count, false};
    part.a.row = rows.begin;
    part.a.column = part.b.row = depth.begin;
    part.b.column = columns.begin;
    skip_matrices(&part.a.matrix, batch.begin);
    skip_matrices(&part.b.matrix, batch.begin);
    run_batch(&part, batch.count, m * n);
}

static NO_INLINE void run_in_pieces(Job *job) {
    const Part *whole = &job->whole;
    size_t length = job->batch * whole->out.rows * whole->out.columns;
    Mark mark = temporaries_mark();
    job->blocks = ceil_div(whole->out.depth, SUM_BLOCK);
    if (job->blocks > 1)
        job->totals = scratch(job->blocks - 1, length * dtype_size(whole->real));
    cut_job(job);
    pool_run(run_piece, job, job->batch_cuts * job->blocks * job->row_cuts * job->column_cuts);
    add_totals(whole->real, whole->out.data, job->totals, job->blocks - 1, length);
    temporaries_cut(mark);
}

ALWAYS_INLINE void run(DType real, void *out, const Matrix *a, const Matrix *b, const Rows *codes,
                       ProductSize size) {
    size_t length = size.batch * size.m * size.n;
    if (length == 0)
        return;
    if (size.k == 0) {
        memset(out, 0, length * dtype_size(real));
        return;
    }
    Job job;
    job.batch = size.batch;
    job.totals = NULL;
    job.whole.real = real;
    job.whole.product = kernels_for(real)->product;
    job.whole.out = (Chains){out, size.n, size.m, size.n, size.k, false};
    job.whole.a = (Operand){.matrix = *a};
    job.whole.b = (Operand){.matrix = *b, .codes = codes};
    if (size.k <= SUM_BLOCK && work_of(&job) < 2 * SHARED_WORK)
        run_batch(&job.whole, size.batch, size.m * size.n);
    else
        run_in_pieces(&job);
}

static Matrix transpose(Matrix x) {
    return (Matrix){x.data, x.dtype, x.column_step, x.row_step, x.batch_step};
}

void gemm(DType real, void *out, Matrix a, Matrix b, ProductSize size) {
    /* Matrices that follow each other in memory and meet the same b are one tall matrix. */
    if (b.batch_step == 0 && a.batch_step == size.m * a.row_step) {
        size.m *= size.batch;
        size.batch = 1;
    }
    /* Lanes run along the rows of the result, so a column is computed as a row. */
    if (size.n == 1 && size.m > 1) {
        Matrix row = transpose(b);
        b = transpose(a);
        a = row;
        size = (ProductSize){size.batch, 1, size.m, size.k};
    }
    run(real, out, &a, &b, NULL, size);
}

void gemm_codes(DType real, void *out, Matrix a, const Rows *rows, bool transposed,
                ProductSize size) {
    Matrix b = {.dtype = I8, .row_step = transposed, .column_step = !transposed};
    run(real, out, &a, &b, rows, size);
}

typedef struct {
    DType real;
    void *out;
    const void *totals;
    size_t count, length;
} Totals;

static void add_range(void *data, size_t begin, size_t end) {
    const Totals *job = data;
    const ProductKernels *product = kernels_for(job->real)->product;
    void *out = element_address(job->out, job->real, begin);
    for (size_t i = 0; i < job->count; i++) {
        const void *total = element_address(job->totals, job->real, i * job->length + begin);
        product->add_rows(out, 0, 1, total, 1, end - begin);
    }
}

void add_totals(DType real, void *out, const void *totals, size_t count, size_t length) {
    if (count > 0)
        pool_for(add_range, &(Totals){real, out, totals, count, length}, length, count);
}
