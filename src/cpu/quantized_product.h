/* quantized_product.h: matrix products with a quantised weight, on raw memory.
 *
 * Both give the bits that gemm() gives for the weights code * scale, with the
 * scale and that product each rounded to real, which is F32 or F64. So a row of
 * the result is the same however many rows there are. */
#ifndef TWILL_CPU_QUANTIZED_PRODUCT_H
#define TWILL_CPU_QUANTIZED_PRODUCT_H

#include "cpu/quantize.h"

/* out [count, rows] = x [count, columns] @ transpose(w) */
void quantized_linear(DType real, void *out, const void *x, size_t count, const Quantized *w);

/* out [count, columns] = g [count, rows] @ w */
void quantized_matmul(DType real, void *out, const void *g, size_t count, const Quantized *w);

#endif
