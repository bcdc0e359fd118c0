/* quantize.h: weight matrices packed into 8 or 4 bits an element.
 *
 * A weight is a small integer, its code, times the scale of its group. At 8 bits
 * a group is a whole row; at 4 it is CODE_GROUP consecutive columns.
 *
 * The two products give the bits that gemm() gives for the weights code * scale,
 * with the scale and that product each rounded to real. So a row of the result
 * is the same however many rows there are. */
#ifndef TWILL_QUANTIZE_H
#define TWILL_QUANTIZE_H

#include "tensor/array.h"

typedef struct {
    Object object;
    int bits; /* 8 or 4 */
    size_t rows, columns;
    double *scales; /* one for each group, row by row */

    /* Two's complement, row by row, directly after the scales. At 4 bits each row
     * starts on a new byte, the even column is the low half and a spare half is 0. */
    uint8_t *codes;
} Quantized;

/* A temporary whose quantized_bytes() bytes at `scales` are left for the caller to fill. */
Quantized *quantized_new(int bits, size_t rows, size_t columns);

/* The size of the scales and the codes together, for rows and columns below 2^31. */
size_t quantized_bytes_for(int bits, size_t rows, size_t columns);

static inline size_t quantized_bytes(const Quantized *w) {
    return quantized_bytes_for(w->bits, w->rows, w->columns);
}

int quantized_code(const Quantized *w, size_t row, size_t column);

/* A temporary. w has rank 2 and any dtype, and bits is 8 or 4. */
Quantized *quantize(const Array *w, int bits);

/* out [count, rows] = x [count, columns] @ transpose(w), in real, which is F32 or F64. */
void quantized_linear(DType real, void *out, const void *x, size_t count, const Quantized *w);

/* out [count, columns] = g [count, rows] @ w, likewise. */
void quantized_matmul(DType real, void *out, const void *g, size_t count, const Quantized *w);

#endif
