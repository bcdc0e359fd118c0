/* A vector's derivative divides by the gaps between its value and the others. Where a gap is only
 * rounding error, the vector is arbitrary and has no derivative, so the factor is NaN. It meets
 * its cotangent or tangent as a slope does, and so spoils only what depends on that vector. */
#include "ops/linalg/spectral.h"

#include <math.h>

#include "cpu/linalg/householder.h"
#include "cpu/linalg/spectral.h"
#include "ops/layout.h"
#include "ops/linalg/diagonals.h"
#include "ops/linalg/matrices.h"
#include "ops/reduce.h"
#include "ops/rule.h"

/* Runs a job on a copy of the call's operand in f64, and converts its results to their forms. */
static void run_in_f64(const OpCall *call, MatrixJob job, const Form *forms, Array **results) {
    Array *wide = array_fetch(tensor_cast(call->in[0], F64));
    for (size_t i = 0; i < job.result_count; i++)
        results[i] = array_new(F64, forms[i].shape);
    job.call = &(OpCall){.in = &wide, .count = 1};
    job.results = results;
    job.checks = *(const int64_t *)call->attributes;
    for_each_matrix(&job);
    for (size_t i = 0; i < job.result_count; i++)
        results[i] = tensor_cast(results[i], forms[i].dtype);
}

static double *vector_at(const Array *vectors, size_t index) {
    return (double *)vectors->stored + index * (size_t)matrix_columns(vectors);
}

static void spectral_apply(const Op *op, Array *a, int64_t checks, Array **results) {
    op_apply_several(&(OpCall){.op = op, .in = &a, .count = 1, WITH_ATTRIBUTES(checks)}, results);
}

/* 1 / x, or NaN where x is rounding error beside the values of its matrix. */
static Array *reciprocals(Array *x, Array *values) {
    Array *magnitudes = as_rows(tensor_unary(MAP_ABS, tensor_stop_gradient(values)));
    Array *peak = tensor_max(magnitudes, keeping_axis(magnitudes->shape.rank - 1));
    Array *noise = tensor_mul(peak, number_like(x, 8 * epsilon_of(x)));
    Array *is_sound = tensor_binary(MAP_GREATER, tensor_unary(MAP_ABS, x), noise);
    Array *inverse = tensor_div(number_like(x, 1), tensor_where(is_sound, x, number_like(x, 1)));
    return tensor_where(is_sound, inverse, number_like(x, NAN));
}

/* x[i, j] / (values[j] - values[i]), or over their sum; and 0 on the diagonal. */
static Array *over_pairs(Array *x, MapKind combine, Array *values) {
    Array *row = as_rows(values), *pairs = tensor_binary(combine, row, as_columns(values));
    Array *factors = tensor_where(diagonal_mask(x), number_like(x, 0), reciprocals(pairs, values));
    return tensor_binary(MAP_SCALE, x, factors);
}

/* Eigenvalues */

enum { VALUES, VECTORS };

static size_t eigh_count(UNUSED const OpCall *call) {
    return 2;
}

static void eigh_shape(const OpCall *call, Form *forms) {
    forms[VALUES] = batch_form(call->in[0], SHAPE(matrix_rows(call->in[0])));
    forms[VECTORS] = array_form(call->in[0]);
}

static MatrixFault eigh_of_one(const MatrixJob *job, size_t index, MatrixRoom workspace) {
    Asymmetry seen;
    bool is_finite =
        eigh_factor(vector_at(job->results[VALUES], index), matrix_at(job->results[VECTORS], index),
                    matrix_at(job->call->in[0], index), &seen, workspace);
    return is_finite ? symmetry_fault(seen) : MATRIX_NOT_FINITE;
}

static void eigh_eval(const OpCall *call, const Form *forms, Array **results) {
    size_t n = (size_t)matrix_rows(call->in[0]);
    MatrixJob job = {.run = eigh_of_one,
                     .result_count = 2,
                     .workspace = eigh_workspace(n),
                     .work = n * n * (8 * n + 512)};
    run_in_f64(call, job, forms, results);
}

static void eigh_vjp(UNUSED const OpCall *call, Array *const *results, Array *const *g,
                     Array **shares) {
    Array *v = results[VECTORS];
    if (v->count == 0)
        return;
    Array *left = g[VALUES] ? tensor_mul(v, as_rows(g[VALUES])) : NULL;
    if (g[VECTORS]) {
        Array *turns = over_pairs(transposed_times(v, g[VECTORS]), MAP_SUB, results[VALUES]);
        left = add_if_any(left, times(v, turns));
    }
    *shares = symmetric_part(times_transposed(left, v));
}

static void eigh_jvp(UNUSED const OpCall *call, Array *const *results, Array *const *tangent,
                     Array **result_tangents) {
    Array *v = results[VECTORS];
    if (v->count == 0)
        return;
    Array *inner = transposed_times(v, times(symmetric_part(tangent[0]), v));
    result_tangents[VALUES] = tensor_diagonal(inner, 0);
    result_tangents[VECTORS] = times(v, over_pairs(inner, MAP_SUB, results[VALUES]));
}

static const SeveralResults eigh_rules = {
    .count = eigh_count, .shape = eigh_shape, .eval = eigh_eval, .vjp = eigh_vjp, .jvp = eigh_jvp};

const Op eigh_op = {.name = "eigh",
                    .attributes = "checks",
                    .several = &eigh_rules,
                    .reads = {OUT},
                    .takes_batches = true};

void tensor_eigh(Array *a, bool checks, Array *results[2]) {
    spectral_apply(&eigh_op, as_square_matrices(a), checks, results);
    for (int i = VALUES; i <= VECTORS; i++)
        results[i] = result_like(results[i], a);
}

/* Singular values. The primitive takes at least as many rows as columns. */

