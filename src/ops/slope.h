/* slope.h: the derivatives of the elementwise operations.
 *
 * Each function multiplies g by the slope of the result in one operand, element
 * by element. g may be a cotangent or a tangent, so one rule serves both modes.
 * docs/derivatives.md lists the formulas. */
#ifndef TWILL_OPS_SLOPE_H
#define TWILL_OPS_SLOPE_H

#include "ops/op.h"

typedef Array *Slope(const OpCall *call, Array *g, size_t operand);

/* A function that is flat has no definition. */
#define PRIMITIVE(NAME, name, ...) Slope name##_slope;
#define FUNCTION PRIMITIVE
#include "kernel/elementwise.inc"

Slope fma_slope, term_slope;

#endif
