/* slope.h: the derivatives of the elementwise operations.
 *
 * Each function multiplies g by the slope of the result in one operand, element
 * by element. g may be a cotangent or a tangent, so one rule serves both modes.
 * docs/derivatives.md lists the formulas. Those of the special functions are in special_slope.c. */
#ifndef TWILL_OPS_SLOPE_H
#define TWILL_OPS_SLOPE_H

#include "ops/elementwise.h"
#include "ops/rule.h"

typedef Array *Slope(const OpCall *call, Array *g, size_t operand);

/* A function that is flat has no definition. */
#define PRIMITIVE(NAME, name, ...) Slope name##_slope;
#define FUNCTION PRIMITIVE
#include "kernel/elementwise.inc"

Slope fma_slope, term_slope;

#define ROOT_OF_TWO_PI 2.5066282746310007

/* The words that the slopes are written in */

/* g times a slope, but 0 wherever g is 0, even if the slope is infinite or NaN. It is an
 * operation of its own, and not a `where`, so that its slope in g survives at those zeros. */
static inline Array *scale(Array *g, Array *slope) {
    return tensor_binary(MAP_SCALE, g, slope);
}

static inline Array *neg(Array *x) {
    return tensor_unary(MAP_NEG, x);
}

static inline Array *square(Array *x) {
    return tensor_unary(MAP_SQUARE, x);
}

static inline Array *a_of(const OpCall *call) {
    return rule_operand(call, 0);
}

static inline Array *b_of(const OpCall *call) {
    return rule_operand(call, 1);
}

static inline Array *one(const OpCall *call) {
    return rule_number(call, 1);
}

#endif
