/* A solve has the operands a and b. One by LU also has a's factors, as a constant, so its rules
 * are in terms of a and yet factor nothing again. */
#include "ops/linalg/solve.h"

#include "cpu/linalg/direct.h"
#include "ops/index.h"
#include "ops/layout.h"
#include "ops/linalg/diagonals.h"
#include "ops/linalg/matrices.h"
#include "ops/rule.h"

/* LU */

static Form lu_shape(const OpCall *call) {
    Dim n = matrix_rows(call->in[0]);
    return batch_form(call->in[0], SHAPE(n + LU_EXTRA_ROWS, n));
}

static MatrixFault factor_one(const MatrixJob *job, size_t index, MatrixRoom workspace) {
    lu_factor(matrix_at(job->results[0], index), matrix_at(job->call->in[0], index), workspace);
    return MATRIX_FINE;
}

static Array *lu_eval(const OpCall *call, Form form) {
    size_t n = (size_t)matrix_rows(call->in[0]);
    Array *lu = array_new(form.dtype, form.shape);
    for_each_matrix(&(MatrixJob){.run = factor_one,
                                 .call = call,
                                 .results = &lu,
                                 .result_count = 1,
                                 .workspace = lu_workspace(form.dtype, n),
                                 .work = n * n * n / 3});
    return lu;
}

const Op lu_op = {
    .name = "lu", .shape = lu_shape, .eval = lu_eval, .constant = ALL_IN, .takes_batches = true};

Array *lu_of(Array *a) {
    return op_apply(&(OpCall){.op = &lu_op, .in = &a, .count = 1});
}

Array *lu_extra_row(Array *lu, int row) {
    int axis = lu->shape.rank - 2;
    Dim at = matrix_columns(lu) + row;
    return tensor_squeeze(tensor_slice(lu, axis, at, at + 1), axis);
}

/* The primitives */

enum { MATRIX, RIGHT_SIDE, FACTORS };

typedef struct {
    int64_t lower; /* the triangle of a that is read, if there are no factors */
    int64_t transposed, checks;
} System;

static Array *solve_apply(Array *a, Array *b, Array *lu, System system) {
    Array *in[] = {[MATRIX] = a, [RIGHT_SIDE] = b, [FACTORS] = lu};
    return op_apply(&(OpCall){.op = lu ? &lu_solve_op : &triangular_solve_op,
                              .in = in,
                              .count = lu ? 3 : 2,
                              WITH_ATTRIBUTES(system)});
}

static Array *factors_of(const OpCall *call) {
    return call->count > FACTORS ? call->in[FACTORS] : NULL;
}

static Form solve_shape(const OpCall *call) {
    return array_form(call->in[RIGHT_SIDE]);
}

static MatrixFault solve_by_lu(const MatrixJob *job, size_t index, MatrixRoom workspace) {
    const System *system = job->call->attributes;
    Block lu = matrix_at(job->call->in[FACTORS], index);
    for (size_t k = 0; k < lu.columns; k++)
        if (block_get(lu, lu.columns + LU_LOST, k) != 0)
            return MATRIX_SINGULAR;
    lu_solve(matrix_at(job->results[0], index), lu, matrix_at(job->call->in[RIGHT_SIDE], index),
             system->transposed, workspace);
    return MATRIX_FINE;
}

static MatrixFault solve_by_triangle(const MatrixJob *job, size_t index,
                                     UNUSED MatrixRoom workspace) {
    const System *system = job->call->attributes;
    Triangle t = {.block = matrix_at(job->call->in[MATRIX], index),
                  .is_lower = system->lower != system->transposed,
                  .is_transposed = system->transposed};
    for (size_t k = 0; k < t.block.rows; k++)
        if (block_get(t.block, k, k) == 0)
            return MATRIX_SINGULAR;
    Block x = matrix_at(job->results[0], index);
    block_copy(x, matrix_at(job->call->in[RIGHT_SIDE], index));
    triangle_solve(t, x);
    return MATRIX_FINE;
}

static Array *solve_eval(const OpCall *call, Form form) {
    const System *system = call->attributes;
    Array *x = array_new(form.dtype, form.shape);
    size_t n = (size_t)matrix_rows(x), each = n * (size_t)matrix_columns(x);
    bool needs_copy = factors_of(call) && system->transposed;
    for_each_matrix(
        &(MatrixJob){.run = factors_of(call) ? solve_by_lu : solve_by_triangle,
                     .call = call,
                     .results = &x,
                     .result_count = 1,
                     .workspace = needs_copy ? room_bytes(each, dtype_size(form.dtype)) : 0,
                     .work = n * (each + 8 * n),
                     .checks = system->checks});
    return x;
}

/* What the call reads of a matrix like its a. */
static Array *part_read(const OpCall *call, Array *a) {
    if (factors_of(call))
        return a;
    return ((const System *)call->attributes)->lower ? tensor_lower(a, 0) : tensor_upper(a, 0);
}

/* The call's system, or its transpose, for another right side. */
static Array *solve_again(const OpCall *call, Array *b, bool transposes) {
    System system = *(const System *)call->attributes;
    system.transposed ^= transposes;
    system.checks = false;
    return solve_apply(call->in[MATRIX], b, factors_of(call), system);
}

