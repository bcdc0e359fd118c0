/* matrices.h: what the primitives of linear algebra share.
 *
 * Their operands are f32 or f64, and are batches of matrices along the last two axes. */
#ifndef TWILL_OPS_LINALG_MATRICES_H
#define TWILL_OPS_LINALG_MATRICES_H

#include "cpu/linalg/block.h"
#include "ops/elementwise.h"
#include "ops/products/matmul.h"

static inline Dim matrix_rows(const Array *x) {
    return shape_from_end(x->shape, 2);
}

static inline Dim matrix_columns(const Array *x) {
    return shape_from_end(x->shape, 1);
}

static inline Shape matrix_batch(const Array *x) {
    return shape_part(x->shape, 0, x->shape.rank - 2);
}

/* The form of x, with these sizes in place of the last two. */
static inline Form batch_form(const Array *x, Shape each) {
    return (Form){.shape = shape_join(matrix_batch(x), each), .dtype = x->dtype};
}

void require_matrices(const Array *x);

/* x in the dtype that it is computed in. Each fails unless x has matrices, or square ones. */
Array *as_matrices(Array *x);
Array *as_square_matrices(Array *x);

/* b as matrices in the dtype of a, where a vector is one column. Fails unless it has the rows of a,
 * and a batch that broadcasts with a's, to *batch. */
Array *right_sides(const Array *a, Array *b, Shape *batch);

/* A result, in the dtype that it has for an operand x of any dtype. */
static inline Array *result_like(Array *result, const Array *x) {
    return tensor_cast(result, dtype_fractional(x->dtype));
}

/* The spacing of x's dtype at 1. */
double epsilon_of(const Array *x);

/* For writing rules */

static inline Array *times(Array *a, Array *b) {
    return tensor_product(a, false, b, false);
}

/* a' b and a b'. */
static inline Array *transposed_times(Array *a, Array *b) {
    return tensor_product(a, true, b, false);
}

static inline Array *times_transposed(Array *a, Array *b) {
    return tensor_product(a, false, b, true);
}

static inline Array *number_like(const Array *x, double value) {
    return array_filled(x->dtype, SCALAR_SHAPE, value);
}

/* A batch of vectors as matrices of one row, or of one column. */
Array *as_rows(Array *vectors);
Array *as_columns(Array *vectors);

/* (x + x') / 2. */
Array *symmetric_part(Array *x);

/* For writing kernels */

/* Matrix `index` of a computed array. */
static inline Block matrix_at(const Array *x, size_t index) {
    size_t rows = (size_t)matrix_rows(x), columns = (size_t)matrix_columns(x);
    return block_packed(element_address(x->stored, x->dtype, index * rows * columns), x->dtype,
                        rows, columns);
}

/* What is wrong with one matrix. */
typedef enum {
    MATRIX_FINE,
    MATRIX_NOT_FINITE,
    MATRIX_NOT_SYMMETRIC,
    MATRIX_NOT_POSITIVE,
    MATRIX_SINGULAR,
} MatrixFault;

/* For a mean of x and x' that was taken of a matrix that should be symmetric. */
MatrixFault symmetry_fault(Asymmetry seen);

typedef struct MatrixJob {
    MatrixFault (*run)(const struct MatrixJob *job, size_t index, MatrixRoom workspace);
    const OpCall *call; /* its first operand has the matrices */
    Array *const *results;
    size_t result_count;
    size_t workspace; /* the bytes that each run needs */
    size_t work;      /* its multiply-adds */
    bool checks;      /* a fault is an error. Otherwise that matrix's results are NaN. */
} MatrixJob;

/* Runs the job for each matrix that is not empty. The cores share the matrices, or if there are few
 * large ones, the work on each. */
void for_each_matrix(const MatrixJob *job);

#endif
