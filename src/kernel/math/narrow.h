/* narrow.h: rounding Reals to f16, bf16, integers and quantised codes. */
#ifndef TWILL_KERNEL_MATH_NARROW_H
#define TWILL_KERNEL_MATH_NARROW_H

#include "kernel/math/lanes.h"

/* Rounds to odd, which gives f32 values that round to f16 or bf16 just as x does. An f64 keeps 13
 * bits of its fraction, the last of them a sticky bit, so there is no double rounding. */
ALWAYS_INLINE Floats narrow_without_rounding(Vec x) {
#if REAL_BITS == 64
    RealBits dropped = ((RealBits)1 << (FRACTION_BITS - 13)) - 1;
    Bits sticky = ((Bits)x & dropped) + dropped;
    x = (Vec)(((Bits)x | sticky) & ~dropped);
#endif
    return __builtin_convertvector(x, Floats);
}

/* A bf16 is the upper half of an f32, rounded to nearest even. A NaN is first made canonical, since
 * the low bits of its payload could carry. */
ALWAYS_INLINE Uints nearest_bf16(Vec x) {
    Uints bits = (Uints)narrow_without_rounding(vec_replace(x, vec_is_nan(x), NAN));
    return (bits + 0x7fff + (bits >> 16 & 1)) & 0xffff0000;
}

ALWAYS_INLINE Vec vec_as_bf16(Vec x) {
    return vec_from_floats((Floats)nearest_bf16(x));
}

ALWAYS_INLINE Vec vec_as_f16(Vec x) {
    uint16_t halves[WIDTH];
    store_f16(halves, narrow_without_rounding(x));
    return vec_load_as(halves, F16, 0);
}

/* Truncates and saturates. NaN gives 0. */
ALWAYS_INLINE Ints to_integers(Vec x, Real low, Real high) {
    return __builtin_convertvector(vec_keep(~vec_is_nan(x), vec_clamp(x, low, high)), Ints);
}

/* An f32 cannot hold INT32_MAX, so lanes are clamped to the float below it, and those that were
 * greater are then set to INT32_MAX. */
ALWAYS_INLINE Ints to_i32(Vec x) {
    Real high = BY_TYPE(0x1.fffffep30, INT32_MAX);
    Ints past = __builtin_convertvector(x > high, Ints);
    return to_integers(x, INT32_MIN, high) | (past & INT32_MAX);
}

/* With halves going away from zero, the nearest whole number to x is trunc(2x) - trunc(x). */
ALWAYS_INLINE Ints nearest_codes(Vec x, Real limit) {
    x = vec_keep(~vec_is_nan(x), vec_clamp(x, -limit, limit));
    return __builtin_convertvector(x + x, Ints) - __builtin_convertvector(x, Ints);
}

#endif
