/* lane.cl: kernel/simd/simd.h for a GPU, where a thread is one lane and a Vec is a plain number.
 *
 * A comparison gives 1 here, and not all ones. So only the lowest bit of a Mask counts, and C's
 * bitwise operators still combine masks. */
#ifndef TWILL_GPU_TEXT_LANE_CL
#define TWILL_GPU_TEXT_LANE_CL

#if REAL_BITS == 32
typedef float Real;
typedef uint32_t RealBits;
#define vec_bits float_bits
#define vec_from_bits float_from_bits
#else
typedef double Real;
typedef uint64_t RealBits;
#define vec_bits double_bits
#define vec_from_bits double_from_bits
#endif

typedef Real Vec;
typedef RealBits Bits;
typedef int Mask;

#define ISA_PORTABLE
#define WIDTH 1
#define LANE(v, i) (v)
#define mask_lane(mask, i) mask_any(mask)

ALWAYS_INLINE bool mask_any(Mask mask) {
    return mask & 1;
}

ALWAYS_INLINE Vec vec_broadcast(Real x) {
    return x;
}

ALWAYS_INLINE Vec vec_select(Mask mask, Vec yes, Vec no) {
    return mask_any(mask) ? yes : no;
}

ALWAYS_INLINE Vec vec_keep(Mask mask, Vec x) {
    return vec_select(mask, x, 0);
}

ALWAYS_INLINE Vec vec_min(Vec a, Vec b) {
    return a < b ? a : b;
}

ALWAYS_INLINE Vec vec_max(Vec a, Vec b) {
    return a > b ? a : b;
}

ALWAYS_INLINE Vec vec_fma(Vec a, Vec b, Vec c) {
    return fma(a, b, c);
}

#define vec_sqrt sqrt
#define vec_floor floor
#define vec_trunc trunc

#endif
