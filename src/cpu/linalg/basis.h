/* basis.h: the n vectors of an orthogonal matrix, while QR steps rotate them in pairs.
 *
 * A step changes every vector once, which would be bound by memory. So the vectors are cut into
 * strips that fit in a cache, rotations are saved up, and each strip takes many steps at a time.
 * The rotations are double-buffered: one thread finds the next batch while the others apply the
 * last. */
#ifndef TWILL_CPU_LINALG_BASIS_H
#define TWILL_CPU_LINALG_BASIS_H

#include <math.h>

#include "cpu/linalg/block.h"
#include "kernel/spectral.h"

typedef struct {
    Sweep *sweeps;
    Rotation *rotations; /* theirs */
    size_t sweep_count, rotation_count;
} SweepBatch;

typedef struct {
    size_t n, strip_count;
    double *strips;
    SweepBatch filling, ready;
} Basis;

size_t basis_workspace(size_t n);

/* The vectors are the columns of q. */
Basis basis_new(Block q, MatrixRoom *workspace);

/* Whether the batch that is filling can take another sweep. */
bool basis_has_room(const Basis *basis);

/* Adds a sweep to that batch, and gives the places for its rotations, which the caller fills. */
Rotation *basis_sweep(Basis *basis, Sweep sweep);

/* Makes that batch the ready one, and starts an empty one. */
void basis_swap_batches(Basis *basis);

/* Applies the ready batch to one strip. */
void basis_rotate(const Basis *basis, size_t strip);

/* For each i, row i of `rows` becomes vector order[i]. */
void basis_gather(const Basis *basis, Block rows, const size_t *order);

/* The positions of the keys in ascending order, with equal ones as they stand. */
void order_by(size_t *order, const double *keys, size_t count);

/* Whether the first element of greatest magnitude is negative. */
bool points_backward(const double *vector, size_t n);

void negate_vector(double *vector, size_t n);

/* The rotation that takes (x, y) to (*length, 0). Neither is far above 1 in magnitude. */
static inline Rotation rotation_onto_axis(double x, double y, double *length) {
    double squares = x * x + y * y, scale = 1;
    if (UNLIKELY(squares < 0x1p-900)) {
        if (x == 0 && y == 0) {
            *length = 0;
            return (Rotation){.c = 1};
        }
        scale = 0x1p-600;
        x /= scale;
        y /= scale;
        squares = x * x + y * y;
    }
    double root = sqrt(squares);
    *length = root * scale;
    return (Rotation){.c = x / root, .s = y / root};
}

#endif
