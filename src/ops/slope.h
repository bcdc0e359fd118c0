/* slope.h: the derivatives of the elementwise operations.
 *
 * Each function multiplies g by the slope of the result in one operand, element
 * by element. g may be a cotangent or a tangent, so one rule serves both modes.
 * docs/derivatives.md lists the formulas. */
#ifndef TWILL_OPS_SLOPE_H
#define TWILL_OPS_SLOPE_H

#include "ops/op.h"

typedef Array *Slope(const OpCall *call, Array *g, size_t operand);

Slope neg_slope, abs_slope, square_slope, sqrt_slope, relu_slope;
Slope exp_slope, expm1_slope, log_slope, log1p_slope;
Slope sin_slope, cos_slope, tan_slope, tanh_slope, sigmoid_slope, erf_slope, lgamma_slope;
Slope sub_slope, mul_slope, div_slope, mod_slope, pow_slope, atan2_slope, polygamma_slope;
Slope maximum_slope, minimum_slope, where_slope, clip_slope;
Slope gate_slope, scale_slope, scale_both_slope, term_slope;

#endif
