/* immintrin.h: AVX-512 for a processor that has only AVX2, from SIMDe. It is for tests only. */
#include_next <immintrin.h>

#ifndef TWILL_SIMDE_IMMINTRIN_H
#define TWILL_SIMDE_IMMINTRIN_H

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

/* SIMDe 0.7 lacks the rest. Each is two of its AVX2 form, or goes a lane at a time. */

#define BOTH_HALVES(Whole, convert, low, high)                                                     \
    ((union {                                                                                      \
         __typeof__(convert(low)) halves[2];                                                       \
         Whole whole;                                                                              \
     }){{convert(low), convert(high)}}                                                             \
         .whole)
#define HALF(x, which) _mm256_extractf128_si256((__m256i)(x), which)

#undef _mm512_cvtepi8_epi32
#undef _mm512_cvtepu16_epi32
#undef _mm512_cvtph_ps
#undef _mm512_cvtps_pd
#undef _mm512_cvtps_ph
#define _mm512_cvtepi8_epi32(x) BOTH_HALVES(__m512i, _mm256_cvtepi8_epi32, x, _mm_srli_si128(x, 8))
#define _mm512_cvtepu16_epi32(x) BOTH_HALVES(__m512i, _mm256_cvtepu16_epi32, HALF(x, 0), HALF(x, 1))
#define _mm512_cvtph_ps(x) BOTH_HALVES(__m512, _mm256_cvtph_ps, HALF(x, 0), HALF(x, 1))
#define _mm512_cvtps_pd(x)                                                                         \
    BOTH_HALVES(__m512d, _mm256_cvtps_pd, (__m128)HALF(x, 0), (__m128)HALF(x, 1))
#define _mm512_cvtps_ph(x, rounding)                                                               \
    _mm256_set_m128i(_mm256_cvtps_ph(((const __m256 *)&(x))[1], rounding),                         \
                     _mm256_cvtps_ph(((const __m256 *)&(x))[0], rounding))

/* Its alias for this one takes the arguments of the masked form. */
#undef _mm512_madd_epi16
#define _mm512_madd_epi16 simde_mm512_madd_epi16

static inline void *copy_lanes(void *to, const void *from, unsigned mask, size_t size) {
    for (size_t lane = 0; lane < 64 / size; lane++)
        if (mask >> lane & 1)
            memcpy((char *)to + lane * size, (const char *)from + lane * size, size);
    return to;
}

#undef _mm512_maskz_loadu_ps
#undef _mm512_maskz_loadu_pd
#undef _mm512_mask_storeu_ps
#undef _mm512_mask_storeu_pd
#define _mm512_maskz_loadu_ps(mask, x) (*(__m512 *)copy_lanes(&(__m512){0}, x, mask, 4))
#define _mm512_maskz_loadu_pd(mask, x) (*(__m512d *)copy_lanes(&(__m512d){0}, x, mask, 8))
#define _mm512_mask_storeu_ps(out, mask, v) copy_lanes(out, &(v), mask, 4)
#define _mm512_mask_storeu_pd(out, mask, v) copy_lanes(out, &(v), mask, 8)

#endif
