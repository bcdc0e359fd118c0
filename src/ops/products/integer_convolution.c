/* By the integer matrix product, with im2col before it or col2im after it. */
#include "ops/products/integer_convolution.h"

#include "cpu/range.h"
#include "ops/index.h"
#include "ops/integer.h"
#include "ops/join.h"
#include "ops/layout.h"
#include "ops/products/matmul.h"

enum { ROWS = 2, COLUMNS = 3 };

/* The pixel under each tap of each window: [N, C, KH, KW, out_height, out_width]. */
static View *patches_view(const Convolution *size, Shape padded) {
    const size_t taps[] = {size->kernel_height, size->kernel_width};
    const size_t windows[] = {size->out_height, size->out_width};
    View *image = view_whole(padded), *patches = view_new(6);
    for (int i = 0; i < 4; i++)
        patches->axis[i] = image->axis[i];
    for (int i = ROWS; i <= COLUMNS; i++) {
        patches->axis[i + 2] = image->axis[i];
        view_narrow(patches, i, 0, (Dim)taps[i - ROWS], (Dim)size->dilation);
        view_narrow(patches, i + 2, 0, (Dim)windows[i - ROWS], (Dim)size->stride);
    }
    return patches;
}

static Dim taps_of(const Convolution *size) {
    return (Dim)(size->channels * size->kernel_height * size->kernel_width);
}

static Array *as_matrices(const Convolution *size, Array *x, Dim rows) {
    return tensor_reshape(x, SHAPE((Dim)size->batch, (Dim)size->groups, rows,
                                   (Dim)(size->out_height * size->out_width)));
}

static Array *filter_matrices(const Convolution *size, Array *w) {
    return tensor_reshape(w, SHAPE((Dim)size->groups, (Dim)size->filters, taps_of(size)));
}

Array *integer_output(const Convolution *size, Array *x, Array *w) {
    x = tensor_pad(x, ROWS, (Dim)size->pad_height, (Dim)size->pad_height, array_number(0));
    x = tensor_pad(x, COLUMNS, (Dim)size->pad_width, (Dim)size->pad_width, array_number(0));
    Array *patches = tensor_gather(x, (Selection){.view = patches_view(size, x->shape)});
    return tensor_matmul(filter_matrices(size, w), as_matrices(size, patches, taps_of(size)));
}

/* Adds each element of `totals` to the pixel under that tap of that window. */
static Array *add_to_pixels(const Convolution *size, const Array *totals, Shape padded) {
    Array *out = array_filled(I64, padded, 0);
    const View *patches = patches_view(size, padded);
    int64_t *pixels = array_write(out);
    for (size_t i = 0; i < totals->count; i++) {
        size_t rest = i, at = 0;
        for (Dim axis = patches->rank; axis-- > 0;)
            at +=
                take_digit(&rest, patches->axis[axis].size) * patches->axis[axis].stride[IN_ARRAY];
        if (__builtin_add_overflow(pixels[at], array_get_i64(totals, i), &pixels[at]))
            require_exact(INTEGERS_OVERFLOW);
    }
    return out;
}

Array *integer_input(const Convolution *size, Array *y, Array *w) {
    Dim top = (Dim)size->pad_height, bottom = top + (Dim)size->height;
    Dim left = (Dim)size->pad_width, right = left + (Dim)size->width;
    Array *by_tap = tensor_permute(filter_matrices(size, w), (const int[]){0, 2, 1});
    Array *totals = tensor_matmul(by_tap, as_matrices(size, y, (Dim)size->filters));
    Shape shape =
        SHAPE((Dim)size->batch, (Dim)(size->groups * size->channels), bottom + top, right + left);
    Array *padded = add_to_pixels(size, totals, shape);
    return tensor_slice(tensor_slice(padded, ROWS, top, bottom), COLUMNS, left, right);
}
