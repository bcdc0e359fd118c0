/* simd.h: the vectors that math/ and loops/ are written in.
 *
 * Each of those files is built once per target: an instruction set (ISA_AVX2, say) with a float
 * type (REAL_BITS). A Vec holds WIDTH Reals and takes C's operators lane by lane, with a Real
 * standing for all lanes. A comparison gives a Mask, whose lanes are all ones or all zeros.
 * Every operation gives the same bits in a lane on every instruction set.
 *
 * The header of an instruction set supplies:
 *
 *   vec_fma(a, b, c)                  a * b + c, rounded once
 *   vec_min(a, b), vec_max(a, b)      a < b ? a : b, and a > b ? a : b; so b if either is NaN
 *   vec_sqrt, vec_floor, vec_trunc    as in C
 *   mask_any(mask)                    whether any lane is set
 *   vec_load_part(x, count)           count < WIDTH elements and then zeros
 *   vec_store_part(out, v, count)     count < WIDTH elements; neither touches memory past them
 *   vec_shuffle(v, lanes)             v[lanes[i]] in lane i, with lanes[i] taken modulo WIDTH
 *   vec_from_floats(floats)           exact
 *   widen_i8, widen_u16, widen_f16    WIDTH elements of memory as 32-bit lanes
 *   store_f16(out, floats)            WIDTH elements, each rounded to nearest */
#ifndef TWILL_KERNEL_SIMD_SIMD_H
#define TWILL_KERNEL_SIMD_SIMD_H

#include <string.h>

#include "kernel/element.h"

/* KERNEL(f) is f_avx2_f32, f_neon_f64, ...: the name of whatever a target exports. */
#if REAL_BITS == 32
typedef float Real;
typedef int32_t RealInt;
typedef uint32_t RealBits;
#define REAL_DTYPE F32
#define KERNEL(name) FOR_ISA(name, f32)
#elif REAL_BITS == 64
typedef double Real;
typedef int64_t RealInt;
typedef uint64_t RealBits;
#define REAL_DTYPE F64
#define KERNEL(name) FOR_ISA(name, f64)
#else
#error "REAL_BITS must be 32 or 64"
#endif

#if defined(ISA_AVX512)
#define FOR_ISA(name, real) name##_avx512_##real
#define ISA_HEADER "kernel/simd/avx512.h"
#define VECTOR_BYTES 64
#define VECTOR_REGISTERS 32
#elif defined(ISA_AVX2)
#define FOR_ISA(name, real) name##_avx2_##real
#define ISA_HEADER "kernel/simd/avx2.h"
#define VECTOR_BYTES 32
#define VECTOR_REGISTERS 16
#elif defined(ISA_NEON)
#define FOR_ISA(name, real) name##_neon_##real
#define ISA_HEADER "kernel/simd/neon.h"
#define VECTOR_BYTES 16
#define VECTOR_REGISTERS 32
#else
#define FOR_ISA(name, real) name##_portable_##real
#define ISA_HEADER "kernel/simd/portable.h"
#ifndef VECTOR_BYTES /* it may be set as low as one lane */
#define VECTOR_BYTES 16
#endif
#define VECTOR_REGISTERS 16
#endif

#define WIDTH (VECTOR_BYTES * 8 / REAL_BITS)

/* Fully unrolls a loop of constant length, so that an array of vectors stays in registers. Under
 * the sanitizers arrays stay in memory anyway, and unrolled code takes minutes to build. */
#if defined(TWILL_SANITIZE)
#define UNROLL
#elif defined(__clang__)
#define UNROLL _Pragma("clang loop unroll(full)")
#else
#define UNROLL _Pragma("GCC unroll 32")
#endif

/* All have WIDTH lanes. A cast between two of one size keeps the bits. */
typedef Real Vec __attribute__((vector_size(VECTOR_BYTES)));
typedef RealInt Mask __attribute__((vector_size(VECTOR_BYTES)));
typedef RealBits Bits __attribute__((vector_size(VECTOR_BYTES)));
typedef float Floats __attribute__((vector_size(WIDTH * 4)));
typedef double Doubles __attribute__((vector_size(WIDTH * 8)));
typedef int64_t Longs __attribute__((vector_size(WIDTH * 8)));
typedef int32_t Ints __attribute__((vector_size(WIDTH * 4)));
typedef uint32_t Uints __attribute__((vector_size(WIDTH * 4)));

