/* portable.h: the operations of simd.h for any processor, a lane at a time.
 *
 * It calls only those functions of libm whose results IEEE 754 fixes. */
#ifndef TWILL_KERNEL_SIMD_PORTABLE_H
#define TWILL_KERNEL_SIMD_PORTABLE_H

#include <math.h>

#include "kernel/simd/by_lane.h"

#if REAL_BITS == 32
#define LIBM(name) name##f
#else
#define LIBM(name) name
#endif

/* Not inlined, because each polynomial would expand into a long run of libm calls and spills. */
static NO_INLINE __attribute__((unused)) Vec vec_fma(Vec a, Vec b, Vec c) {
    for (int i = 0; i < WIDTH; i++)
        c[i] = LIBM(fma)(a[i], b[i], c[i]);
    return c;
}

static inline Vec each_lane(Real function(Real), Vec x) {
    for (int i = 0; i < WIDTH; i++)
        x[i] = function(x[i]);
    return x;
}

static inline Vec vec_sqrt(Vec x) {
    return each_lane(LIBM(sqrt), x);
}

static inline Vec vec_floor(Vec x) {
    return each_lane(LIBM(floor), x);
}

static inline Vec vec_trunc(Vec x) {
    return each_lane(LIBM(trunc), x);
}

ALWAYS_INLINE bool mask_any(Mask mask) {
    uint64_t halves[2] = {0};
    memcpy(halves, &mask, sizeof mask);
    return (halves[0] | halves[1]) != 0;
}

ALWAYS_INLINE Ints widen_i8(const void *x) {
    int8_t bytes __attribute__((vector_size(WIDTH)));
    memcpy(&bytes, x, sizeof bytes);
    return __builtin_convertvector(bytes, Ints);
}

ALWAYS_INLINE Uints widen_u16(const void *x) {
    uint16_t halves __attribute__((vector_size(WIDTH * 2)));
    memcpy(&halves, x, sizeof halves);
    return __builtin_convertvector(halves, Uints);
}

/* Shifted into an f32's fields, a finite f16's bits read as 2^-112 times its value. */
ALWAYS_INLINE Floats widen_f16(const void *x) {
    Uints half = widen_u16(x), magnitude = half & 0x7fff;
    Uints finite = (Uints)((Floats)(magnitude << 13) * 0x1p112F);
    Uints not_finite = (Uints)(magnitude >= 0x7c00) & 0x7f800000;
    return (Floats)(finite | not_finite | (half & 0x8000) << 16);
}

ALWAYS_INLINE void store_f16(void *out, Floats floats) {
    for (int i = 0; i < WIDTH; i++)
        element_set(out, F16, i, floats[i]);
}

#endif
