/* Scaling and squaring with the Pade approximant of degree 13 (Higham, 2005). It is a composition,
 * so its derivatives are the approximant's. */
#include "ops/linalg/exponential.h"

#include <math.h>

#include "ops/linalg/diagonals.h"
#include "ops/linalg/matrices.h"
#include "ops/linalg/solve.h"
#include "ops/mask.h"
#include "ops/rule.h"

enum { DEGREE = 13 };

/* The greatest 1-norm at which the approximant's backward error is within an f64's rounding. */
static const double GREATEST_NORM = 5.37;

/* The coefficient of x^k in the numerator, whose first is 1. */
static double coefficient(int k) {
    double c = 1;
    for (int j = 0; j < k; j++)
        c = c * (DEGREE - j) / ((2 * DEGREE - j) * (j + 1));
    return c;
}

/* The sum of coefficient(k + 2i) a^2i for i from `first` to 3, given those powers. */
static Array *even_terms(Array *const powers[4], int k, int first) {
    Array *total = NULL;
    for (int i = 3; i >= first; i--)
        total = add_if_any(total,
                           tensor_mul(powers[i], number_like(powers[i], coefficient(k + 2 * i))));
    return total;
}

/* The sum of coefficient(k + 2i) a^2i for i from 0 to 6. */
static Array *even_polynomial(Array *const powers[4], int k) {
    Array *high = times(powers[3], even_terms(powers, k + 6, 1));
    return tensor_add(high, even_terms(powers, k, 0));
}

static Array *pade_approximant(Array *a) {
    Array *powers[4] = {identity_like(a), times(a, a)};
    powers[2] = times(powers[1], powers[1]);
    powers[3] = times(powers[2], powers[1]);
    Array *odd = times(a, even_polynomial(powers, 1)), *even = even_polynomial(powers, 0);
    Array *denominator = tensor_sub(even, odd);
    return tensor_solve(denominator, tensor_add(even, odd), false);
}

/* How many times each matrix must be halved, as a matrix of 1 by 1. None if it is not finite. */
static Array *halvings_for(Array *a) {
    Array *magnitudes = tensor_unary(MAP_ABS, tensor_stop_gradient(a));
    Array *sums = tensor_sum(magnitudes, keeping_axis(a->shape.rank - 2));
    Array *norm = tensor_max(sums, keeping_axis(a->shape.rank - 1));
    Array *excess = tensor_unary(MAP_LOG2, tensor_div(norm, number_like(a, GREATEST_NORM)));
    Array *halvings = tensor_unary(MAP_RELU, tensor_unary(MAP_CEIL, excess));
    Array *is_finite = tensor_binary(MAP_LESS, norm, number_like(a, INFINITY));
    return tensor_where(is_finite, halvings, number_like(a, 0));
}

Array *tensor_matrix_exp(Array *a) {
    Array *reals = as_square_matrices(a);
    if (a->count == 0 || array_is_hollow(a))
        return result_like(reals, a);
    Array *halvings = halvings_for(reals), *zero = number_like(reals, 0);
    Array *scale = tensor_binary(MAP_POW, number_like(reals, 0.5), halvings);
    Mark mark = temporaries_mark();
    Array *x = pade_approximant(tensor_mul(reals, scale));
    for (int done = 0;; done++) {
        Array *is_due = tensor_binary(MAP_GREATER, halvings, number_like(reals, done));
        if (!holds_for_any_member(is_due))
            return result_like(x, a);
        Array *due = tensor_where(is_due, x, zero); /* the others' squares might overflow */
        x = temporaries_keep(mark, tensor_where(is_due, times(due, due), x));
    }
}
