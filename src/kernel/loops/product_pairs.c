/* product_pairs.c: makes the pairs of bf16 that `vdpbf16ps` multiplies. product.h defines them. */
#include "kernel/loops/product_parts.h"

#ifdef HAS_PAIR_PRODUCT

typedef uint16_t Halves __attribute__((vector_size(VECTOR_BYTES)));
enum { HALVES = 2 * WIDTH };

/* The prefetch distance. */
enum { LINES_AHEAD = 4 };

ALWAYS_INLINE Halves load_halves(const void *x, size_t index, size_t end) {
    const void *at = element_address(x, BF16, index);
    if (LIKELY(end - index >= HALVES))
        return (Halves)_mm512_loadu_si512(at);
    return (Halves)_mm512_maskz_loadu_epi16((1U << (end - index)) - 1, at);
}

/* Tracks each lane's least magnitude, less one so that a zero wraps round to the greatest. */
ALWAYS_INLINE Halves track_least(Halves least, Bits pairs) {
    return (Halves)_mm512_min_epu16((__m512i)least, (__m512i)(((Halves)pairs & 0x7fff) - 1));
}

ALWAYS_INLINE unsigned least_exponent(Halves least) {
    __m512i low = (__m512i)((Bits)least & 0xffff), high = (__m512i)((Bits)least >> 16);
    return (_mm512_reduce_min_epu32(_mm512_min_epu32(low, high)) + 1) >> 7;
}

static unsigned pair_along(void *out, const void *x, size_t x_step, size_t lines, size_t length) {
    Halves least = ~(Halves){0};
    size_t count = ceil_div(length, 2);
    for (size_t i = 0; i < lines; i++) {
        const void *line = element_address(x, BF16, i * x_step);
        for (size_t j = 0; j < count; j += WIDTH) {
            __builtin_prefetch(element_address(line, BF16, LINES_AHEAD * x_step + 2 * j));
            Bits both = (Bits)load_halves(line, 2 * j, length);
            least = track_least(least, both);
            store_up_to((Real *)out + i * count + j, (Vec)(both << 16 | both >> 16), count - j);
        }
    }
    return least_exponent(least);
}

ALWAYS_INLINE Bits load_widened(const void *x, size_t index, size_t end) {
    const void *at = element_address(x, BF16, index);
    if (LIKELY(end - index >= WIDTH))
        return widen_u16(at);
    return (Bits)_mm512_cvtepu16_epi32(_mm256_maskz_loadu_epi16((1U << (end - index)) - 1, at));
}

static unsigned pair_across(void *out, const void *x, size_t x_step, size_t lines, size_t length) {
    Halves least = ~(Halves){0};
    for (size_t i = 0; i < lines; i += 2) {
        const void *line = element_address(x, BF16, i * x_step);
        for (size_t j = 0; j < length; j += WIDTH) {
            __builtin_prefetch(element_address(line, BF16, LINES_AHEAD * x_step + j));
            __builtin_prefetch(element_address(line, BF16, (LINES_AHEAD + 1) * x_step + j));
            Bits both = load_widened(line, j, length) << 16;
            if (i + 1 < lines)
                both |= load_widened(line, x_step + j, x_step + length);
            least = track_least(least, both);
            store_up_to((Real *)out + i / 2 * length + j, (Vec)both, length - j);
        }
    }
    return least_exponent(least);
}

const PairKernels KERNEL(pair_kernels) = {.along = pair_along, .across = pair_across};

#endif
