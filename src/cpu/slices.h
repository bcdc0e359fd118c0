/* slices.h: reducing many slices of one array of reals, on raw memory and all cores.
 *
 * The slices may overlap, as moving windows do. Each is reduced afresh, so its result has the bits
 * that ops/reduce.h gives for that slice alone. */
#ifndef TWILL_CPU_SLICES_H
#define TWILL_CPU_SLICES_H

#include "kernel/kernel.h"

typedef enum {
    SLICE_SUM,
    SLICE_MEAN,
    SLICE_VAR,
    SLICE_STD,
    SLICE_MAX,
    SLICE_MIN,
    SLICE_PROD,
} SliceReduction;

/* Slice i is the rows from starts[i] up to stops[i], and a row is `width` elements. */
typedef struct {
    const int32_t *starts, *stops;
    size_t count, width;
    size_t longest; /* in rows */
} Slices;

/* Writes one real for each slice. For a maximum or a minimum, none may be empty. */
void slices_reduce(SliceReduction reduction, DType real, void *out, const void *x, Slices slices);

#endif
