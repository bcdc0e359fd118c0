/* gemm.c: partitions a batch of products among the threads. The paths, and what picks them:
 *
 *   tiny    fewer than TINY_PRODUCT multiplications in a matrix: a scalar loop
 *   serial  little work, and a depth of at most SUM_BLOCK: gemm_part() on this thread
 *   pieces  all else: cut by batch, by block of the depth (split-K), by rows and by columns */
#include "cpu/gemm.h"

#include <string.h>

#include "base/object.h"
#include "base/pool.h"
#include "cpu/gemm_part.h"
#include "kernel/kernel.h"

enum {
    TINY_PRODUCT = 48,    /* multiplications, below which setting up vectors costs more */
    SLICE_WORK = 1 << 24, /* the least work in a slice of a thread's share */
    SLICE_ROWS = 512,     /* the fewest rows in a slice, since each packs B again */
    COLUMN_UNIT = 16,     /* so that two threads seldom write to one cache line */
};

/* How many ways C is cut, by rows and by columns. */
typedef struct {
    size_t down, across;
} ThreadGrid;

/* A batch of products. Block 0 of the depth goes to C, and each later block to totals of its own.
 * Each matrix is cut into equal shares for the threads. A large share is cut again into slices, so
 * that a thread that is ahead can steal work. */
typedef struct {
    GemmPart whole;
    size_t batch;
    void *totals;
    size_t blocks, batch_cuts;
    ThreadGrid shares, slices;
    size_t slice_width;
    const Epilogue *epilogue; /* or NULL */
} GemmJob;

static size_t work_of(const GemmJob *job) {
    const MatrixC *c = &job->whole.c;
    return job->batch * product_work(job->whole.real, c->rows, c->columns, c->depth);
}

/* The grid with the most pieces and, of those, the least memory traffic. Each band of rows packs B
 * again. Each band of columns reads A again, and leaves C in the wrong cores' caches for the next
 * operation, which is cut by rows. */
static ThreadGrid cheapest_grid(const MatrixC *c, size_t pieces) {
    size_t depth = min_size(c->depth, SUM_BLOCK), least = SIZE_MAX;
    size_t row_band = 2 * depth * c->columns, column_band = c->rows * (depth + c->columns / 2);
    size_t most_down = ceil_div(c->rows, DOT_ROWS), most_across = ceil_div(c->columns, COLUMN_UNIT);
    ThreadGrid best = {.down = min_size(pieces, most_down), .across = 1};
    for (size_t across = 1; across <= min_size(pieces, most_across); across++) {
        ThreadGrid grid = {.down = min_size(pieces / across, most_down), .across = across};
        size_t count = grid.down * across, cost = grid.down * row_band + across * column_band;
        if (count > best.down * best.across || (count == best.down * best.across && cost < least)) {
            best = grid;
            least = cost;
        }
    }
    return best;
}

static void slice_shares(GemmJob *job) {
    GemmPart share = job->whole;
    MatrixC *c = &share.c;
    c->rows = ceil_div(c->rows, job->shares.down);
    c->columns = round_up(ceil_div(c->columns, job->shares.across), COLUMN_UNIT);
    c->depth = min_size(c->depth, SUM_BLOCK);
    size_t most = max_size(product_work(share.real, c->rows, c->columns, c->depth) / SLICE_WORK, 1);

    size_t width = gemm_part_width(&share);
    job->slice_width = width * ceil_div(ceil_div(c->columns, width), most);
    job->slices.across = ceil_div(c->columns, job->slice_width);
    job->slices.down = max_size(min_size(c->rows / SLICE_ROWS, most / job->slices.across), 1);
}

static void cut_job(GemmJob *job) {
    size_t threads = worthwhile_pieces(work_of(job), pool_threads());
    size_t whole_blocks = max_size(job->whole.c.depth / SUM_BLOCK, 1);
    job->batch_cuts = min_size(job->batch, worthwhile_pieces(work_of(job), 8 * threads));
    job->shares =
        cheapest_grid(&job->whole.c, cuts_to_balance(job->batch_cuts * whole_blocks, threads));
    assert(job->shares.down > 0 && job->shares.across > 0);
    slice_shares(job);
}

static void skip_matrices(Matrix *x, size_t count) {
    if (x->batch_step)
        x->data = element_address(x->data, x->dtype, count * x->batch_step);
}

/* Runs the part on `count` consecutive matrices of the batch, whose results are out_step apart. */
static void run_batch(GemmPart *part, size_t count, size_t out_step) {
    gemm_part(part);
    while (--count > 0) {
        skip_matrices(&part->a.matrix, 1);
        skip_matrices(&part->b.matrix, 1);
        part->c.data = element_address(part->c.data, part->real, out_step);
        gemm_part(part);
    }
}

static Range range_within(Range outer, Range inner) {
    return (Range){.begin = outer.begin + inner.begin, .count = inner.count};
}

