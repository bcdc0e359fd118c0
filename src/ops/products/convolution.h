/* convolution.h: convolution of images, each [C, H, W] or a batch [N, C, H, W]. */
#ifndef TWILL_OPS_PRODUCTS_CONVOLUTION_H
#define TWILL_OPS_PRODUCTS_CONVOLUTION_H

#include "ops/op.h"

/* w is [O, C, KH, KW]. It is not flipped, and the padding is zeros. */
Array *tensor_conv2d(Array *x, Array *w, Dim stride, Dim pad);

extern const Op conv2d_op, conv2d_input_op, conv2d_weights_op;

/* The geometry of sliding windows, which pooling shares. */

static inline Dim height_of(const Array *x) {
    return shape_from_end(x->shape, 2);
}

static inline Dim width_of(const Array *x) {
    return shape_from_end(x->shape, 1);
}

static inline Dim window_count(Dim length, Dim window, Dim stride) {
    return (length - window) / stride + 1;
}

/* Fails unless x is an image that a window of this size can slide over. */
void check_windows(const Array *x, Dim height, Dim width, Dim stride, Dim pad);

#endif
