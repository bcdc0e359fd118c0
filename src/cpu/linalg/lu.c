/* LU with partial pivoting, recursive in the columns. A panel is factored from a transposed copy,
 * in which its columns lie along vectors, and whole rows are exchanged as soon as it is done. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "cpu/linalg/direct.h"

typedef struct {
    Block a, extra;
    void *panel, *row; /* room for each */
} Elimination;

size_t lu_workspace(DType real, size_t n) {
    return room_bytes(PANEL * n, dtype_size(real)) + room_bytes(n, dtype_size(real));
}

static void exchange_rows(const Elimination *job, size_t i, size_t k) {
    size_t bytes = job->a.columns * dtype_size(job->a.real);
    memcpy(job->row, block_at(job->a, i, 0), bytes);
    memcpy(block_at(job->a, i, 0), block_at(job->a, k, 0), bytes);
    memcpy(block_at(job->a, k, 0), job->row, bytes);
}

static void record_pivot(Block extra, size_t i, size_t k) {
    double displaced = block_get(extra, LU_SOURCE, i);
    block_set(extra, LU_SOURCE, i, block_get(extra, LU_SOURCE, k));
    block_set(extra, LU_SOURCE, k, displaced);
    block_set(extra, LU_SIGN, i, i == k ? 1 : -1);
}

static void factor_panel(const Elimination *job, size_t first, size_t count) {
    Block panel = block_part(job->a, first, first, job->a.rows - first, count);
    Block columns = block_packed(job->panel, panel.real, count, panel.rows);
    int32_t pivots[PANEL];
    block_transpose(columns, panel);
    factor_kernels_for(panel.real)->eliminate(&columns, pivots);
    for (size_t j = 0; j < count; j++) {
        record_pivot(job->extra, first + j, first + (size_t)pivots[j]);
        if ((size_t)pivots[j] != j)
            exchange_rows(job, first + j, first + (size_t)pivots[j]);
    }
    block_transpose(panel, columns);
}

static void factor_small_matrix(const Elimination *job) {
    int32_t pivots[PANEL];
    factor_kernels_for(job->a.real)->eliminate_square(&job->a, pivots);
    for (size_t j = 0; j < job->a.rows; j++)
        record_pivot(job->extra, j, (size_t)pivots[j]);
}

static void factor_columns(const Elimination *job, size_t first, size_t count) {
    if (count <= PANEL) {
        factor_panel(job, first, count);
        return;
    }
    size_t half = block_half(count), middle = first + half, below = job->a.rows - middle;
    BlockProduct terms = {.a = block_part(job->a, middle, first, below, half),
                          .b = block_part(job->a, first, middle, half, count - half),
                          .c = block_part(job->a, middle, middle, below, count - half)};
    factor_columns(job, first, half);
    triangle_solve((Triangle){.block = block_part(job->a, first, first, half, half),
                              .is_lower = true,
                              .has_unit_diagonal = true},
                   terms.b);
    block_multiply(&terms);
    factor_columns(job, middle, count - half);
}

static double cancelled_terms(Block a, size_t k) {
    double total = 0;
    for (size_t j = 0; j < k; j++)
        total += fabs(block_get(a, k, j) * block_get(a, j, k));
    return total;
}

/* A pivot is lost if it is within the rounding error of the terms that were taken from it. Scaling
 * a row or a column scales both alike. No element of L exceeds 1, so most pivots are cleared by the
 * peak of their column alone. */
static void find_lost_pivots(const Elimination *job) {
    Block a = job->a, peaks = block_packed(job->row, a.real, 1, a.columns);
    double tolerance = 4 * sqrt((double)a.rows) * (a.real == F64 ? DBL_EPSILON : FLT_EPSILON);
    factor_kernels_for(a.real)->column_peaks(peaks.data, &a);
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
    block_copy(job.a, a);
    for (size_t i = 0; i < n; i++)
        block_set(job.extra, LU_SOURCE, i, (double)i);
    if (n <= PANEL)
        factor_small_matrix(&job);
    else
        factor_columns(&job, 0, n);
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
