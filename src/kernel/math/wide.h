/* wide.h: 128-bit integers in two's complement, as two words, since a GPU has no wider type. */
#ifndef TWILL_KERNEL_MATH_WIDE_H
#define TWILL_KERNEL_MATH_WIDE_H

#include <math.h>

#include "kernel/simd/simd.h"

typedef struct {
    uint64_t high, low;
} Int128;

static inline Int128 wide_add(Int128 a, Int128 b) {
    uint64_t low = a.low + b.low;
    return (Int128){.high = a.high + b.high + (low < a.low), .low = low};
}

static inline Int128 wide_negate(Int128 x) {
    return (Int128){.high = ~x.high + (x.low == 0), .low = -x.low};
}

static inline Int128 wide_product(uint64_t a, uint64_t b) {
    return (Int128){.high = multiply_high(a, b), .low = a * b};
}

/* The nearest double, for a size below 2^127. The bits below the leading 64 count only as a sticky
 * bit. */
static inline double wide_to_double(Int128 x) {
    bool is_negative = x.high >> 63;
    Int128 size = is_negative ? wide_negate(x) : x;
    uint64_t unit = 1;
    while (unit <= size.high)
        unit *= 2;
    uint64_t leading = size.high * (UINT64_MAX / unit + 1) + size.low / unit;
    double nearest = (double)(leading | (size.low % unit != 0)) * (double)unit;
    return is_negative ? -nearest : nearest;
}

/* x is a whole number below 2^127 in size. */
static inline Int128 wide_from_double(double x) {
    uint64_t high = (uint64_t)(fabs(x) * 0x1p-64);
    Int128 size = {.high = high, .low = (uint64_t)(fabs(x) - (double)high * 0x1p64)};
    return x < 0 ? wide_negate(size) : size;
}

#endif
