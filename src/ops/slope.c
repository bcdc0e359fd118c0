#include "ops/slope.h"

#include <math.h>

static Array *root(Array *x) {
    return tensor_unary(MAP_SQRT, x);
}

/* g where the condition holds and 0 elsewhere or, if not `holds`, the reverse. */
static Array *choose(const OpCall *call, Array *condition, bool holds, Array *g) {
    Array *zero = rule_number(call, 0);
    return holds ? tensor_where(condition, g, zero) : tensor_where(condition, zero, g);
}

Array *neg_slope(UNUSED const OpCall *call, Array *g, UNUSED size_t operand) {
    return neg(g);
}

Array *abs_slope(const OpCall *call, Array *g, UNUSED size_t operand) {
    return scale(g, tensor_unary(MAP_SIGN, a_of(call)));
}

Array *square_slope(const OpCall *call, Array *g, UNUSED size_t operand) {
    return scale(g, tensor_mul(rule_number(call, 2), a_of(call)));
}

Array *sqrt_slope(const OpCall *call, Array *g, UNUSED size_t operand) {
    return scale(g, tensor_div(rule_number(call, 0.5), rule_result(call)));
}

Array *relu_slope(const OpCall *call, Array *g, UNUSED size_t operand) {
    return tensor_binary(MAP_GATE, g, rule_result(call));
}

Array *exp_slope(const OpCall *call, Array *g, UNUSED size_t operand) {
    return scale(g, rule_result(call));
}

/* y + 1 would lose every digit far below zero. */
Array *expm1_slope(const OpCall *call, Array *g, UNUSED size_t operand) {
    return scale(g, tensor_unary(MAP_EXP, a_of(call)));
}

Array *log_slope(const OpCall *call, Array *g, UNUSED size_t operand) {
    return scale(g, tensor_div(one(call), a_of(call)));
}

Array *log1p_slope(const OpCall *call, Array *g, UNUSED size_t operand) {
    return scale(g, tensor_div(one(call), tensor_add(one(call), a_of(call))));
}

Array *log2_slope(const OpCall *call, Array *g, UNUSED size_t operand) {
    return scale(g, tensor_div(rule_number(call, M_LOG2E), a_of(call)));
}

Array *log10_slope(const OpCall *call, Array *g, UNUSED size_t operand) {
    return scale(g, tensor_div(rule_number(call, M_LOG10E), a_of(call)));
}

/* The sigmoid of the gap, with two equal infinities as a tie. It is taken at a gap of 0 or less,
 * because near 1 its own slope has no digits left. */
Array *logaddexp_slope(const OpCall *call, Array *g, size_t operand) {
    Array *own = rule_operand(call, operand), *other = rule_operand(call, 1 - operand);
    Array *zero = rule_number(call, 0);
    Array *is_infinite =
        tensor_binary(MAP_EQUAL, tensor_unary(MAP_ABS, own), rule_number(call, INFINITY));
    Array *tie = tensor_mul(is_infinite, tensor_binary(MAP_EQUAL, own, other));
    other = tensor_where(tie, zero, other);
    Array *gap = tensor_sub(tensor_where(tie, zero, own), other);
    Array *leads = tensor_binary(MAP_GREATER, gap, zero);
    Array *lesser = tensor_unary(MAP_SIGMOID, tensor_where(leads, neg(gap), gap));
    return scale(g, tensor_where(leads, tensor_sub(one(call), lesser), lesser));
}

Array *sin_slope(const OpCall *call, Array *g, UNUSED size_t operand) {
    return scale(g, tensor_unary(MAP_COS, a_of(call)));
}

Array *cos_slope(const OpCall *call, Array *g, UNUSED size_t operand) {
    return scale(g, neg(tensor_unary(MAP_SIN, a_of(call))));
}

Array *tan_slope(const OpCall *call, Array *g, UNUSED size_t operand) {
    return scale(g, tensor_add(one(call), square(rule_result(call))));
}

