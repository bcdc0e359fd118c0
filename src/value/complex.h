/* complex.h: a complex tensor as a value: one mutable handle on two real arrays.
 *
 * The arrays have one shape, and one dtype that is f32 or f64. The handle starts with a Tensor of
 * the real part, so code that wants only the shape can read value.tensor. */
#ifndef TWILL_VALUE_COMPLEX_H
#define TWILL_VALUE_COMPLEX_H

#include "ops/complex/arithmetic.h"
#include "value/value.h"

struct Complex {
    Tensor real;
    Array *imaginary;
};

/* A new handle. The parts are broadcast and converted as need be. */
Value complex_value(ComplexParts parts);

static inline bool is_complex_or_real(Value value) {
    return value.kind == KIND_COMPLEX || value_is_numeric(value);
}

/* The parts of such a value, borrowed as value_array() borrows. Fails on any other. */
ComplexParts value_parts(Value value);

/* A copy whose parts have that dtype. Fails unless it is f32 or f64. */
Value complex_stored_as(Value z, DType dtype);

#endif
