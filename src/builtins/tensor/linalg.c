/* linalg.c: the builtins of linear algebra. Each takes a matrix, or a batch along leading axes. */
#include "builtins/tensor/args.h"
#include "ops/linalg/determinant.h"
#include "ops/linalg/diagonals.h"
#include "ops/linalg/exponential.h"
#include "ops/linalg/factors.h"
#include "ops/linalg/least_squares.h"
#include "ops/linalg/solve.h"
#include "ops/linalg/spectral.h"

static Value list_of_arrays(Array *const *arrays, size_t count) {
    List *list = list_new(count);
    for (size_t i = 0; i < count; i++)
        list_push(list, array_value(arrays[i]));
    return list_value(list);
}

/* `check` is always the last parameter. */
static bool checks(const Args *args) {
    return arg_flag(args, args->count - 1);
}

static Value cholesky_body(const Args *args) {
    return array_value(tensor_cholesky(arg_array(args, 0), checks(args)));
}

static Value solve_body(const Args *args) {
    return array_value(tensor_solve(arg_array(args, 0), arg_array(args, 1), checks(args)));
}

static Value solve_triangular_body(const Args *args) {
    return array_value(tensor_solve_triangular(arg_array(args, 0), arg_array(args, 1),
                                               arg_flag(args, 2), checks(args)));
}

static Value inv_body(const Args *args) {
    return array_value(tensor_inverse(arg_array(args, 0), checks(args)));
}

static Value det_body(const Args *args) {
    return array_value(tensor_determinant(arg_array(args, 0)));
}

static Value expm_body(const Args *args) {
    return array_value(tensor_matrix_exp(arg_array(args, 0)));
}

enum { SLOGDET, LU, QR };

static Value pair_body(const Args *args) {
    static void (*const functions[])(Array *, Array **) = {
        [SLOGDET] = tensor_log_determinant, [LU] = tensor_lu, [QR] = tensor_qr};
    Array *results[2];
    functions[args->builtin->variant](arg_array(args, 0), results);
    return list_of_arrays(results, COUNT_OF(results));
}

static Value eigh_body(const Args *args) {
    Array *results[2];
    tensor_eigh(arg_array(args, 0), checks(args), results);
    return list_of_arrays(results, COUNT_OF(results));
}

static Value svd_body(const Args *args) {
    Array *results[SVD_RESULTS];
    tensor_svd(arg_array(args, 0), checks(args), results);
    return list_of_arrays(results, COUNT_OF(results));
}

static double rtol_argument(const Args *args, size_t index) {
    if (arg_given(args, index) && !(arg_number(args, index) >= 0))
        fail_argument(args, index, "0 or more");
    return arg_given(args, index) ? arg_number(args, index) : -1;
}

static Value pinv_body(const Args *args) {
    return array_value(
        tensor_pseudo_inverse(arg_array(args, 0), rtol_argument(args, 1), checks(args)));
}

static Value lstsq_body(const Args *args) {
    return array_value(tensor_least_squares(arg_array(args, 0), arg_array(args, 1),
                                            rtol_argument(args, 2), checks(args)));
}

enum { DIAGONAL, DIAG, TRIL, TRIU };

/* As in NumPy, diag reads the diagonal of a matrix. */
static Value diagonal_body(const Args *args) {
    static Array *(*const functions[])(Array *, Dim) = {[DIAGONAL] = tensor_diagonal,
                                                        [DIAG] = tensor_diagonal_matrices,
                                                        [TRIL] = tensor_lower,
                                                        [TRIU] = tensor_upper};
    Array *x = arg_array(args, 0);
    int which = args->builtin->variant;
    if (which == DIAG && x->shape.rank != 1 && x->shape.rank != 2)
        fail_argument(args, 0, "a vector or a matrix; vmap(diag) takes a batch");
    which = which == DIAG && x->shape.rank == 2 ? DIAGONAL : which;
    return array_value(functions[which](x, arg_index(args, 1)));
}

#define CHECK_FLAG "check: Flag = true"

#define MATRIX_BUILTIN(word, parameters, function, sample, text, ...)                              \
    {                                                                                              \
        .name = word, .params = parameters, .doc = text, .body = function,                         \
        .derivative = DIFFERENTIABLE, .samples = sample, __VA_ARGS__                               \
    }

#define GIVES_TENSOR(units) .result = "Tensor", .traits = SHAPED | (units)
#define GIVES_LIST(units) .result = "List[Tensor]", .traits = SHAPED | GIVES_PIECES | (units)

