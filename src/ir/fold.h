/* fold.h: reductions: sums and extremes of untraced f32 and f64 arrays, on all cores.
 *
 * Neighbouring axes are folded as one, and the last such group first. A run is
 * cut into blocks of SUM_BLOCK, whose totals are added in order. Inside a block,
 * consecutive elements are added in lanes, and others one after another. */
#ifndef TWILL_IR_FOLD_H
#define TWILL_IR_FOLD_H

#include "kernel/kernel.h"
#include "tensor/array.h"

/* Folds each run of x to one element of a result with this shape, or gives NULL to decline. */
typedef Array *RunFolder(MapKind kind, Array *x, Runs runs, Shape result);

/* kind is MAP_ADD, or MAP_MAXIMUM or MAP_MINIMUM of axes that are not empty. The result has
 * the given shape, which is x's without those axes, with or without sizes of 1. Each group of
 * axes is first offered to `elsewhere`. */
Array *fold_axes(MapKind kind, Array *x, Axes axes, Shape result, RunFolder *elsewhere);

#endif
