/* dtype.h: the names of the dtypes, and type promotion: which dtype a result takes.
 *
 * kernel/dtype_table.h lists the dtypes. Compare two of them only for equality. */
#ifndef TWILL_TENSOR_DTYPE_H
#define TWILL_TENSOR_DTYPE_H

#include "kernel/element.h"

const char *dtype_name(DType dtype);

/* "bool, i8, ... or f64", as a temporary. */
const char *dtype_names(void);

bool dtype_from_name(const char *name, size_t length, DType *dtype);

/* The dtype byte of a saved tensor, or NO_SAVED_CODE. */
int dtype_saved_code(DType dtype);

/* bool counts as an integer. */
static inline bool dtype_is_integer(DType dtype) {
    return dtype_class(dtype) != CLASS_FLOAT;
}

/* Whether the dtype is a float narrower than f64. Only those are computed in f32. */
static inline bool dtype_is_narrow_float(DType dtype) {
    return dtype_real(dtype) == F32;
}

/* dtype_promote() of two dtypes that differ. */
DType dtype_promote_mixed(DType a, DType b);

/* The dtype of a result whose operands have these two. */
static inline DType dtype_promote(DType a, DType b) {
    return LIKELY(a == b) ? a : dtype_promote_mixed(a, b);
}

/* The dtype of a sum of such elements. It never saturates. */
static inline DType dtype_summed(DType dtype) {
    return dtype_is_integer(dtype) ? dtype_accumulator(dtype) : dtype;
}

/* The dtype of a + b or a @ b. Integers give i64. A mask takes the other side's float dtype, or
 * else is f64. */
static inline DType dtype_arithmetic(DType a, DType b) {
    DType promoted = dtype_promote(a, b);
    if (!dtype_is_integer(promoted))
        return promoted;
    return a == BOOL || b == BOOL ? F64 : I64;
}

/* The dtype of a quotient, an elementary function or a mean. */
static inline DType dtype_fractional(DType dtype) {
    return dtype_is_integer(dtype) ? F64 : dtype;
}

#endif
