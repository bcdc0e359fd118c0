/* bytes.h: integer dot products of bytes, for f32 targets. Every result is exact.
 *
 *   pair_products(u, s)         the sum of the products of each two neighbouring bytes, for u from
 *                               0 to 127
 *   signed_pair_products(a, b)  likewise, for bytes from -127 to 127
 *   add_pairs(shorts)           the sum of each two neighbouring lanes
 *
 * x86 multiplies only unsigned bytes by signed ones, and saturates the sum of a pair. Those ranges
 * keep it below 2^15. */
#ifndef TWILL_KERNEL_SIMD_BYTES_H
#define TWILL_KERNEL_SIMD_BYTES_H

#include "kernel/simd/simd.h"

typedef int8_t Octets __attribute__((vector_size(VECTOR_BYTES)));
typedef int16_t Shorts __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t Ushorts __attribute__((vector_size(VECTOR_BYTES)));

#if defined(ISA_AVX2)

ALWAYS_INLINE Shorts pair_products(Octets u, Octets s) {
    return (Shorts)_mm256_maddubs_epi16((__m256i)u, (__m256i)s);
}

ALWAYS_INLINE Shorts signed_pair_products(Octets a, Octets b) {
    return pair_products((Octets)_mm256_abs_epi8((__m256i)a),
                         (Octets)_mm256_sign_epi8((__m256i)b, (__m256i)a));
}

ALWAYS_INLINE Ints add_pairs(Shorts shorts) {
    return (Ints)_mm256_madd_epi16((__m256i)shorts, _mm256_set1_epi16(1));
}

#elif defined(ISA_AVX512)

ALWAYS_INLINE Shorts pair_products(Octets u, Octets s) {
    return (Shorts)_mm512_maddubs_epi16((__m512i)u, (__m512i)s);
}

ALWAYS_INLINE Shorts signed_pair_products(Octets a, Octets b) {
    __mmask64 negative = _mm512_movepi8_mask((__m512i)a);
    __m512i flipped = _mm512_mask_sub_epi8((__m512i)b, negative, (__m512i){0}, (__m512i)b);
    return pair_products((Octets)_mm512_abs_epi8((__m512i)a), (Octets)flipped);
}

ALWAYS_INLINE Ints add_pairs(Shorts shorts) {
    return (Ints)_mm512_madd_epi16((__m512i)shorts, _mm512_set1_epi16(1));
}

#else

ALWAYS_INLINE Shorts signed_pair_products(Octets a, Octets b) {
#if defined(ISA_NEON)
    int16x8_t low = vmull_s8(vget_low_s8((int8x16_t)a), vget_low_s8((int8x16_t)b));
    return (Shorts)vpaddq_s16(low, vmull_high_s8((int8x16_t)a, (int8x16_t)b));
#else
    Shorts even_a = (Shorts)((Ushorts)a << 8) >> 8, even_b = (Shorts)((Ushorts)b << 8) >> 8;
    return even_a * even_b + ((Shorts)a >> 8) * ((Shorts)b >> 8);
#endif
}

ALWAYS_INLINE Shorts pair_products(Octets u, Octets s) {
    return signed_pair_products(u, s);
}

ALWAYS_INLINE Ints add_pairs(Shorts shorts) {
#if defined(ISA_NEON)
    return (Ints)vpaddlq_s16((int16x8_t)shorts);
#else
    return ((Ints)((Uints)shorts << 16) >> 16) + ((Ints)shorts >> 16);
#endif
}

#endif
#endif
