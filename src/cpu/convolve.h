/* convolve.h: two-dimensional convolution on raw memory.
 *
 * With x [batch, groups, channels, height, width] padded by zeros, w [groups, filters, channels,
 * kernel_height, kernel_width] and y [batch, groups, filters, out_height, out_width], the sum of
 *
 *     y[n, g, o, i, j] * w[g, o, c, u, v] * x[n, g, c, i * stride + u * dilation,
 *                                                      j * stride + v * dilation]
 *
 * is linear in each of the three. Each function gives its derivative in one of them
 * from the other two, so together they are closed under differentiation.
 *
 * All three arrays are row-major and of type real, F32 or F64. */
#ifndef TWILL_CPU_CONVOLVE_H
#define TWILL_CPU_CONVOLVE_H

#include "kernel/element.h"

/* `channels` and `filters` count those of one group. y may have fewer windows than would fit. */
typedef struct {
    size_t batch, groups, channels, height, width;
    size_t filters, kernel_height, kernel_width;
    size_t stride, dilation, pad_height, pad_width;
    size_t out_height, out_width;
} Convolution;

void convolve_output(DType real, const Convolution *size, void *y, const void *x, const void *w);
void convolve_input(DType real, const Convolution *size, void *x, const void *y, const void *w);
void convolve_weights(DType real, const Convolution *size, void *w, const void *y, const void *x);

#endif
