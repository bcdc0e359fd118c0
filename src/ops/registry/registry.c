#include "ops/registry/registry.h"

#include <string.h>

#include "ops/complex/fourier.h"
#include "ops/draw.h"
#include "ops/elementwise.h"
#include "ops/fill.h"
#include "ops/gather.h"
#include "ops/index.h"
#include "ops/join.h"
#include "ops/layout.h"
#include "ops/linalg/determinant.h"
#include "ops/linalg/factors.h"
#include "ops/linalg/least_squares.h"
#include "ops/linalg/solve.h"
#include "ops/linalg/spectral.h"
#include "ops/products/convolution.h"
#include "ops/products/int8_linear.h"
#include "ops/products/matmul.h"
#include "ops/products/pooling.h"
#include "ops/reduce.h"
#include "ops/scan.h"
#include "ops/segment.h"
#include "ops/softmax.h"
#include "ops/sorted.h"
#include "ops/sorting.h"

/* The rows of the elementwise table follow these. */
/* clang-format off */
static const Op *const listed[] = {
    &fill_op, &eye_op, &range_op,
    &rand_op, &randn_op, &randint_op, &permutation_op, &draw_after_op,
    &cast_op, &stop_gradient_op,
    &reshape_op, &broadcast_op, &permute_op, &concat_op, &stack_op,
    &positions_op, &gather_op, &scatter_op, &scatter_add_op,
    &sum_op, &exact_mean_op, &max_op, &min_op, &reduce_slices_op,
    &softmax_op, &log_softmax_op, &logsumexp_op,
    &cumsum_op, &cumprod_op, &cummax_op, &cummin_op, &recurrence_op,
    &find_extreme_op, &track_extreme_op, &argsort_op, &search_sorted_op, &segment_argmax_op,
    &cholesky_op, &lu_op, &lu_factors_op, &lu_solve_op, &triangular_solve_op,
    &determinant_op, &log_determinant_op, &qr_op, &eigh_op, &svd_op, &pseudo_inverse_op,
    &fft_op,
    &matmul_op, &quantized_matmul_op, &int8_linear_op,
    &conv2d_op, &conv2d_input_op, &conv2d_weights_op, &window_argmax_op,
};
/* clang-format on */

const Op *op_at(size_t index) {
    return index < COUNT_OF(listed) ? listed[index] : elementwise_op_at(index - COUNT_OF(listed));
}

const Op *op_named(const char *name) {
    const Op *op;
    for (size_t i = 0; (op = op_at(i)); i++)
        if (strcmp(op->name, name) == 0)
            break;
    return op;
}
