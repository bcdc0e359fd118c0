/* vmap.h: what the run and the checker both know of vmap. */
#ifndef TWILL_BUILTINS_TENSOR_VMAP_H
#define TWILL_BUILTINS_TENSOR_VMAP_H

#include "vm/builtin.h"

/* The body of vmap(f, axes)'s function, for which f and axes are the captured list. */
BuiltinFn vmap_call;

/* The messages of its failures, as temporaries. */
const char *vmap_count_refusal(size_t axis_count, size_t argument_count);
const char *vmap_axis_refusal(size_t argument, Dim axis, const char *shape);
const char *vmap_size_refusal(size_t argument, Dim size, Dim earlier_size);

#endif
