/* Values come from an SVD of constants. Derivatives come from Golub and Pereyra's formula for the
 * pseudo-inverse, which unlike the SVD's own holds where singular values repeat. */
#include "ops/linalg/least_squares.h"

#include <math.h>

#include "ops/index.h"
#include "ops/layout.h"
#include "ops/linalg/matrices.h"
#include "ops/linalg/spectral.h"
#include "ops/mask.h"
#include "ops/rule.h"

/* The primitive takes a, which is not wide, and its pseudo-inverse p, which it gives. */

static Form inverse_shape(const OpCall *call) {
    return array_form(call->in[1]);
}

/* -p t p + p p' t' (I - a p) + (I - p a) t' p' p, with no product that is as tall as a both ways.
 */
static Array *inverse_change(Array *a, Array *p, Array *t) {
    Array *pt = times(p, t), *along = times(pt, p);
    Array *seen = times(transposed_times(t, a), p);
    Array *residual = tensor_sub(tensor_transposed(t), seen);
    Array *by_residual = times(times_transposed(p, p), residual);
    Array *turned = transposed_times(pt, p);
    Array *by_null_space = tensor_sub(turned, times(times(p, a), turned));
    return tensor_add(tensor_sub(by_residual, along), by_null_space);
}

static Array *inverse_jvp(const OpCall *call, Array *const *tangent) {
    return inverse_change(call->in[0], call->out, tangent[0]);
}

/* The map from t to the transposed change is its own transpose. */
static Array *inverse_vjp(const OpCall *call, Array *g, UNUSED size_t operand) {
    return tensor_transposed(inverse_change(call->in[0], call->out, tensor_transposed(g)));
}

const Op pseudo_inverse_op = {.name = "pseudo_inverse",
                              .shape = inverse_shape,
                              .eval = second_operand,
                              .vjp = inverse_vjp,
                              .jvp = inverse_jvp,
                              .reads = {IN_A | OUT},
                              .constant = IN_B,
                              .takes_batches = true};

static Array *as_inverse_of(Array *a, Array *p) {
    if (matrix_rows(a) < matrix_columns(a)) {
        Array *tall = tensor_transposed(a);
        return tensor_transposed(as_inverse_of(tall, tensor_transposed(p)));
    }
    return op_apply(&(OpCall){.op = &pseudo_inverse_op, .in = (Array *[]){a, p}, .count = 2});
}

/* The pseudo-inverse in two constant factors: it is right' left'. */
typedef struct {
    Array *left, *right;
    Array *is_deficient; /* for each matrix, as one of 1 by 1 */
} InverseFactors;

static InverseFactors factors_of(Array *a, double rtol, bool checks) {
    Array *svd[SVD_RESULTS];
    tensor_svd(a, checks, svd);
    Array *s = as_columns(svd[SVD_S]);
    int rows = s->shape.rank - 2;
    if (rtol < 0)
        rtol = fmax((double)matrix_rows(a), (double)matrix_columns(a)) * epsilon_of(a);
    Array *greatest = tensor_slice(s, rows, 0, matrix_rows(s) > 0);
    Array *is_zero = tensor_binary(MAP_LESS_EQUAL, s, tensor_mul(greatest, number_like(s, rtol)));
    Array *right = tensor_where(is_zero, number_like(s, 0), tensor_div(svd[SVD_VT], s));
    return (InverseFactors){.left = svd[SVD_U],
                            .right = right,
                            .is_deficient = tensor_any(is_zero, keeping_axis(rows))};
}

static Array *multiplied_out(InverseFactors factors) {
    return tensor_product(factors.right, true, factors.left, true);
}

Array *tensor_pseudo_inverse(Array *a, double rtol, bool checks) {
    Array *reals = as_matrices(a);
    Array *p = multiplied_out(factors_of(tensor_stop_gradient(reals), rtol, checks));
    return result_like(as_inverse_of(reals, p), a);
}

/* Least squares */

/* A power of two near the size of each column, as a row. One that is only rounding error beside
 * the greatest is given the size of that, and so stays negligible. */
static Array *column_scales(Array *a) {
    Array *sizes = tensor_max(tensor_unary(MAP_ABS, a), keeping_axis(a->shape.rank - 2));
    Array *greatest = tensor_max(sizes, keeping_axis(a->shape.rank - 1));
    Array *noise = tensor_mul(greatest, number_like(a, epsilon_of(a)));
    sizes = tensor_where(tensor_binary(MAP_GREATER, sizes, noise), sizes, greatest);
    Array *exponents = tensor_unary(MAP_FLOOR, tensor_unary(MAP_LOG2, sizes));
    return tensor_where(sizes, tensor_binary(MAP_POW, number_like(a, 2), exponents),
                        number_like(a, 1));
}

/* Independent columns give one solution whatever their units, so the rank is judged with their
 * sizes made alike. Only if they are dependent does the shortest solution need them as they are. */
static InverseFactors balanced_factors(Array *a, double rtol, bool checks) {
    if (matrix_rows(a) < matrix_columns(a) || a->count == 0 || rtol >= 0 || array_is_hollow(a))
        return factors_of(a, rtol, checks);
    Array *scales = column_scales(a);
    InverseFactors factors = factors_of(tensor_div(a, scales), rtol, checks);
    factors.right = tensor_div(factors.right, scales);
    if (holds_for_any_member(factors.is_deficient)) {
        InverseFactors plain = factors_of(a, rtol, checks);
        factors.left = tensor_where(factors.is_deficient, plain.left, factors.left);
        factors.right = tensor_where(factors.is_deficient, plain.right, factors.right);
    }
    return factors;
}

/* Applying the factors in turn is backward stable, and multiplying by their product is not. So that
 * product only adds a term of 0 that has the derivatives in a. */
Array *tensor_least_squares(Array *a, Array *b, double rtol, bool checks) {
    DType dtype = dtype_fractional(dtype_promote(a->dtype, b->dtype));
    a = as_matrices(tensor_cast(a, dtype_real(dtype)));
    Shape batch;
    Array *columns = right_sides(a, b, &batch);
    InverseFactors factors = balanced_factors(tensor_stop_gradient(a), rtol, checks);
    Array *x = transposed_times(factors.right, transposed_times(factors.left, columns));
    if (array_is_differentiated(a)) {
        Array *p = multiplied_out(factors);
        x = tensor_add(x, times(tensor_sub(as_inverse_of(a, p), p), columns));
    }
    return tensor_cast(b->shape.rank == 1 ? tensor_squeeze(x, x->shape.rank - 1) : x, dtype);
}
