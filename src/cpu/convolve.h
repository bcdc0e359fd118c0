/* convolve.h: two-dimensional convolution on raw memory, lowered to the matrix product.
 *
 * With x [batch, channels, height, width] padded by zeros, w [filters, channels,
 * kernel_height, kernel_width] and y [batch, filters, out_height, out_width], the
 * sum of  y[n, o, i, j] * w[o, c, u, v] * x[n, c, i * stride + u, j * stride + v]
 * is linear in each of the three. Each function gives its derivative in one of them
 * from the other two, so together they are closed under differentiation.
 *
 * All three arrays are row-major and of type real, F32 or F64. */
#ifndef TWILL_CPU_CONVOLVE_H
#define TWILL_CPU_CONVOLVE_H

#include "kernel/element.h"

typedef struct {
    size_t batch, channels, height, width;
    size_t filters, kernel_height, kernel_width;
    size_t stride, pad;
    size_t out_height, out_width;
} Convolution;

void convolve_output(DType real, const Convolution *size, void *y, const void *x, const void *w);
void convolve_input(DType real, const Convolution *size, void *x, const void *y, const void *w);
void convolve_weights(DType real, const Convolution *size, void *w, const void *y, const void *x);

#endif
