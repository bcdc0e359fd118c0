/* arithmetic.h: complex tensors, as pairs of real ones.
 *
 * Everything here is composed of real operations, so transforms and fusion need know nothing of it.
 * Operands broadcast. Branch cuts are NumPy's: along the negative real axis, by the sign of the
 * imaginary part. */
#ifndef TWILL_OPS_COMPLEX_ARITHMETIC_H
#define TWILL_OPS_COMPLEX_ARITHMETIC_H

#include "ops/op.h"

typedef struct {
    Array *re;
    Array *im; /* NULL for a real operand */
} ComplexParts;

/* The parts with one shape, and one dtype that is f32 or f64. */
ComplexParts complex_completed(ComplexParts z);

ComplexParts complex_negated(ComplexParts z);
ComplexParts complex_conjugate(ComplexParts z);
ComplexParts complex_add(ComplexParts a, ComplexParts b);
ComplexParts complex_sub(ComplexParts a, ComplexParts b);
ComplexParts complex_mul(ComplexParts a, ComplexParts b);
ComplexParts complex_div(ComplexParts a, ComplexParts b);
ComplexParts complex_matmul(ComplexParts a, ComplexParts b);
ComplexParts complex_pow(ComplexParts z, ComplexParts p);

ComplexParts complex_exp(ComplexParts z);
ComplexParts complex_log(ComplexParts z);
ComplexParts complex_sqrt(ComplexParts z);

Array *complex_abs(ComplexParts z);
Array *complex_angle(ComplexParts z);

#endif
