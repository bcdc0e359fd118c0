/* narrow.h: rounding Reals to f16 and bf16. */
#ifndef TWILL_KERNEL_MATH_NARROW_H
#define TWILL_KERNEL_MATH_NARROW_H

#include "kernel/math/lanes.h"

/* f32 values that round to f16 or bf16 just as x does. An f64 keeps 13 bits of its fraction,
 * the last of them set if anything is dropped, so no value becomes a tie or stops being one. */
ALWAYS_INLINE Floats narrow_without_rounding(Vec x) {
#if REAL_BITS == 64
    RealBits dropped = ((RealBits)1 << (FRACTION_BITS - 13)) - 1;
    Bits sticky = ((Bits)x & dropped) + dropped;
    x = (Vec)(((Bits)x | sticky) & ~dropped);
#endif
    return __builtin_convertvector(x, Floats);
}

/* A bf16 is the upper half of an f32. The plain NaN has no low bits that could carry. */
ALWAYS_INLINE Words nearest_bf16(Vec x) {
    Words bits = (Words)narrow_without_rounding(vec_replace(x, vec_is_nan(x), NAN));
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

#endif
