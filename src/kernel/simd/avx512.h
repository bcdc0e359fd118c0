/* avx512.h: the operations of simd.h in AVX-512 (F, DQ, BW and VL). */
#ifndef TWILL_KERNEL_SIMD_AVX512_H
#define TWILL_KERNEL_SIMD_AVX512_H

#include <immintrin.h>

#if REAL_BITS == 32
#define INTRINSIC(name) _mm512_##name##_ps
#else
#define INTRINSIC(name) _mm512_##name##_pd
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

/* SIMDe's roundscale is a macro that does not put its mode in parentheses. */
ALWAYS_INLINE Vec vec_floor(Vec x) {
    return INTRINSIC(roundscale)(x, (_MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC));
}

ALWAYS_INLINE Vec vec_trunc(Vec x) {
    return INTRINSIC(roundscale)(x, (_MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC));
}

ALWAYS_INLINE Vec vec_shuffle(Vec v, Mask lanes) {
    return INTRINSIC(permutexvar)((__m512i)lanes, v);
}

ALWAYS_INLINE Vec vec_load_part(const Real *x, size_t count) {
    return INTRINSIC(maskz_loadu)((1U << count) - 1, x);
}

ALWAYS_INLINE void vec_store_part(Real *out, Vec v, size_t count) {
    INTRINSIC(mask_storeu)(out, (1U << count) - 1, v);
}

#if REAL_BITS == 32

ALWAYS_INLINE bool mask_any(Mask mask) {
    return _mm512_movepi32_mask((__m512i)mask) != 0;
}

ALWAYS_INLINE Vec vec_from_floats(Floats floats) {
    return floats;
}

ALWAYS_INLINE Ints widen_i8(const void *x) {
    return (Ints)_mm512_cvtepi8_epi32(_mm_loadu_si128(x));
}

ALWAYS_INLINE Uints widen_u16(const void *x) {
    return (Uints)_mm512_cvtepu16_epi32(_mm256_loadu_si256(x));
}

ALWAYS_INLINE Floats widen_f16(const void *x) {
    return _mm512_cvtph_ps(_mm256_loadu_si256(x));
}

ALWAYS_INLINE void store_f16(void *out, Floats floats) {
    _mm256_storeu_si256(out, _mm512_cvtps_ph(floats, _MM_FROUND_TO_NEAREST_INT));
}

#else

ALWAYS_INLINE bool mask_any(Mask mask) {
    return _mm512_movepi64_mask((__m512i)mask) != 0;
}

ALWAYS_INLINE Vec vec_from_floats(Floats floats) {
    return _mm512_cvtps_pd(floats);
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

#endif
#endif
