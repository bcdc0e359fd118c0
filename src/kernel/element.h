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

/* For reading elements, which may be borrowed from a file. */
typedef double UnalignedF64 __attribute__((aligned(1)));
typedef float UnalignedF32 __attribute__((aligned(1)));
typedef int64_t UnalignedI64 __attribute__((aligned(1)));

/* Whether truncating gives an i64: the number lies in [-2^63, 2^63). */
static inline bool fits_i64(double number) {
    return number >= -0x1p63 && number < 0x1p63;
}

/* Whether it is within ±2^53, where an f64 holds every whole number. */
static inline bool fits_f64(int64_t integer) {
    return integer >= -((int64_t)1 << 53) && integer <= (int64_t)1 << 53;
}

/* An i64 beyond that is rounded. */
double element_get(const void *data, DType dtype, size_t index);
void element_set(void *data, DType dtype, size_t index, double value);

/* value as it reads back after being stored in dtype. */
double element_round(DType dtype, double value);

#endif
