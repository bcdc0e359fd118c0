#include "cpu/linalg/basis.h"

#include <string.h>

enum { MOST_SWEEPS = 64, WIDEST_STRIP = 32 };

size_t basis_workspace(size_t n) {
    size_t batch =
        room_bytes(MOST_SWEEPS, sizeof(Sweep)) + room_bytes(MOST_SWEEPS * n, sizeof(Rotation));
    return room_bytes(n * round_up(n, WIDEST_STRIP), sizeof(double)) + 2 * batch;
}

/* A row for each vector, with the elements of this strip. */
static Block strip_at(const Basis *basis, size_t strip) {
    size_t width = spectral_kernels()->strip_width, n = basis->n;
    Block whole = block_packed(basis->strips + strip * width * n, F64, n, width);
    return block_part(whole, 0, 0, n, min_size(width, n - strip * width));
}

static SweepBatch batch_new(MatrixRoom *workspace, size_t n) {
    SweepBatch batch = {.sweeps = room_take(workspace, MOST_SWEEPS, sizeof(Sweep))};
    batch.rotations = room_take(workspace, MOST_SWEEPS * n, sizeof(Rotation));
    return batch;
}

Basis basis_new(Block q, MatrixRoom *workspace) {
    size_t n = q.rows;
    Basis basis = {.n = n, .strip_count = ceil_div(n, spectral_kernels()->strip_width)};
    basis.strips = room_take(workspace, n * round_up(n, WIDEST_STRIP), sizeof(double));
    basis.filling = batch_new(workspace, n);
    basis.ready = batch_new(workspace, n);
    for (size_t i = 0; i < basis.strip_count; i++) {
        Block strip = strip_at(&basis, i);
        assert(WIDEST_STRIP % strip.step == 0);
        if (strip.columns < strip.step)
            memset(strip.data, 0, n * strip.step * sizeof(double));
        block_transpose(strip, block_part(q, i * strip.step, 0, strip.columns, n));
    }
    return basis;
}

bool basis_has_room(const Basis *basis) {
    return basis->filling.sweep_count < MOST_SWEEPS;
}

Rotation *basis_sweep(Basis *basis, Sweep sweep) {
    SweepBatch *batch = &basis->filling;
    batch->sweeps[batch->sweep_count++] = sweep;
    batch->rotation_count += sweep.count;
    return batch->rotations + batch->rotation_count - sweep.count;
}

void basis_swap_batches(Basis *basis) {
    SweepBatch spent = basis->ready;
    basis->ready = basis->filling;
    basis->filling = (SweepBatch){.sweeps = spent.sweeps, .rotations = spent.rotations};
}

void basis_rotate(const Basis *basis, size_t strip) {
    const SweepBatch *batch = &basis->ready;
    spectral_kernels()->rotate(strip_at(basis, strip).data, batch->sweeps, batch->sweep_count,
                               batch->rotations);
}

void basis_gather(const Basis *basis, Block rows, const size_t *order) {
    for (size_t s = 0; s < basis->strip_count; s++) {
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
    double lead = 0, bar = 0;
    for (size_t j = 0; j < n; j++)
        if (fabs(vector[j]) > bar) {
            lead = vector[j];
            bar = fabs(lead) * (1 + 0x1p-30);
        }
    return lead < 0;
}

void negate_vector(double *vector, size_t n) {
    for (size_t j = 0; j < n; j++)
        vector[j] = 0 - vector[j]; /* so that no zero becomes -0 */
}
