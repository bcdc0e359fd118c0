#include "ops/products/image.h"

#include <inttypes.h>

#include "base/error.h"

Dim window_span(Dim taps, Dim dilation) {
    Dim gaps;
    return __builtin_mul_overflow(taps - 1, dilation, &gaps) || gaps == INT64_MAX ? INT64_MAX
                                                                                  : gaps + 1;
}

void check_image(const Array *x) {
    if (x->shape.rank != 3 && x->shape.rank != 4)
        fail("expected an image of shape [C, H, W] or [N, C, H, W], found %s",
             shape_text(x->shape));
}

void check_has_pixels(const Array *x) {
    if (height_of(x) == 0 || width_of(x) == 0)
        fail("expected an image of at least 1 by 1, found one of shape %s", shape_text(x->shape));
}

void check_stride(Dim stride) {
    if (stride < 1)
        fail("expected a stride of 1 or more, found %" PRId64, stride);
}

void check_between(const char *what, Dim value, Dim least, Dim most) {
    if (value < least || value > most)
        fail("expected %s from %" PRId64 " to %" PRId64 ", found %" PRId64, what, least, most,
             value);
}

const char *dilation_text(Dim dilation) {
    return dilation > 1 ? scratch_text(", dilated by %" PRId64 ",", dilation) : "";
}

void check_window(const Array *x, Dim height, Dim width, Dim pad, Dim dilation) {
    if (!window_fits(height_of(x) + 2 * pad, height, dilation) ||
        !window_fits(width_of(x) + 2 * pad, width, dilation))
        fail("a window of %" PRId64 " by %" PRId64 "%s does not fit in an image of shape %s",
             height, width, dilation_text(dilation), shape_text(x->shape));
}
