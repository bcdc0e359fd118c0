/* pooling.h: the maximum or mean of each window of an image, [C, H, W] or a batch [N, C, H, W]. */
#ifndef TWILL_OPS_PRODUCTS_POOLING_H
#define TWILL_OPS_PRODUCTS_POOLING_H

#include "ops/op.h"

/* Windows of k by k. Rows and columns that no whole window covers are left out. The padding is at
 * most k / 2, so every window holds a pixel. It is -inf to a maximum, and 0 to a mean. */
Array *tensor_maxpool2d(Array *x, Dim k, Dim stride, Dim pad);
Array *tensor_avgpool2d(Array *x, Dim k, Dim stride, Dim pad);

extern const Op window_argmax_op;

#endif
