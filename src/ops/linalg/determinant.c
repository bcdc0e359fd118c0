/* Both primitives take a, and its factors as a constant. */
#include "ops/linalg/determinant.h"

#include <math.h>

#include "cpu/linalg/direct.h"
#include "ops/index.h"
#include "ops/layout.h"
#include "ops/linalg/diagonals.h"
#include "ops/linalg/matrices.h"
#include "ops/linalg/solve.h"
#include "ops/mask.h"
#include "ops/rule.h"
#include "ops/sorting.h"

static Form scalar_each(const OpCall *call) {
    return batch_form(call->in[0], SCALAR_SHAPE);
}

static Reduction along_vectors(const Array *vectors) {
    return (Reduction){.axes = axis_bit(vectors->shape.rank - 1)};
}

static Array *as_single_matrices(Array *scalars) {
    return as_columns(as_columns(scalars));
}

static Array *determinant_apply(const Op *op, Array *a, Array *lu) {
    return op_apply(&(OpCall){.op = op, .in = (Array *[]){a, lu}, .count = 2});
}

/* The exponent is kept apart, so that only the whole product can overflow or vanish. */
static double product_of_pivots(Block lu) {
    enum { BEYOND_ANY_EXPONENT = 1 << 12 };
    double fraction = 1, exponent = 0;
    for (size_t k = 0; k < lu.columns; k++) {
        int own = 0, carried = 0;
        double pivot = block_get(lu, k, k) * block_get(lu, lu.columns + LU_SIGN, k);
        fraction = frexp(fraction * frexp(pivot, &own), &carried);
        exponent += isfinite(fraction) ? own + carried : 0;
    }
    return ldexp(fraction, (int)fmax(-BEYOND_ANY_EXPONENT, fmin(exponent, BEYOND_ANY_EXPONENT))) +
           0.0;
}

static Array *determinant_eval(const OpCall *call, Form form) {
    Array *out = array_new(form.dtype, form.shape);
    for (size_t i = 0; i < out->count; i++)
        element_set(array_write(out), form.dtype, i, product_of_pivots(matrix_at(call->in[1], i)));
    return out;
}

static Array *log_determinant_eval(const OpCall *call, UNUSED Form form) {
    Array *pivots = tensor_diagonal(call->in[1], 0);
    return tensor_sum(tensor_unary(MAP_LOG, tensor_unary(MAP_ABS, pivots)), along_vectors(pivots));
}

/* Cofactors, which are the determinant's derivatives */

static Array *regular_cofactors(Array *a, Array *lu) {
    Array *determinant = as_single_matrices(determinant_apply(&determinant_op, a, lu));
    return tensor_mul(determinant, inverse_transposed(a, lu));
}

/* The E for which a + t E has the same factors, but that each lost pivot grows by t times the size
 * of its column. So the rank of E is their count. */
static Array *pivot_repair(Array *a, Array *lu, Array *lost) {
    int rows = a->shape.rank - 2;
    Array *magnitudes = tensor_unary(MAP_ABS, tensor_stop_gradient(a));
    Array *size = tensor_max(magnitudes, keeping_axis(rows));
    size = tensor_where(size, size, number_like(size, 1));
    Array *l =
        tensor_add(tensor_lower(tensor_slice(lu, rows, 0, matrix_rows(a)), -1), identity_like(a));
    Array *places = tensor_argsort(lu_extra_row(lu, LU_SOURCE), rows, LEAST, matrix_rows(a));
    return tensor_at_positions(tensor_mul(l, tensor_mul(size, as_rows(lost))), as_columns(places),
                               rows);
}

/* A singular matrix has no inverse to take its cofactors from. But those of a + t E are polynomials
 * in t, whose degree is at most the rank of E, so they are interpolated at 0 from regular matrices.
 * That holds for every a, and so for higher derivatives too. With more lost pivots than the nodes
 * can take, the first five derivatives are 0. */
static Array *singular_cofactors(Array *a, Array *lu, Array *lost) {
    static const double nodes[] = {0.25, -0.25, 0.5, -0.5, 0.75, -0.75};
    static const double weights[] = {0.75, 0.75, -0.3, -0.3, 0.05, 0.05};
    const size_t node_count = COUNT_OF(nodes);
    Array *repair = pivot_repair(a, lu, lost), *total = NULL, *nearby_cofactors = NULL;
    for (size_t i = 0; i < node_count; i++) {
        Array *nearby = tensor_add(a, tensor_mul(repair, number_like(a, nodes[i])));
        nearby_cofactors = regular_cofactors(nearby, lu_of(nearby));
        total = add_if_any(total, tensor_mul(nearby_cofactors, number_like(a, weights[i])));
    }
    Array *count = as_single_matrices(tensor_sum(lost, along_vectors(lost)));
    Array *is_within = tensor_binary(MAP_LESS, count, number_like(a, (double)node_count));
    return tensor_where(count, tensor_where(is_within, total, number_like(a, 0)), nearby_cofactors);
}

static Array *cofactors(const OpCall *call) {
    Array *a = call->in[0], *lu = call->in[1], *lost = lu_extra_row(lu, LU_LOST);
    return holds_for_any_member(lost) ? singular_cofactors(a, lu, lost) : regular_cofactors(a, lu);
}

/* Each rule weighs the matrix of slopes, which is the cofactors or else the transposed inverse. */

static Array *slopes_of(const OpCall *call) {
    return call->op == &determinant_op ? cofactors(call)
                                       : inverse_transposed(call->in[0], call->in[1]);
}

static Array *determinant_vjp(const OpCall *call, Array *g, UNUSED size_t operand) {
    Array *slopes = slopes_of(call);
    return tensor_binary(MAP_SCALE, as_single_matrices(g), slopes);
}

static Array *determinant_jvp(const OpCall *call, Array *const *tangent) {
    Array *terms = tensor_binary(MAP_SCALE, tangent[0], slopes_of(call));
    return tensor_sum(terms, (Reduction){.axes = (Axes)3 << (terms->shape.rank - 2)});
}

#define DETERMINANT_RULES                                                                          \
    .shape = scalar_each, .vjp = determinant_vjp, .jvp = determinant_jvp, .reads = {IN_A | IN_B},  \
    .constant = IN_B, .takes_batches = true

const Op determinant_op = {.name = "determinant", .eval = determinant_eval, DETERMINANT_RULES};
const Op log_determinant_op = {
    .name = "log_determinant", .eval = log_determinant_eval, DETERMINANT_RULES};

Array *tensor_determinant(Array *a) {
    Array *reals = as_square_matrices(a);
    return result_like(determinant_apply(&determinant_op, reals, lu_of(reals)), a);
}

void tensor_log_determinant(Array *a, Array *results[2]) {
    Array *reals = as_square_matrices(a), *lu = lu_of(reals);
    Array *signs =
        tensor_mul(tensor_unary(MAP_SIGN, tensor_diagonal(lu, 0)), lu_extra_row(lu, LU_SIGN));
    Array *sign = tensor_add(tensor_prod(signs, along_vectors(signs)), number_like(signs, 0));
    results[0] = result_like(sign, a);
    results[1] = result_like(determinant_apply(&log_determinant_op, reals, lu), a);
}
