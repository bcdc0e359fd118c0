/* wide_multiply.h: the widening product of 32-bit integers, in 64-bit lanes.
 *
 * Compilers do not find the instruction for it in the portable form. */
#ifndef TWILL_KERNEL_SIMD_WIDE_MULTIPLY_H
#define TWILL_KERNEL_SIMD_WIDE_MULTIPLY_H

#include "kernel/simd/simd.h"

#if REAL_BITS == 64

/* The low half of each lane, times the factor. */
ALWAYS_INLINE Bits wide_multiply(Bits x, uint32_t factor) {
#if defined(ISA_AVX512)
    return (Bits)_mm512_mul_epu32((__m512i)x, _mm512_set1_epi64(factor));
#elif defined(ISA_AVX2)
    return (Bits)_mm256_mul_epu32((__m256i)x, _mm256_set1_epi64x(factor));
#elif defined(ISA_NEON)
    return (Bits)vmull_n_u32(vmovn_u64((uint64x2_t)x), factor);
#else
    for (int i = 0; i < WIDTH; i++)
        LANE(x, i) = (uint64_t)(uint32_t)LANE(x, i) * factor;
    return x;
#endif
}

#endif
#endif
