#include "ops/slope.h"

#include <math.h>

#include "ops/elementwise.h"
#include "ops/rule.h"

/* g times a slope, but 0 wherever g is 0, even if the slope is infinite or NaN. It is an
 * operation of its own, and not a `where`, so that its slope in g survives at those zeros. */
static Array *scale(Array *g, Array *slope) {
    return tensor_binary(MAP_SCALE, g, slope);
}

static Array *neg(Array *x) {
    return tensor_unary(MAP_NEG, x);
}

static Array *square(Array *x) {
    return tensor_unary(MAP_SQUARE, x);
}

static Array *a_of(const OpCall *call) {
    return rule_operand(call, 0);
}

static Array *b_of(const OpCall *call) {
    return rule_operand(call, 1);
}

static Array *one(const OpCall *call) {
    return rule_number(call, 1);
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

Array *sin_slope(const OpCall *call, Array *g, UNUSED size_t operand) {
    return scale(g, tensor_unary(MAP_COS, a_of(call)));
}

Array *cos_slope(const OpCall *call, Array *g, UNUSED size_t operand) {
    return scale(g, neg(tensor_unary(MAP_SIN, a_of(call))));
}

Array *tan_slope(const OpCall *call, Array *g, UNUSED size_t operand) {
    return scale(g, tensor_add(one(call), square(rule_result(call))));
}

Array *tanh_slope(const OpCall *call, Array *g, UNUSED size_t operand) {
    return scale(g, tensor_sub(one(call), square(rule_result(call))));
}

Array *sigmoid_slope(const OpCall *call, Array *g, UNUSED size_t operand) {
    Array *y = rule_result(call);
    return scale(g, tensor_mul(y, tensor_sub(one(call), y)));
}

Array *erf_slope(const OpCall *call, Array *g, UNUSED size_t operand) {
    Array *bell = tensor_unary(MAP_EXP, neg(square(a_of(call))));
    return scale(g, tensor_mul(rule_number(call, M_2_SQRTPI), bell));
}

Array *lgamma_slope(const OpCall *call, Array *g, UNUSED size_t operand) {
    return scale(g, tensor_binary(MAP_POLYGAMMA, a_of(call), rule_number(call, 0)));
}

Array *polygamma_slope(const OpCall *call, Array *g, UNUSED size_t operand) {
    return scale(g, tensor_binary(MAP_POLYGAMMA, a_of(call), tensor_add(b_of(call), one(call))));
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
