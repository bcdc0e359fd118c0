/* resize.h: an image, [C, H, W] or a batch [N, C, H, W], sampled at another size. */
#ifndef TWILL_OPS_PRODUCTS_RESIZE_H
#define TWILL_OPS_PRODUCTS_RESIZE_H

#include "tensor/array.h"

typedef enum { BILINEAR, NEAREST } Resampling;

/* NEAREST keeps the dtype, and BILINEAR gives a float. */
Array *tensor_resize(Array *x, Dim height, Dim width, Resampling resampling);

#endif
