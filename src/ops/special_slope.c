/* special_slope.c: the slopes of the error function, the gamma function and their relatives. */
#include <math.h>

#include "base/error.h"
#include "ops/slope.h"

Array *erf_slope(const OpCall *call, Array *g, UNUSED size_t operand) {
    Array *bell = tensor_unary(MAP_EXP, neg(square(a_of(call))));
    return scale(g, tensor_mul(rule_number(call, M_2_SQRTPI), bell));
}

Array *erfc_slope(const OpCall *call, Array *g, size_t operand) {
    return erf_slope(call, neg(g), operand);
}

Array *ndtr_slope(const OpCall *call, Array *g, UNUSED size_t operand) {
    Array *bell = tensor_unary(MAP_EXP, tensor_mul(rule_number(call, -0.5), square(a_of(call))));
    return scale(g, tensor_div(bell, rule_number(call, ROOT_OF_TWO_PI)));
}

Array *ndtri_slope(const OpCall *call, Array *g, UNUSED size_t operand) {
    Array *exponent = tensor_mul(rule_number(call, 0.5), square(rule_result(call)));
    return scale(g, tensor_mul(rule_number(call, ROOT_OF_TWO_PI), tensor_unary(MAP_EXP, exponent)));
}

Array *log_ndtr_slope(const OpCall *call, Array *g, UNUSED size_t operand) {
    return scale(g, tensor_unary(MAP_INVERSE_MILLS, a_of(call)));
}

/* To the left of -MILLS_TAIL, this many levels of Laplace's continued fraction are enough. */
enum { MILLS_TAIL = 5, MILLS_LEVELS = 30 };

/* The slope of inverse_mills at -s is c1 (c2 - c1) - 1, where ck = k / (s + c(k + 1)). */
static Array *far_mills_slope(const OpCall *call, Array *s) {
    Array *second = rule_number(call, 0);
    for (int k = MILLS_LEVELS; k >= 2; k--)
        second = tensor_div(rule_number(call, k), tensor_add(s, second));
    Array *first = tensor_div(one(call), tensor_add(s, second));
    return tensor_sub(tensor_mul(first, tensor_sub(second, first)), one(call));
}

/* The slope is -y (x + y), but far to the left that sum cancels. */
Array *inverse_mills_slope(const OpCall *call, Array *g, UNUSED size_t operand) {
    Array *x = a_of(call), *zero = rule_number(call, 0), *edge = rule_number(call, MILLS_TAIL);
    Array *is_far = tensor_binary(MAP_GREATER, neg(x), edge);
    Array *far = far_mills_slope(call, tensor_where(is_far, neg(x), edge));
    Array *y = tensor_where(is_far, zero, rule_result(call));
    return scale(g, tensor_where(is_far, far, neg(scale(y, tensor_add(x, y)))));
}

Array *lgamma_slope(const OpCall *call, Array *g, UNUSED size_t operand) {
    return scale(g, tensor_binary(MAP_POLYGAMMA, a_of(call), rule_number(call, 0)));
}

Array *polygamma_slope(const OpCall *call, Array *g, UNUSED size_t operand) {
    return scale(g, tensor_binary(MAP_POLYGAMMA, a_of(call), tensor_add(b_of(call), one(call))));
}

Array *digamma_slope(const OpCall *call, Array *g, UNUSED size_t operand) {
    return scale(g, tensor_binary(MAP_POLYGAMMA, a_of(call), one(call)));
}

/* The operands before the last are the parameters a and b. */
static void refuse_parameters(const char *function, const OpCall *call, size_t operand) {
    if (operand + 1 < call->count)
        fail(
            "%s has a derivative in x only, but one reaches %s; stop_grad(...) makes it a constant",
            function, operand == 0 ? "a" : "b");
}

Array *gammainc_slope(const OpCall *call, Array *g, size_t operand) {
    refuse_parameters("gammainc", call, operand);
    return scale(g, tensor_binary(MAP_GAMMA_DENSITY, a_of(call), b_of(call)));
}

Array *betainc_slope(const OpCall *call, Array *g, size_t operand) {
    refuse_parameters("betainc", call, operand);
    Array *x = rule_operand(call, 2);
    return scale(g, tensor_ternary(MAP_BETA_DENSITY, a_of(call), b_of(call), x));
}

/* The power x^(a - 1) in a density adds (a - 1) / x times the density to its slope. That is also a
 * multiple of the density at a - 1, a form which holds at x = 0 and where the density underflows.
 * This is the mask of where to take it: where a - 1 is positive, and exact in any dtype. */
static Array *can_lower(const OpCall *call, Array *a) {
    return tensor_mul(tensor_binary(MAP_GREATER, a, one(call)),
                      tensor_binary(MAP_LESS, a, rule_number(call, 0x1p24)));
}

/* That addition. Where a was lowered, so was the density, and `multiple` goes with it. */
static Array *power_part(const OpCall *call, Array *a, Array *x, Array *density, Array *multiple) {
    Array *reciprocal = tensor_div(one(call), x);
    Array *rate = scale(tensor_sub(a, one(call)), reciprocal);
    return tensor_binary(MAP_SCALE_BOTH, density, tensor_where(can_lower(call, a), multiple, rate));
}

Array *gamma_density_slope(const OpCall *call, Array *g, size_t operand) {
    refuse_parameters("gammainc", call, operand);
    Array *a = a_of(call), *x = b_of(call);
    Array *lowered = tensor_binary(MAP_GAMMA_DENSITY, tensor_sub(a, can_lower(call, a)), x);
    Array *density = rule_result(call);
    return scale(g, tensor_sub(power_part(call, a, x, lowered, one(call)), density));
}

Array *beta_density_slope(const OpCall *call, Array *g, size_t operand) {
    refuse_parameters("betainc", call, operand);
    Array *a = a_of(call), *b = b_of(call), *x = rule_operand(call, 2);
    Array *lower_a = tensor_sub(a, can_lower(call, a)),
          *lower_b = tensor_sub(b, can_lower(call, b));
    Array *rise = power_part(call, a, x, tensor_ternary(MAP_BETA_DENSITY, lower_a, b, x),
                             tensor_add(lower_a, b));
    Array *y = tensor_sub(one(call), x);
    Array *fall = power_part(call, b, y, tensor_ternary(MAP_BETA_DENSITY, a, lower_b, x),
                             tensor_add(a, lower_b));
    return scale(g, tensor_sub(rise, fall));
}
