/* The factor is found as U = L', whose rows lie along vectors, and is transposed at the end. */
#include "cpu/linalg/direct.h"

enum { TILE = 32 };

static size_t factor_upper(Block a) {
    if (a.rows <= PANEL)
        return factor_kernels_for(a.real)->cholesky(&a);
    size_t half = block_half(a.rows);
    Block top = block_part(a, 0, 0, half, half), bottom = block_from(a, half, half);
    Block beside = block_part(a, 0, half, half, bottom.rows);
    size_t positive = factor_upper(top);
    if (positive < half)
        return positive;
    triangle_solve((Triangle){.block = top, .is_lower = true, .is_transposed = true}, beside);
    block_multiply(&(BlockProduct){
        .a = beside, .b = beside, .c = bottom, .transposes_a = true, .upper_only = true});
    return half + factor_upper(bottom);
}

typedef struct {
    Block a;
    size_t pieces;
} Mirroring;

/* Moves every so many bands of the upper triangle to the lower, and leaves zeros. */
static void mirror_bands(void *data, size_t piece) {
    const Mirroring *job = data;
    Block a = job->a;
    for (size_t first = piece * TILE; first < a.rows; first += job->pieces * TILE) {
        size_t end = min_size(first + TILE, a.rows);
        for (size_t i = first; i < end; i++)
            for (size_t j = i + 1; j < end; j++) {
                block_set(a, j, i, block_get(a, i, j));
                block_set(a, i, j, 0);
            }
        if (end == a.rows)
            break;
        Block beside = block_part(a, first, end, TILE, a.rows - end);
        block_transpose(block_part(a, end, first, a.rows - end, TILE), beside);
        block_clear(beside);
    }
}

size_t cholesky_factor(Block a) {
    size_t positive = factor_upper(a);
    Mirroring job = {.a = a, .pieces = block_sharers(16 * a.rows * a.rows)};
    if (positive == a.rows)
        pool_run(mirror_bands, &job, job.pieces);
    return positive;
}
