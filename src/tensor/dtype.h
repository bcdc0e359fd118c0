/* dtype.h: the names of the dtypes, and which one a result takes. */
#ifndef TWILL_TENSOR_DTYPE_H
#define TWILL_TENSOR_DTYPE_H

#include "kernel/element.h"

const char *dtype_name(DType dtype);
bool dtype_from_name(const char *name, size_t length, DType *dtype);

static inline bool dtype_is_integer(DType dtype) {
    return dtype <= I32;
}

static inline bool dtype_is_narrow_float(DType dtype) {
    return dtype == F16 || dtype == BF16 || dtype == F32;
}

/* Neither of f16 and bf16 holds the other, so together they give f32. */
static inline DType dtype_promote(DType a, DType b) {
    if ((a == F16 && b == BF16) || (a == BF16 && b == F16))
        return F32;
    return a > b ? a : b;
}

/* The dtype of an elementary function or a mean. */
static inline DType dtype_fractional(DType dtype) {
    return dtype_is_integer(dtype) ? F32 : dtype;
}

/* The float type in which results of this dtype are computed, and the dtype of their
 * derivatives. f64 holds every integer dtype exactly. */
static inline DType dtype_real(DType dtype) {
    return dtype_is_narrow_float(dtype) ? F32 : F64;
}

/* The dtype in which sums and products of this dtype are accumulated. */
static inline DType dtype_accumulator(DType dtype) {
    return dtype_is_integer(dtype) ? I32 : dtype_real(dtype);
}

#endif
