/* product_dot.h: reads rows of weights as columns, so that each lane works along one row.
 *
 * A slice of each row is transposed in registers, as words of a real's size. In f32, bf16 is
 * unpacked from the words afterwards. Other narrow dtypes are widened beforehand.
 *
 * The functions here take dtype as a constant. */
#ifndef TWILL_KERNEL_LOOPS_PRODUCT_DOT_H
#define TWILL_KERNEL_LOOPS_PRODUCT_DOT_H

#include "kernel/loops/product_parts.h"
#include "kernel/simd/transpose.h"

/* One accumulator is bound by the latency of the multiply-add. So a lone row of A gets two, unless
 * that would read more rows at once than the hardware prefetcher follows. */
enum { LONE_VECTORS = WIDTH < 16 ? 2 : 1, LONE_LANES = LONE_VECTORS * WIDTH };

/* As `dot`, for one row of a and a depth of at least LONE_LANES * DOT_UNIT. Returns the depth that
 * it covered, which is less than two DOT_UNITs short of the whole. */
size_t KERNEL(dot_staggered)(const MatrixC *c, const Real *a, const UnpackedB *b);

ALWAYS_INLINE bool is_paired(DType dtype) {
    return dtype == BF16 && REAL_BITS == 32;
}

/* The columns that are read at once. */
ALWAYS_INLINE int step_of(DType dtype) {
    return is_paired(dtype) ? 2 * SLICE : WIDTH;
}

/* Loads one step of WIDTH rows, from column k on, transposed. */
ALWAYS_INLINE void load_words(Vec words[WIDTH], const char *const *row, size_t k, DType dtype) {
    if (dtype == REAL_DTYPE) {
        load_square(words, row, k * sizeof(Real));
        return;
    }
    if (is_paired(dtype)) {
        load_columns(words, row, k * dtype_size(dtype));
        return;
    }
    Vec wide[WIDTH];
    const char *wide_row[WIDTH];
    UNROLL for (int i = 0; i < WIDTH; i++) {
        wide[i] = vec_load_as(row[i], dtype, k);
        wide_row[i] = (const char *)&wide[i];
    }
    load_square(words, wide_row, 0);
}

/* Column j of a step, from the words that hold it. */
ALWAYS_INLINE Vec unpack(const Vec *words, int j, DType dtype) {
    if (!is_paired(dtype))
        return words[j];
    Bits word = (Bits)words[j / 2];
    return (Vec)(j % 2 ? word & 0xffff0000 : word << 16);
}

#endif
