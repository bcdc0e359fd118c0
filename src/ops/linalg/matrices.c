#include "ops/linalg/matrices.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "base/error.h"
#include "ops/layout.h"

void require_matrices(const Array *x) {
    if (x->shape.rank < 2)
        fail("expected a matrix or a batch of them, found the shape %s", shape_text(x->shape));
}

Array *as_matrices(Array *x) {
    require_matrices(x);
    return tensor_cast(x, dtype_real(dtype_fractional(x->dtype)));
}

Array *as_square_matrices(Array *x) {
    if (x->shape.rank >= 2 && matrix_rows(x) != matrix_columns(x))
        fail("expected a square matrix or a batch of them, found the shape %s",
             shape_text(x->shape));
    return as_matrices(x);
}

Array *right_sides(const Array *a, Array *b, Shape *batch) {
    Array *columns = b->shape.rank == 1 ? as_columns(b) : b;
    if (b->shape.rank == 0 || matrix_rows(columns) != matrix_rows(a))
        fail("the shapes %s and %s make no system: b must be a vector or have matrices, with the "
             "%" PRId64 " rows of A",
             shape_text(a->shape), shape_text(b->shape), matrix_rows(a));
    if (!shape_broadcast(matrix_batch(a), matrix_batch(columns), batch))
        fail("the shapes %s and %s make no system: their leading axes do not broadcast",
             shape_text(a->shape), shape_text(b->shape));
    return tensor_cast(columns, a->dtype);
}

double epsilon_of(const Array *x) {
    return x->dtype == F64 ? DBL_EPSILON : FLT_EPSILON;
}

Array *as_rows(Array *vectors) {
    return tensor_unsqueeze(vectors, vectors->shape.rank - 1);
}

Array *as_columns(Array *vectors) {
    return tensor_unsqueeze(vectors, vectors->shape.rank);
}

Array *symmetric_part(Array *x) {
    return tensor_mul(tensor_add(x, tensor_transposed(x)), number_like(x, 0.5));
}

/* The tolerance admits rounding in bf16, and the steps of finite differences. */
MatrixFault symmetry_fault(Asymmetry seen) {
    return seen.gap > seen.size / 64 ? MATRIX_NOT_SYMMETRIC : MATRIX_FINE;
}

/* Running a kernel */

typedef struct {
    const MatrixJob *job;
    size_t count, pieces;
    char *workspaces;
    uint8_t *faults;
} MatrixPieces;

static void run_matrices(void *data, size_t piece) {
    const MatrixPieces *all = data;
    MatrixRoom workspace = {.next = all->workspaces + piece * all->job->workspace};
    Range own = even_cut(piece, all->pieces, all->count, 1);
    for (size_t i = own.begin; i < own.begin + own.count; i++)
        all->faults[i] = all->job->run(all->job, i, workspace);
}

static _Noreturn void fail_matrix(MatrixFault fault, size_t index, size_t count) {
    static const char *const faults[] = {
        [MATRIX_NOT_FINITE] = "must be finite, but holds NaN or an infinity",
        [MATRIX_NOT_SYMMETRIC] = "is not symmetric",
        [MATRIX_NOT_POSITIVE] = "is not positive definite",
        [MATRIX_SINGULAR] = "is singular, to working precision",
    };
    fail("%s %s; with check = false the result is NaN",
         count == 1 ? "the matrix" : scratch_text("matrix %zu of the batch", index), faults[fault]);
}

static void fill_with_nan(const MatrixJob *job, size_t index, size_t count) {
    for (size_t r = 0; r < job->result_count; r++) {
        Array *result = job->results[r];
        size_t each = result->count / count;
        void *own = element_address(array_write(result), result->dtype, index * each);
        block_fill(block_packed(own, result->dtype, 1, each), NAN);
    }
}

void for_each_matrix(const MatrixJob *job) {
    enum { OVERHEAD = 4096, LARGE_WORK = 1 << 24 }; /* in multiply-adds */
    const Array *a = job->call->in[0];
    if (a->count == 0)
        return;
    MatrixPieces all = {.job = job, .count = shape_count(matrix_batch(a))};
    size_t sharers = block_sharers(all.count * (job->work + OVERHEAD));
    all.pieces =
        job->work >= LARGE_WORK && all.count < 2 * sharers ? 1 : min_size(sharers, all.count);
    all.faults = scratch(all.count, 1);
    char *room = scratch(all.pieces, job->workspace + CACHE_LINE);
    all.workspaces = room + -(uintptr_t)room % CACHE_LINE;
    pool_run(run_matrices, &all, all.pieces);
    for (size_t i = 0; i < all.count; i++) {
        if (all.faults[i] != MATRIX_FINE && job->checks)
            fail_matrix(all.faults[i], i, all.count);
        if (all.faults[i] != MATRIX_FINE)
            fill_with_nan(job, i, all.count);
    }
}