static Array *solve_vjp(const OpCall *call, Array *g, size_t operand) {
    Array *y = solve_again(call, g, true);
    if (operand == RIGHT_SIDE)
        return y;
    y = tensor_unary(MAP_NEG, y);
    bool transposed = ((const System *)call->attributes)->transposed;
    return part_read(call,
                     transposed ? times_transposed(call->out, y) : times_transposed(y, call->out));
}

static Array *solve_jvp(const OpCall *call, Array *const *tangent) {
    Array *b = tangent[RIGHT_SIDE];
    if (tangent[MATRIX]) {
        bool transposed = ((const System *)call->attributes)->transposed;
        Array *moved =
            tensor_product(part_read(call, tangent[MATRIX]), transposed, call->out, false);
        b = b ? tensor_sub(b, moved) : tensor_unary(MAP_NEG, moved);
    }
    return solve_again(call, b, false);
}

/* Solves for a b that has one more leading axis than a, by laying its members side by side. */
static Array *solve_side_by_side(Array *a, Array *b, Array *lu, System system) {
    int rank = b->shape.rank;
    Array *moved = tensor_move_axis(b, 0, rank - 2);
    Shape wide = shape_join(shape_part(moved->shape, 0, rank - 2),
                            SHAPE(b->shape.dim[0] * matrix_columns(b)));
    Array *x = solve_apply(a, tensor_reshape(moved, wide), lu, system);
    return tensor_move_axis(tensor_reshape(x, moved->shape), rank - 2, 0);
}

static Array *solve_batch(const OpCall *call, Batch batch) {
    if (has_members(call, batch, MATRIX)) {
        OpCall whole = call_on_all_members(call, batch);
        return op_apply(&whole);
    }
    return solve_side_by_side(call->in[MATRIX], call->in[RIGHT_SIDE], factors_of(call),
                              *(const System *)call->attributes);
}

#define SOLVE_RULES                                                                                \
    .attributes = "lower, transposed, checks", .shape = solve_shape, .eval = solve_eval,           \
    .vjp = solve_vjp, .jvp = solve_jvp, .batch = solve_batch,                                      \
    .reads = {IN_A | IN_C | OUT, IN_A | IN_C}, .constant = IN_C

const Op lu_solve_op = {.name = "lu_solve", SOLVE_RULES};
const Op triangular_solve_op = {.name = "triangular_solve", SOLVE_RULES};

/* Their uses */

Array *left_divided(Array *a, int triangle, Array *b) {
    System system = {.lower = (triangle & LOWER) != 0, .transposed = (triangle & TRANSPOSED) != 0};
    return solve_apply(a, b, NULL, system);
}

Array *right_divided(Array *b, Array *a, int triangle) {
    return tensor_transposed(left_divided(a, triangle ^ TRANSPOSED, tensor_transposed(b)));
}

static Array *identities_like(const Array *a) {
    return tensor_broadcast(identity_like(a), a->shape);
}

Array *inverse_transposed(Array *a, Array *lu) {
    return solve_apply(a, identities_like(a), lu, (System){.transposed = true});
}

Array *tensor_inverse(Array *a, bool checks) {
    Array *reals = as_square_matrices(a), *lu = lu_of(reals);
    return result_like(solve_apply(reals, identities_like(reals), lu, (System){.checks = checks}),
                       a);
}

static Array *with_batch(Array *x, Shape batch) {
    return tensor_broadcast(x, shape_join(batch, SHAPE(matrix_rows(x), matrix_columns(x))));
}

/* One matrix is not copied for each of many right sides. */
static Array *solve_broadcast(Array *a, Array *b, Array *lu, System system, Shape batch) {
    if (a->shape.rank == 2 && b->shape.rank > 2) {
        Shape flat = SHAPE((Dim)shape_count(batch), matrix_rows(b), matrix_columns(b));
        return tensor_reshape(solve_side_by_side(a, tensor_reshape(b, flat), lu, system), b->shape);
    }
    a = with_batch(a, batch);
    return solve_apply(a, with_batch(b, batch), lu ? with_batch(lu, batch) : NULL, system);
}

static Array *solve_system(Array *a, Array *b, bool by_lu, System system) {
    DType dtype = dtype_fractional(dtype_promote(a->dtype, b->dtype));
    a = as_square_matrices(tensor_cast(a, dtype_real(dtype)));
    Shape batch;
    Array *columns = right_sides(a, b, &batch);
    Array *x = solve_broadcast(a, columns, by_lu ? lu_of(a) : NULL, system, batch);
    return tensor_cast(b->shape.rank == 1 ? tensor_squeeze(x, x->shape.rank - 1) : x, dtype);
}

Array *tensor_solve(Array *a, Array *b, bool checks) {
    return solve_system(a, b, true, (System){.checks = checks});
}

Array *tensor_solve_triangular(Array *a, Array *b, bool lower, bool checks) {
    return solve_system(a, b, false, (System){.lower = lower, .checks = checks});
}