/* For unaligned access. Unlike memcpy, these leave a sanitizer no local variable to guard. */
typedef struct __attribute__((packed, may_alias)) {
    Real value;
} LooseReal;
typedef struct __attribute__((packed, may_alias)) {
    Vec value;
} LooseVec;

ALWAYS_INLINE Real real_load(const Real *x) {
    return ((const LooseReal *)x)->value;
}

ALWAYS_INLINE void real_store(Real *out, Real value) {
    ((LooseReal *)out)->value = value;
}

ALWAYS_INLINE Vec vec_load(const Real *x) {
    return ((const LooseVec *)x)->value;
}

ALWAYS_INLINE void vec_store(Real *out, Vec v) {
    ((LooseVec *)out)->value = v;
}

/* Subtracting +0 changes nothing, not even -0, so the compiler leaves only the broadcast. */
ALWAYS_INLINE Vec vec_broadcast(Real x) {
    return x - (Vec){0};
}

ALWAYS_INLINE Vec vec_select(Mask mask, Vec yes, Vec no) {
    return (Vec)((mask & (Mask)yes) | (~mask & (Mask)no));
}

/* x where the mask is set, else +0. */
ALWAYS_INLINE Vec vec_keep(Mask mask, Vec x) {
    return (Vec)(mask & (Mask)x);
}

/* math/ is also built for a GPU, where a Vec is a plain number (gpu/text/lane.cl). So it reaches
 * bits, lanes and tables only through these. */

#define CONSTANT const
#define LANE(v, i) (v)[i]

ALWAYS_INLINE Bits vec_bits(Vec x) {
    return (Bits)x;
}

ALWAYS_INLINE Vec vec_from_bits(Bits bits) {
    return (Vec)bits;
}

ALWAYS_INLINE bool mask_lane(Mask mask, int lane) {
    return mask[lane];
}

ALWAYS_INLINE uint64_t double_bits(double x) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

/* The upper word of a * b. */
ALWAYS_INLINE uint64_t multiply_high(uint64_t a, uint64_t b) {
    return (uint64_t)((__uint128_t)a * b >> 64);
}

#include ISA_HEADER

ALWAYS_INLINE Vec vec_lane_numbers(void) {
    static const Real numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return vec_load(numbers);
}

/* Loads count < WIDTH elements. The other lanes copy the first, so that padding never sends a
 * formula down its slow path. */
ALWAYS_INLINE Vec vec_load_padded(const Real *x, size_t count) {
    Mask wanted = vec_lane_numbers() < (Real)(int)count;
    return vec_select(wanted, vec_load_part(x, count), vec_broadcast(real_load(x)));
}

/* WIDTH elements from x[index] on, each rounded to a Real. It is meant for a constant dtype. */
ALWAYS_INLINE Vec vec_load_as(const void *x, DType dtype, size_t index) {
    const char *at = (const char *)x + index * dtype_size(dtype);
    switch (dtype) {
    case BOOL:
    case I8:
        return __builtin_convertvector(widen_i8(at), Vec);
    case I32: {
        Ints ints;
        memcpy(&ints, at, sizeof ints);
        return __builtin_convertvector(ints, Vec);
    }
    case I64: {
        Longs longs; /* by way of f64, as element_get() goes */
        memcpy(&longs, at, sizeof longs);
        return __builtin_convertvector(__builtin_convertvector(longs, Doubles), Vec);
    }
    case F16:
        return vec_from_floats(widen_f16(at));
    case BF16:
        return vec_from_floats((Floats)(widen_u16(at) << 16));
    case F32: {
        Floats floats;
        memcpy(&floats, at, sizeof floats);
        return vec_from_floats(floats);
    }
    case F64: {
        Doubles doubles;
        memcpy(&doubles, at, sizeof doubles);
        return __builtin_convertvector(doubles, Vec);
    }
    }
    __builtin_unreachable();
}

#endif