static size_t svd_count(UNUSED const OpCall *call) {
    return SVD_RESULTS;
}

static void svd_shape(const OpCall *call, Form *forms) {
    const Array *a = call->in[0];
    forms[SVD_U] = array_form(a);
    forms[SVD_S] = batch_form(a, SHAPE(matrix_columns(a)));
    forms[SVD_VT] = batch_form(a, SHAPE(matrix_columns(a), matrix_columns(a)));
}

static size_t tall_workspace(size_t m, size_t n) {
    return room_bytes(m * n, sizeof(double)) + 2 * room_bytes(n * n, sizeof(double)) +
           max_size(qr_workspace(F64, m, n), svd_workspace(n));
}

/* A tall matrix is q r, and r has the same values and v. */
static MatrixFault svd_of_one(const MatrixJob *job, size_t index, MatrixRoom workspace) {
    Block a = matrix_at(job->call->in[0], index), u = matrix_at(job->results[SVD_U], index);
    Block vt = matrix_at(job->results[SVD_VT], index);
    double *values = vector_at(job->results[SVD_S], index);
    if (a.rows == a.columns)
        return svd_factor(u, values, vt, a, workspace) ? MATRIX_FINE : MATRIX_NOT_FINITE;
    Block q = room_block(&workspace, F64, a.rows, a.columns);
    Block r = room_block(&workspace, F64, a.columns, a.columns);
    Block r_u = room_block(&workspace, F64, a.columns, a.columns);
    qr_factor(q, r, a, workspace);
    if (!svd_factor(r_u, values, vt, r, workspace))
        return MATRIX_NOT_FINITE;
    block_multiply(&(BlockProduct){.a = q, .b = r_u, .c = u, .assigns = true});
    return MATRIX_FINE;
}

static void svd_eval(const OpCall *call, const Form *forms, Array **results) {
    size_t m = (size_t)matrix_rows(call->in[0]), n = (size_t)matrix_columns(call->in[0]);
    MatrixJob job = {.run = svd_of_one,
                     .result_count = SVD_RESULTS,
                     .workspace = m == n ? svd_workspace(n) : tall_workspace(m, n),
                     .work = n * n * (4 * m + 12 * n + 1024)};
    run_in_f64(call, job, forms, results);
}

static Array *skew_part(Array *x) {
    return tensor_mul(tensor_sub(x, tensor_transposed(x)), number_like(x, 0.5));
}

/* The part of x that lies outside the columns of u, over the singular values. inner is u' x. */
static Array *outside_part(Array *x, Array *u, Array *inner, Array *s) {
    Array *outside = tensor_sub(x, times(u, inner));
    return tensor_binary(MAP_SCALE, outside, reciprocals(as_rows(s), s));
}

static void svd_vjp(UNUSED const OpCall *call, Array *const *results, Array *const *g,
                    Array **shares) {
    Array *u = results[SVD_U], *s = results[SVD_S], *vt = results[SVD_VT];
    if (u->count == 0)
        return;
    Array *left = g[SVD_S] ? tensor_mul(u, as_rows(g[SVD_S])) : NULL;
    if (g[SVD_U] || g[SVD_VT]) {
        Array *j = g[SVD_U] ? transposed_times(u, g[SVD_U]) : zero_derivative(vt);
        Array *k = g[SVD_VT] ? times_transposed(vt, g[SVD_VT]) : zero_derivative(vt);
        Array *together = symmetric_part(over_pairs(tensor_add(j, k), MAP_SUB, s));
        Array *apart = skew_part(over_pairs(tensor_sub(j, k), MAP_ADD, s));
        left = add_if_any(left, times(u, tensor_add(together, apart)));
        if (g[SVD_U] && matrix_rows(u) > matrix_columns(u))
            left = tensor_add(left, outside_part(g[SVD_U], u, j, s));
    }
    *shares = times(left, vt);
}

static void svd_jvp(UNUSED const OpCall *call, Array *const *results, Array *const *tangent,
                    Array **result_tangents) {
    Array *u = results[SVD_U], *s = results[SVD_S], *vt = results[SVD_VT];
    if (u->count == 0)
        return;
    Array *moved = times_transposed(tangent[0], vt), *inner = transposed_times(u, moved);
    Array *together = over_pairs(symmetric_part(inner), MAP_SUB, s);
    Array *apart = over_pairs(skew_part(inner), MAP_ADD, s);
    Array *of_u = times(u, tensor_add(together, apart));
    if (matrix_rows(u) > matrix_columns(u))
        of_u = tensor_add(of_u, outside_part(moved, u, inner, s));
    result_tangents[SVD_U] = of_u;
    result_tangents[SVD_S] = tensor_diagonal(inner, 0);
    result_tangents[SVD_VT] = transposed_times(tensor_sub(together, apart), vt);
}

static const SeveralResults svd_rules = {
    .count = svd_count, .shape = svd_shape, .eval = svd_eval, .vjp = svd_vjp, .jvp = svd_jvp};

const Op svd_op = {.name = "svd",
                   .attributes = "checks",
                   .several = &svd_rules,
                   .reads = {OUT},
                   .takes_batches = true};

void tensor_svd(Array *a, bool checks, Array *results[SVD_RESULTS]) {
    Array *reals = as_matrices(a);
    bool is_wide = matrix_rows(a) < matrix_columns(a);
    spectral_apply(&svd_op, is_wide ? tensor_transposed(reals) : reals, checks, results);
    if (is_wide) {
        Array *u = tensor_transposed(results[SVD_VT]);
        results[SVD_VT] = tensor_transposed(results[SVD_U]);
        results[SVD_U] = u;
    }
    for (int i = 0; i < SVD_RESULTS; i++)
        results[i] = result_like(results[i], a);
}
