/* convolution.h: convolution of images, each [C, H, W] or a batch [N, C, H, W], and of signals,
 * each [C, L] or a batch [N, C, L]. No kernel is flipped, and the padding is zeros. */
#ifndef TWILL_OPS_PRODUCTS_CONVOLUTION_H
#define TWILL_OPS_PRODUCTS_CONVOLUTION_H

#include "ops/op.h"

typedef struct {
    Dim stride, pad, dilation, groups;
} Sliding;

/* w is [O, C / groups, KH, KW], or [O, C / groups, K] for a signal. */
Array *tensor_conv2d(Array *x, Array *w, Sliding sliding);
Array *tensor_conv1d(Array *x, Array *w, Sliding sliding);

/* The transpose of tensor_conv2d() in its image. w is [C, O / groups, KH, KW]. Several sizes of
 * image give the same number of windows, and output_pad picks among them. */
Array *tensor_conv_transpose2d(Array *x, Array *w, Sliding sliding, Dim output_pad);

extern const Op conv2d_op, conv2d_input_op, conv2d_weights_op;

#endif
