/* LU with partial pivoting. A large matrix is taken a block of columns at a time, with lookahead:
 * one thread factors the next block while the others update the rest. A block is factored by
 * recursion in its columns, and a panel from a transposed copy, whose columns lie along vectors. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "cpu/linalg/direct.h"
#include "kernel/kernel.h"
#include "kernel/product.h"

enum { BLOCK_COLUMNS = 6 * PANEL, TASK_COLUMNS = 48, EXCHANGED_BYTES = 32 };

typedef struct {
    Block a, extra;
    void *panel, *row; /* room for each */
    int32_t *pivots;   /* how far below each row the one is that it changes places with */
} Elimination;

size_t lu_workspace(DType real, size_t n) {
    return room_bytes(PANEL * n, dtype_size(real)) + room_bytes(n, dtype_size(real)) +
           room_bytes(n, sizeof(int32_t));
}

ALWAYS_INLINE void exchange_bytes(char *x, char *y, size_t count) {
    char spare[EXCHANGED_BYTES];
    memcpy(spare, x, count);
    memcpy(x, y, count);
    memcpy(y, spare, count);
}

static void exchange_rows(Block a, size_t i, size_t k) {
    char *x = block_at(a, i, 0), *y = block_at(a, k, 0);
    size_t bytes = a.columns * dtype_size(a.real), at = 0;
    for (; at + EXCHANGED_BYTES <= bytes; at += EXCHANGED_BYTES)
        exchange_bytes(x + at, y + at, EXCHANGED_BYTES);
    exchange_bytes(x + at, y + at, bytes - at);
}

/* Makes the exchanges of the columns that are `done` in other columns. */
static void exchange_in(const Elimination *job, Range done, Range columns) {
    Block part = block_part(job->a, 0, columns.begin, job->a.rows, columns.count);
    for (size_t i = done.begin; i < done.begin + done.count; i++)
        if (job->pivots[i] > 0)
            exchange_rows(part, i, i + (size_t)job->pivots[i]);
}

static void record_pivot(Block extra, size_t i, size_t k) {
    double displaced = block_get(extra, LU_SOURCE, i);
    block_set(extra, LU_SOURCE, i, block_get(extra, LU_SOURCE, k));
    block_set(extra, LU_SOURCE, k, displaced);
    block_set(extra, LU_SIGN, i, i == k ? 1 : -1);
}

/* Rows are exchanged only within `block`, which includes the run. */
static void factor_panel(const Elimination *job, Range run, Range block) {
    Block panel = block_part(job->a, run.begin, run.begin, job->a.rows - run.begin, run.count);
    Block columns = block_packed(job->panel, panel.real, run.count, panel.rows);
    int32_t pivots[PANEL];
    block_transpose(columns, panel);
    factor_kernels_for(panel.real)->eliminate(&columns, pivots);
    for (size_t j = 0; j < run.count; j++) {
        record_pivot(job->extra, run.begin + j, run.begin + (size_t)pivots[j]);
        job->pivots[run.begin + j] = pivots[j] - (int32_t)j;
    }
    exchange_in(job, run, block);
    block_transpose(panel, columns);
}

static void factor_small_matrix(const Elimination *job) {
    int32_t pivots[PANEL];
    factor_kernels_for(job->a.real)->eliminate_square(&job->a, pivots);
    for (size_t j = 0; j < job->a.rows; j++)
        record_pivot(job->extra, j, (size_t)pivots[j]);
}

/* Takes the terms of the columns that are `done` from later ones. */
static void update_columns(const Elimination *job, Range done, Range columns) {
    size_t end = done.begin + done.count, below = job->a.rows - end;
    Block corner = block_part(job->a, done.begin, done.begin, done.count, done.count);
    BlockProduct terms = {
        .a = block_part(job->a, end, done.begin, below, done.count),
        .b = block_part(job->a, done.begin, columns.begin, done.count, columns.count),
        .c = block_part(job->a, end, columns.begin, below, columns.count)};
    triangle_solve((Triangle){.block = corner, .is_lower = true, .has_unit_diagonal = true},
                   terms.b);
    block_multiply(&terms);
}

static void factor_columns(const Elimination *job, Range run, Range block) {
    if (run.count <= PANEL) {
        factor_panel(job, run, block);
        return;
    }
    Range left = {.begin = run.begin, .count = block_half(run.count)};
    Range right = {.begin = run.begin + left.count, .count = run.count - left.count};
    factor_columns(job, left, block);
    update_columns(job, left, right);
    factor_columns(job, right, block);
}

/* Lookahead */

typedef struct {
    const Elimination *job;
    Range done, next; /* blocks */
    size_t width;     /* of a task */
} BlockStep;