static void run_piece(void *data, size_t piece) {
    const GemmJob *job = data;
    size_t m = job->whole.c.rows, n = job->whole.c.columns, k = job->whole.c.depth;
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

    GemmPart part = job->whole;
    size_t matrix = batch.begin + (block ? (block - 1) * job->batch : 0);
    void *out = element_address(block ? job->totals : part.c.data, part.real,
                                (matrix * m + rows.begin) * n + columns.begin);
    part.c = (MatrixC){.data = out,
                       .row_step = n,
                       .rows = rows.count,
                       .columns = columns.count,
                       .depth = depth.count};
    part.a.row = rows.begin;
    part.a.column = part.b.row = depth.begin;
    part.b.column = columns.begin;
    skip_matrices(&part.a.matrix, batch.begin);
    skip_matrices(&part.b.matrix, batch.begin);
    run_batch(&part, batch.count, m * n);
    if (job->epilogue)
        job->epilogue->run(job->epilogue->data, rows, columns);
}

static NO_INLINE void run_in_pieces(GemmJob *job) {
    const GemmPart *whole = &job->whole;
    size_t length = job->batch * whole->c.rows * whole->c.columns;
    Mark mark = temporaries_mark();
    job->blocks = ceil_div(whole->c.depth, SUM_BLOCK);
    if (job->blocks > 1)
        job->totals = scratch(job->blocks - 1, length * dtype_size(whole->real));
    cut_job(job);
    size_t cuts = job->shares.down * job->shares.across * job->slices.down * job->slices.across;
    pool_run(run_piece, job, job->batch_cuts * job->blocks * cuts);
    add_totals(whole->real, whole->c.data, job->totals, job->blocks - 1, length);
    temporaries_cut(mark);
}

static bool is_serial(DType real, ProductSize size) {
    return size.k <= SUM_BLOCK &&
           size.batch * product_work(real, size.m, size.n, size.k) < 2 * SHARED_WORK;
}

/* Only pieces run the epilogue. */
static void run(DType real, void *out, const Matrix *a, const Matrix *b, ProductSize size,
                const Epilogue *epilogue) {
    GemmJob job;
    job.batch = size.batch;
    job.totals = NULL;
    job.epilogue = epilogue;
    job.whole.real = real;
    job.whole.pairing = NULL;
    job.whole.product = kernels_for(real)->product;
    job.whole.c = (MatrixC){
        .data = out, .row_step = size.n, .rows = size.m, .columns = size.n, .depth = size.k};
    job.whole.a = (Submatrix){.matrix = *a};
    job.whole.b = (Submatrix){.matrix = *b};
    if (is_serial(real, size))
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
    return (Matrix){.data = x.data,
                    .dtype = x.dtype,
                    .row_step = x.column_step,
                    .column_step = x.row_step,
                    .batch_step = x.batch_step};
}

/* Lanes run along the rows of C, so a single column is computed as its transpose. */
static bool transpose_column(Matrix *a, Matrix *b, ProductSize *size) {
    if (size->n != 1 || size->m == 1)
        return false;
    Matrix row = transpose(*b);
    *b = transpose(*a);
    *a = row;
    *size = (ProductSize){.batch = size->batch, .m = 1, .n = size->m, .k = size->k};
    return true;
}

void gemm(DType real, void *out, Matrix a, Matrix b, ProductSize size) {
    size_t length = size.batch * size.m * size.n;
    if (length == 0)
        return;
    if (size.k == 0) {
        memset(out, 0, length * dtype_size(real));
        return;
    }
    /* Matrices of A that are consecutive in memory and share one B are one tall matrix. */
    if (b.batch_step == 0 && a.batch_step == size.m * a.row_step) {
        size.m *= size.batch;
        size.batch = 1;
    }
    size_t terms = size.m * size.n * size.k;
    if (terms < TINY_PRODUCT && a.dtype == real && b.dtype == real) {
        pool_for(multiply_tiny, &(TinyProducts){.out = out, .a = a, .b = b, .size = size},
                 size.batch, 2 * terms);
        return;
    }
    transpose_column(&a, &b, &size);
    run(real, out, &a, &b, size, NULL);
}

bool gemm_takes_epilogue(DType real, ProductSize size) {
    return size.batch == 1 && size.n > 1 && size.k <= SUM_BLOCK && !is_serial(real, size);
}

void gemm_then(DType real, void *out, Matrix a, Matrix b, ProductSize size, Epilogue epilogue) {
    assert(gemm_takes_epilogue(real, size));
    run(real, out, &a, &b, size, &epilogue);
}

bool gemm_plan_small(DType real, Matrix a, Matrix b, ProductSize size, SmallProduct *plan) {
    if (size.batch != 1 || size.m * size.n * size.k < TINY_PRODUCT || !is_serial(real, size))
        return false;
    plan->is_transposed = transpose_column(&a, &b, &size);
    plan->kernels = kernels_for(real)->product;
    plan->c = (MatrixC){.row_step = size.n, .rows = size.m, .columns = size.n, .depth = size.k};
    plan->a = (MatrixA){.row_step = a.row_step, .depth_step = a.column_step};
    plan->b = (PackedB){.depth_step = b.row_step, .panel_step = plan->kernels->panel_width};
    return gemm_part_is_one_call(&(GemmPart){
        .real = real, .product = plan->kernels, .c = plan->c, .a.matrix = a, .b.matrix = b});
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
    Totals job = {.real = real, .out = out, .totals = totals, .count = count, .length = length};
    if (count > 0)
        pool_for(add_range, &job, length, count);
}
