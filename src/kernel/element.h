/* element.h: loads and stores one element of any dtype, as a double.
 *
 * Storing rounds once. A float goes to the nearest value, ties to even; an
 * integer is truncated and then saturates, with 0 for NaN; a bool is 1 for
 * anything but zero. The conversion kernels give the same bits in bulk. */
#ifndef TWILL_KERNEL_ELEMENT_H
#define TWILL_KERNEL_ELEMENT_H

#include "kernel/dtype_table.h"

static inline void *element_address(const void *data, DType dtype, size_t index) {
    return (char *)data + index * dtype_size(dtype);
}

double element_get(const void *data, DType dtype, size_t index);
void element_set(void *data, DType dtype, size_t index, double value);

/* value as it reads back after being stored in dtype. */
double element_round(DType dtype, double value);

#endif
