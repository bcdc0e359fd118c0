/* Each rule comes from differentiating the product of the factors, and parting the result by the
 * triangle that each factor can change. */
#include "ops/linalg/factors.h"

#include <math.h>

#include "cpu/linalg/direct.h"
#include "cpu/linalg/householder.h"
#include "ops/index.h"
#include "ops/join.h"
#include "ops/layout.h"
#include "ops/linalg/diagonals.h"
#include "ops/linalg/matrices.h"
#include "ops/linalg/solve.h"
#include "ops/rule.h"

/* Cholesky */

static MatrixFault cholesky_of_one(const MatrixJob *job, size_t index,
                                   UNUSED MatrixRoom workspace) {
    Block l = matrix_at(job->results[0], index);
    Asymmetry seen = block_symmetrize(l, matrix_at(job->call->in[0], index));
    if (seen.size == INFINITY)
        return MATRIX_NOT_FINITE;
    if (symmetry_fault(seen))
        return symmetry_fault(seen);
    return cholesky_factor(l) == l.rows ? MATRIX_FINE : MATRIX_NOT_POSITIVE;
}

static Array *cholesky_eval(const OpCall *call, Form form) {
    size_t n = (size_t)matrix_rows(call->in[0]);
    Array *l = array_new(form.dtype, form.shape);
    for_each_matrix(&(MatrixJob){.run = cholesky_of_one,
                                 .call = call,
                                 .results = &l,
                                 .result_count = 1,
                                 .work = n * n * n / 6,
                                 .checks = *(const int64_t *)call->attributes});
    return l;
}

/* The lower triangle, with half of the diagonal. */
static Array *lower_half(Array *x) {
    Array *halved = tensor_mul(x, number_like(x, 0.5));
    return tensor_where(diagonal_mask(x), halved, tensor_lower(x, 0));
}

static Array *cholesky_vjp(const OpCall *call, Array *g, UNUSED size_t operand) {
    Array *l = call->out, *inner = lower_half(transposed_times(l, g));
    Array *once = tensor_transposed(left_divided(l, LOWER | TRANSPOSED, inner));
    return symmetric_part(left_divided(l, LOWER | TRANSPOSED, once));
}

static Array *cholesky_jvp(const OpCall *call, Array *const *tangent) {
    Array *l = call->out;
    Array *once = tensor_transposed(left_divided(l, LOWER, symmetric_part(tangent[0])));
    return times(l, lower_half(left_divided(l, LOWER, once)));
}

const Op cholesky_op = {.name = "cholesky",
                        .attributes = "checks",
                        .shape = same_form,
                        .eval = cholesky_eval,
                        .vjp = cholesky_vjp,
                        .jvp = cholesky_jvp,
                        .reads = {OUT},
                        .takes_batches = true};

Array *tensor_cholesky(Array *a, bool checks) {
    Array *reals = as_square_matrices(a);
    int64_t attributes = checks;
    OpCall call = {.op = &cholesky_op, .in = &reals, .count = 1, WITH_ATTRIBUTES(attributes)};
    return result_like(op_apply(&call), a);
}

/* LU. The primitive takes the matrix with its rows in order, and its factors, which it gives. */

static Array *unit_lower(Array *lu) {
    return tensor_add(tensor_lower(lu, -1), identity_like(lu));
}

static Array *lu_factors_vjp(const OpCall *call, Array *g, UNUSED size_t operand) {
    Array *l = unit_lower(call->out), *u = tensor_upper(call->out, 0);
    Array *below = tensor_lower(transposed_times(l, g), -1);
    Array *inner = tensor_add(below, tensor_upper(times_transposed(g, u), 0));
    return right_divided(left_divided(l, LOWER | TRANSPOSED, inner), u, UPPER | TRANSPOSED);
}

static Array *lu_factors_jvp(const OpCall *call, Array *const *tangent) {
    Array *l = unit_lower(call->out), *u = tensor_upper(call->out, 0);
    Array *inner = right_divided(left_divided(l, LOWER, tangent[0]), u, UPPER);
    Array *of_l = times(l, tensor_lower(inner, -1));
    return tensor_add(of_l, times(tensor_upper(inner, 0), u));
}

