/* map.h: running an elementwise kernel over arrays of any dtypes and shapes. */
#ifndef TWILL_MAP_H
#define TWILL_MAP_H

#include "kernel/kernel.h"
#include "tensor/op.h"

/* The kernel for `kind` on constant operands that broadcast to the form's shape. They are
 * converted to `real` on the way in, and the result to the form's dtype on the way out. */
Array *map_arrays(MapKind kind, DType real, Array *const *in, size_t count, Form form);

/* A constant's elements, each stored in another dtype. */
Array *map_convert(const Array *x, DType dtype);

#endif
