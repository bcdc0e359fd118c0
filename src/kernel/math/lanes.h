/* lanes.h: the building blocks of formulas: signs, masks, exponents and polynomials.
 *
 * math/ holds formulas only, and they work at any vector width, down to one. No lane's result
 * depends on another lane. A formula may take a fast path when all lanes allow it, but only one
 * that gives the same bits. The same text is compiled as OpenCL C and as CUDA C++, so it has no
 * pointers to functions and no casts between vectors. */
#ifndef TWILL_KERNEL_MATH_LANES_H
#define TWILL_KERNEL_MATH_LANES_H

#include <float.h>
#include <math.h>

#include "kernel/simd/simd.h"

#if REAL_BITS == 32
#define BY_TYPE(f32, f64) ((Real)(f32))
enum { FRACTION_BITS = 23, EXPONENT_BIAS = 127 };
#else
#define BY_TYPE(f32, f64) ((Real)(f64))
enum { FRACTION_BITS = 52, EXPONENT_BIAS = 1023 };
#endif

#define REAL_MIN BY_TYPE(FLT_MIN, DBL_MIN)
#define REAL_MAX BY_TYPE(FLT_MAX, DBL_MAX)
#define SIGN_BIT ((RealBits)1 << (REAL_BITS - 1))

ALWAYS_INLINE Mask vec_is_nan(Vec x) {
    return x != x; /* NOLINT(misc-redundant-expression): only a NaN differs from itself */
}

ALWAYS_INLINE Vec vec_abs(Vec x) {
    return vec_from_bits(vec_bits(x) & ~SIGN_BIT);
}

/* -x where the sign bit of `sign` is set, else x. */
ALWAYS_INLINE Vec vec_flip(Vec x, Vec sign) {
    return vec_from_bits(vec_bits(x) ^ (vec_bits(sign) & SIGN_BIT));
}

/* `value` where the mask is set, else x. */
ALWAYS_INLINE Vec vec_replace(Vec x, Mask mask, Real value) {
    return vec_select(mask, vec_broadcast(value), x);
}

/* A NaN stays NaN. */
ALWAYS_INLINE Vec vec_clamp(Vec x, Real low, Real high) {
    return vec_min(vec_broadcast(high), vec_max(vec_broadcast(low), x));
}

/* IEEE 754's minimum. min(a, b) and min(b, a) differ only for a NaN or for +0 against -0, and the
 * OR of their bits is then a NaN or -0. */
ALWAYS_INLINE Vec vec_minimum(Vec a, Vec b) {
    return vec_from_bits(vec_bits(vec_min(a, b)) | vec_bits(vec_min(b, a)));
}

/* a * factor + c, rounded once. */
ALWAYS_INLINE Vec vec_fma_by(Vec a, Real factor, Vec c) {
    return vec_fma(a, vec_broadcast(factor), c);
}

/* A whole number as a float and, in the low end of `bits`, in two's complement. */
typedef struct {
    Vec value;
    Bits bits;
} Whole;

/* The whole number nearest to x * factor, which must be below 2^(FRACTION_BITS - 1) in size. It
 * rounds by adding a magic number whose ulp is 1. */
ALWAYS_INLINE Whole nearest_whole(Vec x, Real factor) {
    Vec shift = vec_broadcast(BY_TYPE(0x1.8p23, 0x1.8p52));
    Vec shifted = vec_fma_by(x, factor, shift);
    return (Whole){.value = shifted - shift, .bits = vec_bits(shifted)};
}

/* Small whole numbers as integers, such as the lanes of a shuffle. */
ALWAYS_INLINE Mask whole_lanes(Vec x) {
    return (Mask)(nearest_whole(x, 1).bits & 0xff);
}

/* x * 2^k, where both that and x are normal numbers. */
ALWAYS_INLINE Vec scale_normal(Vec x, Whole k) {
    return vec_from_bits(vec_bits(x) + (k.bits << FRACTION_BITS));
}

ALWAYS_INLINE Vec power_of_two(Whole k) {
    return scale_normal(vec_broadcast(1), k);
}

/* terms[0] + terms[stride] x + terms[2 stride] x^2 + ..., by Horner's rule. */
ALWAYS_INLINE Vec horner(Vec x, CONSTANT Real *terms, int count, int stride) {
    Vec sum = vec_broadcast(terms[(count - 1) * stride]);
    UNROLL for (int i = count - 2; i >= 0; i--) {
        sum = vec_fma(sum, x, vec_broadcast(terms[i * stride]));
    }
    return sum;
}

/* A long polynomial takes the second-order Horner scheme: its odd and even terms run side by side,
 * which halves the latency. The first term is added last, so that only one rounding error is as
 * large as the result's ulp. */
ALWAYS_INLINE Vec polynomial(Vec x, CONSTANT Real *terms, int count) {
    if (count < 7)
        return horner(x, terms, count, 1);
    Vec odd = horner(x * x, terms + 1, count / 2, 2);
    Vec even = horner(x * x, terms + 2, (count - 1) / 2, 2);
    return vec_fma(vec_fma(even, x, odd), x, vec_broadcast(terms[0]));
}

#define POLYNOMIAL(x, terms) polynomial(x, terms, COUNT_OF(terms))

#endif
