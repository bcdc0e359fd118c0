/* element.h: the seven ways to store a number, one element at a time.
 *
 * Storing rounds once. A float goes to the nearest value, ties to even; an
 * integer is truncated and then saturates, with 0 for NaN; a bool is 1 for
 * anything but zero. The conversion kernels give the same bits in bulk. */
#ifndef TWILL_KERNEL_ELEMENT_H
#define TWILL_KERNEL_ELEMENT_H

#include "base/common.h"

/* In the order of promotion. */
typedef enum { BOOL, I8, I32, F16, BF16, F32, F64, DTYPE_COUNT } DType;

static inline size_t dtype_size(DType dtype) {
    static const uint8_t sizes[DTYPE_COUNT] = {
        [BOOL] = 1, [I8] = 1, [I32] = 4, [F16] = 2, [BF16] = 2, [F32] = 4, [F64] = 8};
    return sizes[dtype];
}

static inline void *element_address(const void *data, DType dtype, size_t index) {
    return (char *)data + index * dtype_size(dtype);
}

double element_get(const void *data, DType dtype, size_t index);
void element_set(void *data, DType dtype, size_t index, double value);

/* value as it reads back after being stored in dtype. */
double element_round(DType dtype, double value);

#endif
