/* codes.h: the kernels for quantised weights, which are integer codes times a scale.
 *
 * A matrix is stored in bands of BAND_ROWS rows, each band transposed. So a vector's lanes hold
 * different rows, as the order of a product requires, and yet memory is read from front to back
 * with no shuffling. A code stands for code * scale, with the scale and the product each rounded
 * to a real. */
#ifndef TWILL_KERNEL_CODES_H
#define TWILL_KERNEL_CODES_H

#include "base/common.h"

enum {
    BAND_ROWS = 32,
    CODE_GROUP = 32, /* the 4-bit codes of a row that share a scale; at 8 bits, all of them do */

    /* A short band is read as if it were full, up to this many bytes past its scales or codes. */
    BAND_OVERRUN = BAND_ROWS * sizeof(double),
};

/* Codes are in two's complement. At 4 bits a byte holds two columns of a row, the even one in its
 * low half, and a spare half is 0. */
typedef struct {
    int bits;             /* 8 or 4 */
    size_t rows, columns; /* rows <= BAND_ROWS */
    double *scales;       /* [groups of a row, rows] */
    uint8_t *codes;       /* [bytes of a row, rows] */
} CodeBand;

/* A range of columns starts at `first`, a multiple of CODE_GROUP. The range's weights are reals
 * [count, BAND_ROWS], however few rows the band has. */
typedef struct {
    /* out [rows] = band @ x [columns], each element a blocked chain as in gemm.h. */
    void (*dot)(void *out, const CodeBand *band, const void *x);

    /* Dequantises a range of columns. Consecutive columns of out are out_step apart. */
    void (*decode)(void *out, size_t out_step, const CodeBand *band, size_t first, size_t count);

    /* Updates the running maximum magnitude of each of BAND_ROWS rows. NaN is ignored. */
    void (*raise_largest)(void *largest, const void *weights, size_t count);

    /* Stores the codes nearest to the weights times their row's factor, with halves going away
     * from zero and NaN to 0. count is at most CODE_GROUP. */
    void (*encode)(const CodeBand *band, size_t first, size_t count, const void *weights,
                   const void *factors);
} CodeKernels;

static inline int largest_code(int bits) {
    return (1 << (bits - 1)) - 1;
}

#endif