/* Task 0 updates and factors the next block. Each of the others updates some later columns, until
 * the last, which exchanges the rows of the earlier ones. */
static void run_task(void *data, size_t task) {
    const BlockStep *step = data;
    const Elimination *job = step->job;
    Range columns = step->next;
    if (task > 0) {
        size_t first = columns.begin + columns.count + (task - 1) * step->width;
        if (first >= job->a.columns) {
            exchange_in(job, step->done, (Range){.count = step->done.begin});
            return;
        }
        columns = range_from(first, step->width, job->a.columns);
    }
    exchange_in(job, step->done, columns);
    update_columns(job, step->done, columns);
    if (task == 0)
        factor_columns(job, columns, columns);
}

static void factor_blocks(const Elimination *job) {
    size_t n = job->a.rows, panel = kernels_for(job->a.real)->product->panel_width;
    BlockStep step = {
        .job = job, .done = {.count = BLOCK_COLUMNS}, .width = round_up(TASK_COLUMNS, panel)};
    factor_columns(job, step.done, step.done);
    for (size_t first = BLOCK_COLUMNS; first < n; first += BLOCK_COLUMNS) {
        step.next = range_from(first, BLOCK_COLUMNS, n);
        pool_run(run_task, &step, 2 + ceil_div(n - first - step.next.count, step.width));
        step.done = step.next;
    }
    exchange_in(job, step.done, (Range){.count = step.done.begin});
}

/* Lost pivots */

static double cancelled_terms(Block a, size_t k) {
    double total = 0;
    for (size_t j = 0; j < k; j++)
        total += fabs(block_get(a, k, j) * block_get(a, j, k));
    return total;
}

static void find_peaks(void *data, size_t begin, size_t end) {
    const Elimination *job = data;
    Block columns = block_part(job->a, 0, begin, job->a.rows, end - begin);
    factor_kernels_for(columns.real)
        ->column_peaks(element_address(job->row, columns.real, begin), &columns);
}

/* A pivot is lost if it is within the rounding error of the terms that were taken from it. Scaling
 * a row or a column scales both alike. No element of L exceeds 1, so most pivots are cleared by the
 * peak of their column alone. */
static void find_lost_pivots(Elimination *job) {
    Block a = job->a, peaks = block_packed(job->row, a.real, 1, a.columns);
    double tolerance = 4 * sqrt((double)a.rows) * (a.real == F64 ? DBL_EPSILON : FLT_EPSILON);
    block_for(find_peaks, job, a.columns, a.rows / 16);
    for (size_t k = 0; k < a.rows; k++) {
        double pivot = fabs(block_get(a, k, k));
        bool is_lost = isfinite(pivot) && pivot <= tolerance * (double)k * block_get(peaks, 0, k) &&
                       pivot <= tolerance * cancelled_terms(a, k);
        block_set(job->extra, LU_LOST, k, is_lost);
    }
}

void lu_factor(Block lu, Block a, MatrixRoom workspace) {
    size_t n = a.rows, size = dtype_size(a.real);
    Elimination job = {.a = block_part(lu, 0, 0, n, n), .extra = block_from(lu, n, 0)};
    job.panel = room_take(&workspace, PANEL * n, size);
    job.row = room_take(&workspace, n, size);
    job.pivots = room_take(&workspace, n, sizeof *job.pivots);
    block_copy(job.a, a);
    for (size_t i = 0; i < n; i++)
        block_set(job.extra, LU_SOURCE, i, (double)i);
    if (n <= PANEL)
        factor_small_matrix(&job);
    else if (n <= 2 * BLOCK_COLUMNS)
        factor_columns(&job, (Range){.count = n}, (Range){.count = n});
    else
        factor_blocks(&job);
    find_lost_pivots(&job);
}

void lu_solve(Block x, Block lu, Block b, bool transposed, MatrixRoom workspace) {
    size_t n = b.rows, bytes = b.columns * dtype_size(b.real);
    Block factors = block_part(lu, 0, 0, n, n);
    Block y = transposed ? room_block(&workspace, b.real, n, b.columns) : x;
    Triangle lower = {.block = factors, .is_lower = true, .is_transposed = transposed};
    Triangle upper = {.block = factors, .is_transposed = transposed};
    (transposed ? &upper : &lower)->has_unit_diagonal = true;
    for (size_t i = 0; i < n; i++) {
        size_t source = transposed ? i : (size_t)block_get(lu, n + LU_SOURCE, i);
        memcpy(block_at(y, i, 0), block_at(b, source, 0), bytes);
    }
    triangle_solve(lower, y);
    triangle_solve(upper, y);
    for (size_t i = 0; transposed && i < n; i++)
        memcpy(block_at(x, (size_t)block_get(lu, n + LU_SOURCE, i), 0), block_at(y, i, 0), bytes);
}