Array *one_less_square_slope(const OpCall *call, Array *g, UNUSED size_t operand) {
    return scale(g, tensor_mul(rule_number(call, -2), a_of(call)));
}

Array *asin_slope(const OpCall *call, Array *g, UNUSED size_t operand) {
    return scale(g, tensor_div(one(call), root(tensor_unary(MAP_ONE_LESS_SQUARE, a_of(call)))));
}

Array *acos_slope(const OpCall *call, Array *g, size_t operand) {
    return asin_slope(call, neg(g), operand);
}

/* 1 + x^2 as a quotient of two numbers that cannot overflow: (1 + r^2) / unit^2, where r is the
 * smaller in size of x and 1 / x. */
typedef struct {
    Array *sum, *unit;
} OnePlusSquare;

static OnePlusSquare one_plus_square(const OpCall *call) {
    Array *x = a_of(call), *size = tensor_unary(MAP_ABS, x);
    Array *is_large = tensor_binary(MAP_GREATER, size, one(call));
    Array *unit = tensor_div(one(call), tensor_where(is_large, size, one(call)));
    return (OnePlusSquare){.sum = tensor_add(one(call), square(tensor_where(is_large, unit, x))),
                           .unit = unit};
}

Array *atan_slope(const OpCall *call, Array *g, UNUSED size_t operand) {
    OnePlusSquare parts = one_plus_square(call);
    return scale(g, tensor_div(square(parts.unit), parts.sum));
}

Array *sinh_slope(const OpCall *call, Array *g, UNUSED size_t operand) {
    return scale(g, tensor_unary(MAP_COSH, a_of(call)));
}

Array *cosh_slope(const OpCall *call, Array *g, UNUSED size_t operand) {
    return scale(g, tensor_unary(MAP_SINH, a_of(call)));
}

Array *asinh_slope(const OpCall *call, Array *g, UNUSED size_t operand) {
    OnePlusSquare parts = one_plus_square(call);
    return scale(g, tensor_div(parts.unit, root(parts.sum)));
}

/* Two roots do not overflow where x^2 - 1 would. */
Array *acosh_slope(const OpCall *call, Array *g, UNUSED size_t operand) {
    Array *below = tensor_div(one(call), root(tensor_sub(a_of(call), one(call))));
    return scale(g, tensor_div(below, root(tensor_add(a_of(call), one(call)))));
}

Array *atanh_slope(const OpCall *call, Array *g, UNUSED size_t operand) {
    return scale(g, tensor_div(one(call), tensor_unary(MAP_ONE_LESS_SQUARE, a_of(call))));
}

Array *tanh_slope(const OpCall *call, Array *g, UNUSED size_t operand) {
    return scale(g, tensor_sub(one(call), square(rule_result(call))));
}

Array *sigmoid_slope(const OpCall *call, Array *g, UNUSED size_t operand) {
    Array *y = rule_result(call);
    return scale(g, tensor_mul(y, tensor_sub(one(call), y)));
}

Array *gate_slope(const OpCall *call, Array *g, UNUSED size_t operand) {
    return tensor_binary(MAP_GATE, g, b_of(call));
}

/* g goes to the operand that is the result, and to the bound in a tie. */
Array *clip_slope(const OpCall *call, Array *g, size_t operand) {
    Array *x = a_of(call), *low = b_of(call), *high = rule_operand(call, 2);
    if (operand == 2) {
        Array *raised = tensor_binary(MAP_MAXIMUM, x, low);
        return choose(call, tensor_binary(MAP_GREATER_EQUAL, raised, high), true, g);
    }
    Array *wins = tensor_binary(operand == 0 ? MAP_GREATER : MAP_LESS_EQUAL, x, low);
    Array *below = tensor_binary(MAP_LESS, operand == 0 ? x : low, high);
    return choose(call, tensor_mul(wins, below), true, g);
}

