/* transpose.h: in-register transposes, which load rows of memory as vectors of columns.
 *
 * Shuffles are cheap only within a slice, 16 bytes of a vector. So loads put each
 * slice where it belongs, and all that is left is to transpose within slices.
 *
 * Each instruction set supplies:
 *
 *   load_slices(row, offset)       slice s from row[s * SLICE] + offset
 *   zip_low(a, b), zip_high(a, b)  in each slice, that half of a's lanes interleaved with b's */
#ifndef TWILL_KERNEL_SIMD_TRANSPOSE_H
#define TWILL_KERNEL_SIMD_TRANSPOSE_H

#include "kernel/simd/simd.h"

enum { SLICE_BYTES = 16, SLICE = SLICE_BYTES / sizeof(Real) };

#if defined(ISA_AVX2) || defined(ISA_AVX512)

ALWAYS_INLINE __m128 load_slice(const char *x) {
    __m128 slice;
    memcpy(&slice, x, sizeof slice);
    return slice;
}

ALWAYS_INLINE Vec load_slices(const char *const *row, size_t offset) {
#ifdef ISA_AVX512
    __m512 v = _mm512_castps128_ps512(load_slice(row[0] + offset));
    v = _mm512_insertf32x4(v, load_slice(row[SLICE] + offset), 1);
    v = _mm512_insertf32x4(v, load_slice(row[2 * SLICE] + offset), 2);
    return (Vec)_mm512_insertf32x4(v, load_slice(row[3 * SLICE] + offset), 3);
#else
    __m256 v = _mm256_castps128_ps256(load_slice(row[0] + offset));
    return (Vec)_mm256_insertf128_ps(v, load_slice(row[SLICE] + offset), 1);
#endif
}

ALWAYS_INLINE Vec zip_low(Vec a, Vec b) {
    return INTRINSIC(unpacklo)(a, b);
}

ALWAYS_INLINE Vec zip_high(Vec a, Vec b) {
    return INTRINSIC(unpackhi)(a, b);
}

#else

ALWAYS_INLINE Vec load_slices(const char *const *row, size_t offset) {
    Vec v;
    memcpy(&v, row[0] + offset, sizeof v);
    return v;
}

#if REAL_BITS == 32
#define ZIP(a, b, from) ((Vec){(a)[from], (b)[from], (a)[(from) + 1], (b)[(from) + 1]})
#else
#define ZIP(a, b, from) ((Vec){(a)[from], (b)[from]})
#endif

ALWAYS_INLINE Vec zip_low(Vec a, Vec b) {
    return ZIP(a, b, 0);
}

ALWAYS_INLINE Vec zip_high(Vec a, Vec b) {
    return ZIP(a, b, SLICE / 2);
}

#endif

ALWAYS_INLINE void transpose_slices(Vec v[SLICE]) {
    UNROLL for (int round = 1; round < SLICE; round *= 2) {
        Vec zipped[SLICE];
        UNROLL for (int i = 0; i < SLICE / 2; i++) {
            zipped[2 * i] = zip_low(v[i], v[i + SLICE / 2]);
            zipped[2 * i + 1] = zip_high(v[i], v[i + SLICE / 2]);
        }
        UNROLL for (int i = 0; i < SLICE; i++) {
            v[i] = zipped[i];
        }
    }
}

/* Lane i of column[j] gets the bits of real j of the slice at row[i] + offset. */
ALWAYS_INLINE void load_columns(Vec column[SLICE], const char *const row[WIDTH], size_t offset) {
    UNROLL for (int i = 0; i < SLICE; i++) {
        column[i] = load_slices(row + i, offset);
    }
    transpose_slices(column);
}

/* Likewise for a whole vector of each row. The loads finish with a few rows before they touch the
 * next few, since all the rows may map to one cache set. */
ALWAYS_INLINE void load_square(Vec column[WIDTH], const char *const row[WIDTH], size_t offset) {
    UNROLL for (int i = 0; i < SLICE; i++) {
        UNROLL for (int j = 0; j < WIDTH; j += SLICE) {
            column[j + i] = load_slices(row + i, offset + j * sizeof(Real));
        }
    }
    UNROLL for (int j = 0; j < WIDTH; j += SLICE) {
        transpose_slices(column + j);
    }
}

#endif
