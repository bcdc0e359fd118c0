/* neon.h: the operations of simd.h in AArch64's NEON. */
#ifndef TWILL_KERNEL_SIMD_NEON_H
#define TWILL_KERNEL_SIMD_NEON_H

#include <arm_neon.h>

#include "kernel/simd/by_lane.h"

#if REAL_BITS == 32
#define INTRINSIC(name) name##_f32
#else
#define INTRINSIC(name) name##_f64
#endif

ALWAYS_INLINE Vec vec_fma(Vec a, Vec b, Vec c) {
    return INTRINSIC(vfmaq)(c, a, b);
}

ALWAYS_INLINE Vec vec_sqrt(Vec x) {
    return INTRINSIC(vsqrtq)(x);
}

ALWAYS_INLINE Vec vec_floor(Vec x) {
    return INTRINSIC(vrndmq)(x);
}

ALWAYS_INLINE Vec vec_trunc(Vec x) {
    return INTRINSIC(vrndq)(x);
}

ALWAYS_INLINE bool mask_any(Mask mask) {
    return vmaxvq_u32((uint32x4_t)mask) != 0;
}

/* The elements fill the low end of a register. */
ALWAYS_INLINE uint64x1_t load_low(const void *x, size_t element_size) {
    uint64_t low = 0;
    memcpy(&low, x, WIDTH * element_size);
    return vcreate_u64(low);
}

ALWAYS_INLINE Uints first_words(uint32x4_t four) {
    Uints words;
    memcpy(&words, &four, sizeof words);
    return words;
}

ALWAYS_INLINE Ints widen_i8(const void *x) {
    int16x8_t halves = vmovl_s8((int8x8_t)load_low(x, 1));
    return (Ints)first_words((uint32x4_t)vmovl_s16(vget_low_s16(halves)));
}

ALWAYS_INLINE Uints widen_u16(const void *x) {
    return first_words(vmovl_u16((uint16x4_t)load_low(x, 2)));
}

ALWAYS_INLINE Floats widen_f16(const void *x) {
    return (Floats)first_words((uint32x4_t)vcvt_f32_f16((float16x4_t)load_low(x, 2)));
}

ALWAYS_INLINE void store_f16(void *out, Floats floats) {
    float32x4_t four = {0};
    memcpy(&four, &floats, sizeof floats);
    float16x4_t halves = vcvt_f16_f32(four);
    memcpy(out, &halves, sizeof floats / 2);
}

#endif