Array *sub_slope(UNUSED const OpCall *call, Array *g, size_t operand) {
    return operand == 0 ? g : neg(g);
}

Array *mul_slope(const OpCall *call, Array *g, size_t operand) {
    return scale(g, rule_operand(call, 1 - operand));
}

Array *fma_slope(const OpCall *call, Array *g, size_t operand) {
    return operand == 2 ? g : mul_slope(call, g, operand);
}

Array *term_slope(const OpCall *call, Array *g, size_t operand) {
    return tensor_term(g, rule_operand(call, 1 - operand));
}

/* Dividing twice by b does not overflow where b * b would. */
Array *div_slope(const OpCall *call, Array *g, size_t operand) {
    Array *b = b_of(call);
    if (operand == 0)
        return scale(g, tensor_div(one(call), b));
    Array *quotient = tensor_div(a_of(call), b);
    return scale(g, tensor_div(quotient, neg(b)));
}

/* floor(a / b) could be one more than the quotient that goes with the exact remainder. */
Array *mod_slope(const OpCall *call, Array *g, size_t operand) {
    if (operand == 0)
        return g;
    Array *a = tensor_stop_gradient(a_of(call)), *b = tensor_stop_gradient(b_of(call));
    Array *multiple = tensor_sub(a, tensor_binary(MAP_MOD, a, b));
    return scale(g, neg(tensor_unary(MAP_ROUND, tensor_div(multiple, b))));
}

/* x ^ 0 is flat even at 0, where x ^ -1 is infinite, and 0 ^ p is flat for p >= 0. */
Array *pow_slope(const OpCall *call, Array *g, size_t operand) {
    Array *x = a_of(call), *p = b_of(call);
    if (operand == 0)
        return scale(g, scale(p, tensor_binary(MAP_POW, x, tensor_sub(p, one(call)))));
    Array *zero = rule_number(call, 0);
    Array *flat =
        tensor_mul(tensor_binary(MAP_EQUAL, x, zero), tensor_binary(MAP_GREATER_EQUAL, p, zero));
    Array *log_base = tensor_unary(MAP_LOG, tensor_where(flat, one(call), x));
    return scale(g, tensor_mul(rule_result(call), log_base));
}

/* Both coordinates are first divided by the larger, so that their squares stay in range. */
Array *atan2_slope(const OpCall *call, Array *g, size_t operand) {
    Array *size =
        tensor_binary(MAP_MAXIMUM, tensor_unary(MAP_ABS, tensor_stop_gradient(a_of(call))),
                      tensor_unary(MAP_ABS, tensor_stop_gradient(b_of(call))));
    Array *y = tensor_div(a_of(call), size), *x = tensor_div(b_of(call), size);
    Array *y_squared = square(y), *squares = tensor_add(y_squared, square(x));
    Array *slope = tensor_div(operand == 0 ? x : neg(y), squares);
    return scale(g, tensor_div(slope, size));
}

Array *maximum_slope(const OpCall *call, Array *g, size_t operand) {
    return choose(call, tensor_binary(MAP_GREATER_EQUAL, a_of(call), b_of(call)), operand == 0, g);
}

Array *minimum_slope(const OpCall *call, Array *g, size_t operand) {
    return choose(call, tensor_binary(MAP_LESS_EQUAL, a_of(call), b_of(call)), operand == 0, g);
}

Array *where_slope(const OpCall *call, Array *g, size_t operand) {
    return choose(call, call->in[0], operand == 1, g);
}

Array *scale_slope(const OpCall *call, Array *g, size_t operand) {
    return operand == 0 ? scale(g, b_of(call)) : tensor_binary(MAP_SCALE_BOTH, g, a_of(call));
}

Array *scale_both_slope(const OpCall *call, Array *g, size_t operand) {
    return tensor_binary(MAP_SCALE_BOTH, g, rule_operand(call, 1 - operand));
}