const Op lu_factors_op = {.name = "lu_factors",
                          .shape = same_form,
                          .eval = second_operand,
                          .vjp = lu_factors_vjp,
                          .jvp = lu_factors_jvp,
                          .reads = {OUT},
                          .constant = IN_B,
                          .takes_batches = true};

void tensor_lu(Array *a, Array *results[2]) {
    Array *reals = as_square_matrices(a), *lu = lu_of(reals);
    int axis = a->shape.rank - 2;
    results[1] = tensor_cast(lu_extra_row(lu, LU_SOURCE), I32);
    Array *in[] = {tensor_take_along(reals, as_columns(results[1]), axis),
                   tensor_slice(lu, axis, 0, matrix_rows(a))};
    results[0] = result_like(op_apply(&(OpCall){.op = &lu_factors_op, .in = in, .count = 2}), a);
}

/* QR */

enum { Q, R };

static size_t qr_count(UNUSED const OpCall *call) {
    return 2;
}

static void qr_shape(const OpCall *call, Form *forms) {
    const Array *a = call->in[0];
    forms[Q] = array_form(a);
    forms[R] = batch_form(a, SHAPE(matrix_columns(a), matrix_columns(a)));
}

static MatrixFault qr_of_one(const MatrixJob *job, size_t index, MatrixRoom workspace) {
    qr_factor(matrix_at(job->results[Q], index), matrix_at(job->results[R], index),
              matrix_at(job->call->in[0], index), workspace);
    return MATRIX_FINE;
}

static void qr_eval(const OpCall *call, const Form *forms, Array **results) {
    size_t m = (size_t)matrix_rows(call->in[0]), n = (size_t)matrix_columns(call->in[0]);
    for (int i = Q; i <= R; i++)
        results[i] = array_new(forms[i].dtype, forms[i].shape);
    for_each_matrix(&(MatrixJob){.run = qr_of_one,
                                 .call = call,
                                 .results = results,
                                 .result_count = 2,
                                 .workspace = qr_workspace(forms[Q].dtype, m, n),
                                 .work = 2 * m * n * n});
}

static void qr_vjp(UNUSED const OpCall *call, Array *const *results, Array *const *g,
                   Array **shares) {
    Array *q = results[Q], *r = results[R];
    Array *of_r = g[R] ? times_transposed(r, g[R]) : NULL;
    Array *m = add_if_any(of_r, g[Q] ? tensor_unary(MAP_NEG, transposed_times(g[Q], q)) : NULL);
    Array *below = tensor_transposed(tensor_lower(m, -1));
    Array *mirrored = tensor_add(tensor_lower(m, 0), below);
    *shares = right_divided(add_if_any(g[Q], times(q, mirrored)), r, UPPER | TRANSPOSED);
}

static void qr_jvp(UNUSED const OpCall *call, Array *const *results, Array *const *tangent,
                   Array **result_tangents) {
    Array *q = results[Q], *r = results[R];
    Array *x = right_divided(tangent[0], r, UPPER), *y = transposed_times(q, x);
    Array *above = tensor_transposed(tensor_lower(y, -1));
    Array *of_r = tensor_add(tensor_upper(y, 0), above);
    result_tangents[R] = times(of_r, r);
    result_tangents[Q] = tensor_sub(x, times(q, of_r));
}

static const SeveralResults qr_rules = {
    .count = qr_count, .shape = qr_shape, .eval = qr_eval, .vjp = qr_vjp, .jvp = qr_jvp};

const Op qr_op = {.name = "qr", .several = &qr_rules, .reads = {OUT}, .takes_batches = true};

void qr_of_tall(Array *a, Array *results[2]) {
    op_apply_several(&(OpCall){.op = &qr_op, .in = &a, .count = 1}, results);
}

/* The first columns of a wide matrix decide q. */
void tensor_qr(Array *a, Array *results[2]) {
    Array *reals = as_matrices(a);
    int last = a->shape.rank - 1;
    Dim m = matrix_rows(a), n = matrix_columns(a);
    qr_of_tall(m < n ? tensor_slice(reals, last, 0, m) : reals, results);
    if (m < n) {
        Array *rest = transposed_times(results[Q], tensor_slice(reals, last, m, n));
        results[R] = tensor_concat((Array *[]){results[R], rest}, 2, last);
    }
    for (int i = Q; i <= R; i++)
        results[i] = result_like(results[i], a);
}
