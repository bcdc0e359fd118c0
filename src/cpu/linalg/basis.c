#include "cpu/linalg/basis.h"

#include <string.h>

enum { MOST_SWEEPS = 64, WIDEST_STRIP = 32 };

size_t basis_workspace(size_t n) {
    return room_bytes(n * round_up(n, WIDEST_STRIP), sizeof(double)) +
           room_bytes(MOST_SWEEPS, sizeof(Sweep)) + room_bytes(MOST_SWEEPS * n, sizeof(Rotation));
}

static size_t strip_count(const Basis *basis) {
    return ceil_div(basis->n, spectral_kernels()->strip_width);
}

/* A row for each vector, with the elements of this strip. */
static Block strip_at(const Basis *basis, size_t strip) {
    size_t width = spectral_kernels()->strip_width, n = basis->n;
    Block whole = block_packed(basis->strips + strip * width * n, F64, n, width);
    return block_part(whole, 0, 0, n, min_size(width, n - strip * width));
}

Basis basis_new(Block q, MatrixRoom *workspace) {
    size_t n = q.rows;
    Basis basis = {.n = n};
    basis.strips = room_take(workspace, n * round_up(n, WIDEST_STRIP), sizeof(double));
    basis.sweeps = room_take(workspace, MOST_SWEEPS, sizeof(Sweep));
    basis.rotations = room_take(workspace, MOST_SWEEPS * n, sizeof(Rotation));
    for (size_t i = 0; i < strip_count(&basis); i++) {
        Block strip = strip_at(&basis, i);
        assert(WIDEST_STRIP % strip.step == 0);
        if (strip.columns < strip.step)
            memset(strip.data, 0, n * strip.step * sizeof(double));
        block_transpose(strip, block_part(q, i * strip.step, 0, strip.columns, n));
    }
    return basis;
}

static void rotate_strips(void *data, size_t begin, size_t end) {
    const Basis *basis = data;
    for (size_t strip = begin; strip < end; strip++)
        spectral_kernels()->rotate(strip_at(basis, strip).data, basis->sweeps, basis->sweep_count,
                                   basis->rotations);
}

static void apply_waiting(Basis *basis) {
    pool_for(rotate_strips, basis, strip_count(basis), 4 * basis->rotation_count);
    basis->sweep_count = basis->rotation_count = 0;
}

Rotation *basis_sweep(Basis *basis, Sweep sweep) {
    if (basis->sweep_count == MOST_SWEEPS)
        apply_waiting(basis);
    basis->sweeps[basis->sweep_count++] = sweep;
    basis->rotation_count += sweep.count;
    return basis->rotations + basis->rotation_count - sweep.count;
}

void basis_finish(Basis *basis, Block rows, const size_t *order) {
    apply_waiting(basis);
    for (size_t s = 0; s < strip_count(basis); s++) {
        Block strip = strip_at(basis, s);
        for (size_t i = 0; i < basis->n; i++)
            memcpy(block_at(rows, i, s * strip.step), block_at(strip, order[i], 0),
                   strip.columns * sizeof(double));
    }
}

/* By insertion, whose n^2 steps are nothing beside the n^3 of a decomposition. */
void order_by(size_t *order, const double *keys, size_t count) {
    for (size_t i = 0; i < count; i++) {
        size_t place = i;
        for (; place > 0 && keys[order[place - 1]] > keys[i]; place--)
            order[place] = order[place - 1];
        order[place] = i;
    }
}

/* Elements that are equal but for rounding count as equal, so that the first of them decides. */
bool points_backward(const double *vector, size_t n) {
    double lead = 0;
    for (size_t j = 0; j < n; j++)
        if (fabs(vector[j]) > fabs(lead) * (1 + 0x1p-30))
            lead = vector[j];
    return lead < 0;
}

void negate_vector(double *vector, size_t n) {
    for (size_t j = 0; j < n; j++)
        vector[j] = 0 - vector[j]; /* so that no zero becomes -0 */
}
