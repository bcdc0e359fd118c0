/* integer.h: how the primitives compute on i64 arrays. Their operands here are not traced.
 *
 * The work is never lazy, so that an overflow is reported at the line that causes it. */
#ifndef TWILL_OPS_INTEGER_H
#define TWILL_OPS_INTEGER_H

#include "cpu/integer.h"
#include "tensor/array.h"

/* Fails unless the outcome is exact. */
void require_exact(IntegerOutcome outcome);

/* Fails if x is i64, and the dtype cannot hold one of its elements. Floats are taken to hold those
 * within ±2^53, and bool to hold all. */
void check_elements_fit(const Array *x, DType dtype);

/* The same, but a scalar that becomes a float is rounded, as an I64 is. */
static inline void check_conversion(const Array *x, DType dtype) {
    if (x->dtype == I64 && (x->shape.rank > 0 || dtype_is_integer(dtype)))
        check_elements_fit(x, dtype);
}

/* An elementwise function of integer operands that broadcast to the shape. The result is i64. */
Array *map_integers(MapKind kind, Array *const *in, Shape shape);

/* The mask of a comparison in which one side or both are i64. It is exact. */
Array *compare_integers(MapKind kind, Array *const *in, Shape shape);

#endif
