/* avx2.h: the operations of simd.h in AVX2, with FMA and F16C. */
#ifndef TWILL_KERNEL_SIMD_AVX2_H
#define TWILL_KERNEL_SIMD_AVX2_H

#include <immintrin.h>

#if REAL_BITS == 32
#define INTRINSIC(name) _mm256_##name##_ps
#define LANE_NUMBERS ((Mask){0, 1, 2, 3, 4, 5, 6, 7})
#else
#define INTRINSIC(name) _mm256_##name##_pd
#define LANE_NUMBERS ((Mask){0, 1, 2, 3})
#endif

ALWAYS_INLINE Vec vec_fma(Vec a, Vec b, Vec c) {
    return INTRINSIC(fmadd)(a, b, c);
}

ALWAYS_INLINE Vec vec_min(Vec a, Vec b) {
    return INTRINSIC(min)(a, b);
}

ALWAYS_INLINE Vec vec_max(Vec a, Vec b) {
    return INTRINSIC(max)(a, b);
}

ALWAYS_INLINE Vec vec_sqrt(Vec x) {
    return INTRINSIC(sqrt)(x);
}

ALWAYS_INLINE Vec vec_floor(Vec x) {
    return INTRINSIC(round)(x, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
}

ALWAYS_INLINE Vec vec_trunc(Vec x) {
    return INTRINSIC(round)(x, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC);
}

ALWAYS_INLINE bool mask_any(Mask mask) {
    return INTRINSIC(movemask)((Vec)mask) != 0;
}

/* There is only a shuffle of 32-bit lanes, so an f64 moves as two. */
ALWAYS_INLINE Vec vec_shuffle(Vec v, Mask lanes) {
#if REAL_BITS == 64
    lanes = lanes << 1 | lanes << 33 | (RealInt)1 << 32;
#endif
    return (Vec)_mm256_permutevar8x32_ps((__m256)v, (__m256i)lanes);
}

ALWAYS_INLINE Vec vec_load_part(const Real *x, size_t count) {
    return INTRINSIC(maskload)(x, (__m256i)(LANE_NUMBERS < (RealInt)count));
}

/* Stores 16, 8 and 4 bytes in turn, since AMD's processors run a masked store as microcode. */
ALWAYS_INLINE void vec_store_part(Real *out, Vec v, size_t count) {
    size_t bytes = count * sizeof(Real);
    char *at = (char *)out;
    __m128i rest = _mm256_castsi256_si128((__m256i)v);
    if (bytes & 16) {
        memcpy(at, &rest, 16);
        rest = _mm256_extracti128_si256((__m256i)v, 1);
        at += 16;
    }
    if (bytes & 8) {
        memcpy(at, &rest, 8);
        rest = _mm_unpackhi_epi64(rest, rest);
        at += 8;
    }
    if (bytes & 4)
        memcpy(at, &rest, 4);
}

#if REAL_BITS == 32

ALWAYS_INLINE Vec vec_from_floats(Floats floats) {
    return floats;
}

ALWAYS_INLINE Ints widen_i8(const void *x) {
    return (Ints)_mm256_cvtepi8_epi32(_mm_loadu_si64(x));
}

ALWAYS_INLINE Uints widen_u16(const void *x) {
    return (Uints)_mm256_cvtepu16_epi32(_mm_loadu_si128(x));
}

ALWAYS_INLINE Floats widen_f16(const void *x) {
    return _mm256_cvtph_ps(_mm_loadu_si128(x));
}

ALWAYS_INLINE void store_f16(void *out, Floats floats) {
    _mm_storeu_si128(out, _mm256_cvtps_ph(floats, _MM_FROUND_TO_NEAREST_INT));
}

#else

ALWAYS_INLINE Vec vec_from_floats(Floats floats) {
    return _mm256_cvtps_pd(floats);
}

ALWAYS_INLINE Ints widen_i8(const void *x) {
    int32_t four;
    memcpy(&four, x, sizeof four);
    return (Ints)_mm_cvtepi8_epi32(_mm_cvtsi32_si128(four));
}

ALWAYS_INLINE Uints widen_u16(const void *x) {
    return (Uints)_mm_cvtepu16_epi32(_mm_loadu_si64(x));
}

ALWAYS_INLINE Floats widen_f16(const void *x) {
    return _mm_cvtph_ps(_mm_loadu_si64(x));
}

ALWAYS_INLINE void store_f16(void *out, Floats floats) {
    _mm_storeu_si64(out, _mm_cvtps_ph(floats, _MM_FROUND_TO_NEAREST_INT));
}

#endif
#endif
