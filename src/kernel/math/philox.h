/* philox.h: Philox4x32-10, and the uniform and normal numbers that are made from its words.
 *
 * Philox is the counter-based generator of Salmon, Moraes, Dror and Shaw, "Parallel random numbers:
 * as easy as 1, 2, 3" (2011). Each lane computes one block. It is for f64 targets only. */
#ifndef TWILL_KERNEL_MATH_PHILOX_H
#define TWILL_KERNEL_MATH_PHILOX_H

/* Of the functions in these two headers, only the batched forms are used here. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-function"
#include "kernel/math/logarithm.h"
#include "kernel/math/trigonometry.h"
#pragma GCC diagnostic pop

#include "kernel/simd/wide_multiply.h"

/* A 64-bit word, as 32 bits in the low half of each of two lanes. The upper halves hold garbage,
 * which wide_multiply() ignores, so no round spends time clearing them. */
typedef struct {
    Bits low, high;
} SplitWord;

typedef struct {
    SplitWord first, second;
} PhiloxBlock;

ALWAYS_INLINE SplitWord split_word(Bits word) {
    return (SplitWord){.low = word, .high = word >> 32};
}

ALWAYS_INLINE Bits joined_word(SplitWord word) {
    return word.high << 32 | (word.low & UINT32_MAX);
}

/* The counters of these blocks of a stream, for a DrawKind. */
ALWAYS_INLINE PhiloxBlock philox_counters(Bits numbers, uint64_t kind, uint64_t stream) {
    enum { NUMBER_BITS = 62 };
    Bits none = {0}, wrapped = numbers & (((uint64_t)1 << NUMBER_BITS) - 1);
    return (PhiloxBlock){.first = split_word(wrapped | kind << NUMBER_BITS),
                         .second = split_word(none + stream)};
}

ALWAYS_INLINE PhiloxBlock philox_round(PhiloxBlock x, uint64_t key_low, uint64_t key_high) {
    SplitWord a = split_word(wide_multiply(x.first.low, 0xd2511f53));
    SplitWord b = split_word(wide_multiply(x.second.low, 0xcd9e8d57));
    return (PhiloxBlock){.first = {.low = b.high ^ (x.first.high ^ key_low), .high = b.low},
                         .second = {.low = a.high ^ (x.second.high ^ key_high), .high = a.low}};
}

/* Turns counters into random blocks, in place. */
ALWAYS_INLINE void philox(PhiloxBlock blocks[BATCH], uint64_t key) {
    enum { ROUNDS = 10 };
    uint64_t key_low = key, key_high = key >> 32;
    UNROLL for (int round = 0; round < ROUNDS; round++) {
        EACH(i) blocks[i] = philox_round(blocks[i], key_low, key_high);
        key_low += 0x9e3779b9;
        key_high += 0xbb67ae85;
    }
}

/* The masked bits of each lane times `unit`, a power of two, exactly. It places them in a number
 * whose ulp is the unit, since AVX2 cannot convert 64-bit integers. */
ALWAYS_INLINE Vec bits_times(Bits bits, uint32_t mask, Real unit) {
    Vec anchor = vec_broadcast(0x1p52 * unit);
    return vec_from_bits((bits & mask) | vec_bits(anchor)) - anchor;
}

/* The upper 53 bits of the word, as a fraction. */
ALWAYS_INLINE Vec uniform_from(SplitWord word) {
    return bits_times(word.high, UINT32_MAX, 0x1p-32) + bits_times(word.low, ~0x7ffU, 0x1p-64);
}

/* (word + 1/2) / 2^64, rounded once. It is never 0, and its smallest values, which make the tails
 * of the normal distribution, keep all their bits. */
ALWAYS_INLINE Vec positive_uniform_from(SplitWord word) {
    Vec low = bits_times(word.low, UINT32_MAX, 0x1p-64) + 0x1p-65;
    return bits_times(word.high, UINT32_MAX, 0x1p-32) + low;
}

/* The lowest two bits count quarter turns, and the upper 53 give a rest within an eighth of a turn
 * of zero. So the angle is uniform and needs no reduction. */
ALWAYS_INLINE Angle angle_from(SplitWord word) {
    return (Angle){.rest = pair_of((uniform_from(word) - 0.5) * HALF_PI[0]), .quarters = word.low};
}

/* The Box-Muller transform: a block's first word gives a radius, and its second an angle. */
ALWAYS_INLINE void normals_from(const PhiloxBlock blocks[BATCH], VecBatch *first,
                                VecBatch *second) {
    VecBatch u;
    Angle angles[BATCH];
    EACH(i) u.v[i] = positive_uniform_from(blocks[i].first);
    EACH(i) angles[i] = angle_from(blocks[i].second);
    VecBatch logarithm = log_usual(u), cosine = sines_of(angles, 1), sine = sines_of(angles, 0);
    EACH(i) {
        Vec radius = vec_sqrt(-2 * logarithm.v[i]);
        first->v[i] = radius * cosine.v[i];
        second->v[i] = radius * sine.v[i];
    }
}

#endif
