/* image.h: the geometry of an image, [C, H, W] or a batch [N, C, H, W], and of windows that slide
 * over it. */
#ifndef TWILL_OPS_PRODUCTS_IMAGE_H
#define TWILL_OPS_PRODUCTS_IMAGE_H

#include "tensor/array.h"

static inline Dim height_of(const Array *x) {
    return shape_from_end(x->shape, 2);
}

static inline Dim width_of(const Array *x) {
    return shape_from_end(x->shape, 1);
}

/* The pixels from a window's first tap to its last, or INT64_MAX if they are more. */
Dim window_span(Dim taps, Dim dilation);

/* Whether a window has taps, and fits along an axis of this length with its padding. */
static inline bool window_fits(Dim length, Dim taps, Dim dilation) {
    return taps >= 1 && window_span(taps, dilation) <= length;
}

static inline Dim window_count(Dim length, Dim span, Dim stride) {
    return (length - span) / stride + 1;
}

/* What a message says after a window's size. */
const char *dilation_text(Dim dilation);

/* Each of these fails unless its argument is sound. */

void check_image(const Array *x);
void check_has_pixels(const Array *x);
void check_stride(Dim stride);

/* `what` is a noun with its article, such as "a padding". */
void check_between(const char *what, Dim value, Dim least, Dim most);

/* That a window can slide over an image. */
void check_window(const Array *x, Dim height, Dim width, Dim pad, Dim dilation);

#endif
