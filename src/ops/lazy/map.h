/* map.h: elementwise steps on untraced arrays of any dtypes and shapes.
 *
 * A large result is left pending. A small one is computed at once, by a single
 * kernel call if its operands allow, and otherwise by a program of one step. */
#ifndef TWILL_OPS_LAZY_MAP_H
#define TWILL_OPS_LAZY_MAP_H

#include "kernel/kernel.h"
#include "tensor/array.h"

/* The kernel for `kind` on operands that broadcast to the form's shape. They are converted to
 * `real` on the way in, and the result to the form's dtype on the way out. */
Array *map_arrays(MapKind kind, DType real, Array *const *in, size_t count, Form form);

/* The same for the commonest operands: small, stored and not traced, all f32 or all f64, each a
 * scalar or of the result's shape. For any others it gives NULL. The result has their dtype, or is
 * a mask. */
Array *map_alike(MapKind kind, Array *const *in, size_t count, bool gives_mask);

/* x's elements, each stored in another dtype. */
Array *map_convert(Array *x, DType dtype);

/* x repeated to a shape with more elements. */
Array *map_broadcast(Array *x, Shape shape);

/* array_filled(), but a result that is large enough is left for the device to fill. */
Array *map_filled(DType dtype, Shape shape, double value);

#endif