const Builtin linalg_builtins[] = {
    MATRIX_BUILTIN("cholesky", "A: Tensor, " CHECK_FLAG, cholesky_body,
                   "cholesky(linear(m, m) + eye(3)); cholesky(linear(t, t) + eye(3))",
                   "The lower triangular L with L @ transpose(L) = A, for a positive definite A.",
                   GIVES_TENSOR(TAKES_ROOT)),
    MATRIX_BUILTIN("solve", "A: Tensor, b: Tensor, " CHECK_FLAG, solve_body,
                   "solve(image[..., :4] + 4 * flip(eye(4), 0), v); "
                   "solve(m[:, 1:] + 3 * eye(3), t); solve(t[..., 1:] - 5 * eye(3), m)",
                   "The x with A @ x = b, where b is a vector or has matrices.",
                   GIVES_TENSOR(DIVIDES)),
    MATRIX_BUILTIN("solve_triangular", "A: Tensor, b: Tensor, lower: Flag = false, " CHECK_FLAG,
                   solve_triangular_body,
                   "solve_triangular(m[:, 1:] + eye(3), t); "
                   "solve_triangular(image[..., :4] + eye(4), v, lower = true)",
                   "As solve, for the upper or the lower triangle of A. The other is not read.",
                   GIVES_TENSOR(DIVIDES)),
    MATRIX_BUILTIN("inv", "A: Tensor, " CHECK_FLAG, inv_body,
                   "inv(t[..., 1:] + 3 * flip(eye(3), 0))",
                   "The inverse. solve is quicker and more accurate than multiplying by it.",
                   GIVES_TENSOR(DIVIDES)),
    MATRIX_BUILTIN("det", "A: Tensor", det_body, "det(image[..., 1:]); det(m[:, 1:])",
                   "The determinant.", GIVES_TENSOR(RAISES_TO_ORDER)),
    MATRIX_BUILTIN("slogdet", "A: Tensor", pair_body, "slogdet(t[..., 1:] + 3 * flip(eye(3), 0))",
                   "[the sign of the determinant, the logarithm of its magnitude].",
                   GIVES_LIST(DROPS_UNITS), .variant = SLOGDET),
    MATRIX_BUILTIN("lu", "A: Tensor", pair_body, "lu(t[..., 1:] + 3 * flip(eye(3), 0))",
                   "[F, rows], where A[rows] is (tril(F, -1) + eye(n)) @ triu(F).", GIVES_LIST(0),
                   .variant = LU),
    MATRIX_BUILTIN("qr", "A: Tensor", pair_body, "qr(w + eye(4)[:, :2]); qr(t + 2 * eye(4)[:3])",
                   "[Q, R], reduced: Q has orthonormal columns, and R is upper triangular.",
                   GIVES_LIST(SECOND_HAS_UNITS), .variant = QR),
    MATRIX_BUILTIN("eigh", "A: Tensor, " CHECK_FLAG, eigh_body,
                   "eigh(linear(t, t) / 4 + diag([0, 2, 5]))",
                   "[the ascending eigenvalues of a symmetric A, its eigenvectors as columns].",
                   GIVES_LIST(FIRST_HAS_UNITS)),
    MATRIX_BUILTIN("svd", "A: Tensor, " CHECK_FLAG, svd_body,
                   "svd(t / 2 + diag([2, 4, 7, 0])[:3]); svd(w + diag([2, 5, 0, 0])[:, :2]); "
                   "svd(m[:, 1:] / 2 + diag([2, -4, 7]))",
                   "[U, s, Vt], reduced, with s descending and (U * s) @ Vt = A.",
                   GIVES_LIST(SECOND_HAS_UNITS)),
    MATRIX_BUILTIN("pinv", "A: Tensor, [rtol: Number], " CHECK_FLAG, pinv_body,
                   "pinv(t + 2 * eye(4)[:3]); pinv(c * v, rtol = 0.001 * s)",
                   "The pseudo-inverse. Singular values up to rtol times the greatest count as 0.",
                   GIVES_TENSOR(DIVIDES)),
    MATRIX_BUILTIN("lstsq", "A: Tensor, b: Tensor, [rtol: Number], " CHECK_FLAG, lstsq_body,
                   "lstsq(w + 2 * eye(4)[:, :2], v); lstsq(t + 2 * eye(4)[:3], c); "
                   "lstsq(c * v, t, rtol = 0.001 * s)",
                   "The shortest x that brings A @ x nearest to b, for any shape and rank.",
                   GIVES_TENSOR(DIVIDES)),
    MATRIX_BUILTIN("expm", "A: Tensor", expm_body,
                   "expm(m[:, 1:] - 1); expm(t[..., 1:] - 9 * eye(3))", "The matrix exponential.",
                   GIVES_TENSOR(NEEDS_PLAIN)),
    MATRIX_BUILTIN("diagonal", "x: Tensor, k: Count = 0", diagonal_body,
                   "diagonal(m); diagonal(t, 2); diagonal(w, -1)",
                   "The diagonal that lies k above the main one, in the last two axes.",
                   GIVES_TENSOR(KEEPS_UNITS), .variant = DIAGONAL),
    MATRIX_BUILTIN("diag", "x: Tensor, k: Count = 0", diagonal_body,
                   "diag(v); diag(v, -1); diag(m, 1)",
                   "The matrix that has a vector as diagonal k. Given a matrix, that diagonal.",
                   GIVES_TENSOR(KEEPS_UNITS), .variant = DIAG),
    MATRIX_BUILTIN("tril", "x: Tensor, k: Count = 0", diagonal_body, "tril(m); tril(t, -1)",
                   "x with zeros above diagonal k.", GIVES_TENSOR(KEEPS_UNITS), .variant = TRIL),
    MATRIX_BUILTIN("triu", "x: Tensor, k: Count = 0", diagonal_body, "triu(w); triu(t, 1)",
                   "x with zeros below diagonal k.", GIVES_TENSOR(KEEPS_UNITS), .variant = TRIU),
    {0},
};
