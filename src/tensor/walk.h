/* walk.h: visiting a shape in row-major order while following offsets into other arrays.
 *
 * This is a strided iterator over up to three arrays, which are its tracks. Axes
 * that are contiguous on every track are merged, and the rest is handed out as
 * rectangular patches, so the inner loops see long rows and never an index vector. */
#ifndef TWILL_TENSOR_WALK_H
#define TWILL_TENSOR_WALK_H

#include "tensor/shape.h"

enum { TRACKS = 3 };

typedef struct {
    Dim size;
    Dim stride[TRACKS];
} WalkAxis;

typedef struct {
    int rank;
    WalkAxis axis[MAX_RANK]; /* innermost first: the columns, then the rows */
} Walk;

/* The axes are given outermost first, and none is empty. The walk has at least two. */
void walk_init(Walk *walk, const WalkAxis *axis, int rank);

typedef struct {
    size_t rows, columns;
    Dim offset[TRACKS];
} Patch;

/* The largest patch that starts at element `begin` and stays short of `end`. */
Patch walk_patch(const Walk *walk, size_t begin, size_t end);

/* Sets one track of `rank` axes to the strides of a packed array that is broadcast to them. */
void walk_broadcast(WalkAxis *axis, int rank, int track, Shape shape);

#endif
