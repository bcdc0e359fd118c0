/* convolution.h: windows that slide over images, each [C, H, W] or a batch [N, C, H, W]. */
#ifndef TWILL_OPS_CONVOLUTION_H
#define TWILL_OPS_CONVOLUTION_H

#include "tensor/array.h"

/* w is [O, C, KH, KW]. It is not flipped, and the padding is zeros. */
Array *tensor_conv2d(Array *x, Array *w, Dim stride, Dim pad);

/* Windows of k by k. Rows and columns that no whole window covers are left out. */
Array *tensor_maxpool2d(Array *x, Dim k, Dim stride);
Array *tensor_avgpool2d(Array *x, Dim k, Dim stride);

#endif
