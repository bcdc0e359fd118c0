#include "cpu/gemm.h"

#include <string.h>

#include "base/object.h"
#include "base/pool.h"
#include "cpu/gemm_part.h"
#include "kernel/kernel.h"

enum {
    TINY_PRODUCT = 48,    /* multiplications, below which setting up vectors costs more */
    SLICE_WORK = 1 << 24, /* the least that repays cutting a thread's share again */
    SLICE_ROWS = 512,     /* enough to repay packing b again */
    COLUMN_UNIT = 16,     /* so that two threads seldom write to one cache line */
};

/* Cuts of a matrix. */
typedef struct {
    size_t down, across;
} Grid;

/* A batch of products. Block 0 of the depth goes to the result, and each later block to totals of
 * its own. Each matrix is cut into equal shares for the threads, and a large share into slices,
 * which a thread that is ahead can take from one that is behind. */
typedef struct {
    Part whole;
    size_t batch;
    void *totals;
    size_t blocks, batch_cuts;
    Grid shares, slices;
    size_t slice_width;
} Job;

static size_t work_of(const Job *job) {
    const Chains *out = &job->whole.out;
    return job->batch * product_work(job->whole.real, out->rows, out->columns, out->depth);
}

/* Each band of rows packs b again. Each band of columns reads a again, and leaves the result
 * in other cores' caches than those where the next operation, cut by rows, will want it. */
static Grid cheapest_grid(const Chains *out, size_t pieces) {
    size_t depth = min_size(out->depth, SUM_BLOCK), least = SIZE_MAX;
    size_t row_band = 2 * depth * out->columns,
           column_band = out->rows * (depth + out->columns / 2);
    size_t most_down = ceil_div(out->rows, DOT_ROWS),
           most_across = ceil_div(out->columns, COLUMN_UNIT);
    Grid best = {min_size(pieces, most_down), 1};
    for (size_t across = 1; across <= min_size(pieces, most_across); across++) {
        Grid grid = {min_size(pieces / across, most_down), across};
        size_t count = grid.down * across, cost = grid.down * row_band + across * column_band;
        if (count > best.down * best.across || (count == best.down * best.across && cost < least)) {
            best = grid;
            least = cost;
        }
    }
    return best;
}

static void slice_shares(Job *job) {
    Part share = job->whole;
    Chains *out = &share.out;
    out->rows = ceil_div(out->rows, job->shares.down);
    out->columns = round_up(ceil_div(out->columns, job->shares.across), COLUMN_UNIT);
    out->depth = min_size(out->depth, SUM_BLOCK);
    size_t most =
        max_size(product_work(share.real, out->rows, out->columns, out->depth) / SLICE_WORK, 1);

    size_t width = gemm_part_width(&share);
    job->slice_width = width * ceil_div(ceil_div(out->columns, width), most);
    job->slices.across = ceil_div(out->columns, job->slice_width);
    job->slices.down = max_size(min_size(out->rows / SLICE_ROWS, most / job->slices.across), 1);
}

static void cut_job(Job *job) {
    size_t threads = worthwhile_pieces(work_of(job), pool_threads());
    size_t whole_blocks = max_size(job->whole.out.depth / SUM_BLOCK, 1);
    job->batch_cuts = min_size(job->batch, worthwhile_pieces(work_of(job), 8 * threads));
    job->shares =
        cheapest_grid(&job->whole.out, cuts_to_balance(job->batch_cuts * whole_blocks, threads));
    slice_shares(job);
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

static Range range_within(Range outer, Range inner) {
    return (Range){outer.begin + inner.begin, inner.count};
}

static void run_piece(void *data, size_t piece) {
    const Job *job = data;
    size_t m = job->whole.out.rows, n = job->whole.out.columns, k = job->whole.out.depth;
    size_t slice_column = take_digit(&piece, job->slices.across) * job->slice_width;
    size_t slice_down = take_digit(&piece, job->slices.down);
    Range columns =
        even_cut(take_digit(&piece, job->shares.across), job->shares.across, n, COLUMN_UNIT);
    Range rows = even_cut(take_digit(&piece, job->shares.down), job->shares.down, m, 1);
    if (slice_column >= columns.count)
        return;
    columns = range_within(columns, range_from(slice_column, job->slice_width, columns.count));
    rows = range_within(rows, even_cut(slice_down, job->slices.down, rows.count, TILE_ROWS));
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
    size_t cuts = job->shares.down * job->shares.across * job->slices.down * job->slices.across;
    pool_run(run_piece, job, job->batch_cuts * job->blocks * cuts);
    add_totals(whole->real, whole->out.data, job->totals, job->blocks - 1, length);
    temporaries_cut(mark);
}

static void run(DType real, void *out, const Matrix *a, const Matrix *b, ProductSize size) {
    Job job;
    job.batch = size.batch;
    job.totals = NULL;
    job.whole.real = real;
    job.whole.product = kernels_for(real)->product;
    job.whole.out = (Chains){out, size.n, size.m, size.n, size.k, false};
    job.whole.a = (Operand){.matrix = *a};
    job.whole.b = (Operand){.matrix = *b};
    if (size.k <= SUM_BLOCK && work_of(&job) < 2 * SHARED_WORK)
        run_batch(&job.whole, size.batch, size.m * size.n);
    else
        run_in_pieces(&job);
}

typedef struct {
    void *out;
    Matrix a, b;
    ProductSize size;
} TinyProducts;

static void multiply_tiny(void *data, size_t begin, size_t end) {
    TinyProducts job = *(const TinyProducts *)data;
    DType real = job.a.dtype;
    skip_matrices(&job.a, begin);
    skip_matrices(&job.b, begin);
    job.size.batch = end - begin;
    kernels_for(real)->product->multiply_tiny(
        element_address(job.out, real, begin * job.size.m * job.size.n), &job.a, &job.b, job.size);
}

static Matrix transpose(Matrix x) {
    return (Matrix){x.data, x.dtype, x.column_step, x.row_step, x.batch_step};
}

void gemm(DType real, void *out, Matrix a, Matrix b, ProductSize size) {
    size_t length = size.batch * size.m * size.n;
    if (length == 0)
        return;
    if (size.k == 0) {
        memset(out, 0, length * dtype_size(real));
        return;
    }
    /* Matrices that follow each other in memory and meet the same b are one tall matrix. */
    if (b.batch_step == 0 && a.batch_step == size.m * a.row_step) {
        size.m *= size.batch;
        size.batch = 1;
    }
    size_t terms = size.m * size.n * size.k;
    if (terms < TINY_PRODUCT && a.dtype == real && b.dtype == real) {
        pool_for(multiply_tiny, &(TinyProducts){out, a, b, size}, size.batch, 2 * terms);
        return;
    }
    /* Lanes run along the rows of the result, so a column is computed as a row. */
    if (size.n == 1 && size.m > 1) {
        Matrix row = transpose(b);
        b = transpose(a);
        a = row;
        size = (ProductSize){size.batch, 1, size.m, size.k};
    }
    run(real, out, &a, &b, size);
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
        product->add_rows(out, 0, 1, total, 0, 1, end - begin);
    }
}

void add_totals(DType real, void *out, const void *totals, size_t count, size_t length) {
    if (count > 0)
        pool_for(add_range, &(Totals){real, out, totals, count, length}, length, count);
}
