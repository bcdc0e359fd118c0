/* draw.h: fills arrays with random draws, on all cores.
 *
 * Element i is the draw at from.position + i, so it does not matter how the work is cut. */
#ifndef TWILL_CPU_DRAW_H
#define TWILL_CPU_DRAW_H

#include "kernel/draw.h"
#include "tensor/array.h"

/* The whole numbers from low up to high, which is greater and excluded. */
typedef struct {
    int64_t low, high;
} IntegerRange;

/* Uniform or normal draws, each made in f64 and rounded once. A uniform one that would round to 1
 * becomes the greatest value below it. */
void draw_reals(Array *out, DrawKind kind, RandomState from);

/* That value. */
double greatest_uniform(DType dtype);

/* Stores f64 draws in the same way, from a buffer that it may change. */
void store_draws(void *out, DType dtype, DrawKind kind, double *draws, size_t count);

/* Whether the dtype holds every number of the range exactly. */
bool dtype_holds_range(DType dtype, IntegerRange range);

/* The dtype of `out` holds the range. */
void draw_integers(Array *out, IntegerRange range, RandomState from);

/* Fills an i32 vector with the numbers from 0 up to its length, in a random order. */
void draw_permutation(Array *out, RandomState from);

/* What one of the functions above draws. */
typedef struct {
    DrawKind kind;
    IntegerRange range; /* for DRAW_WORD. If it is empty, the draw is a permutation. */
} Distribution;

/* Fills `out` with a run of draws for each of `streams` streams of each i64 seed, in that order.
 * Every run starts at the position. */
void draw_streams(Array *out, Distribution distribution, const Array *seeds, size_t streams,
                  uint64_t position);

#endif
