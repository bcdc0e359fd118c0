/* Resizing is separable: it gathers along the width, and then along the height. */
#include "ops/products/resize.h"

#include "ops/elementwise.h"
#include "ops/index.h"
#include "ops/layout.h"
#include "ops/products/image.h"

/* One axis of an image, and its length before and after. */
typedef struct {
    int axis, rank;
    Dim from, to;
} Stretch;

/* A number for each new pixel, which broadcasts against the image. */
static Array *new_along(Stretch stretch, DType dtype) {
    Shape shape = shape_part(SHAPE(1, 1, 1, 1), 0, stretch.rank);
    return array_new(dtype, shape_with(shape, stretch.axis, stretch.to));
}

static Array *pixels_at(Array *x, Array *positions, Stretch stretch) {
    return tensor_gather(x, selection_along(x->shape, positions, stretch.axis));
}

/* New pixel i is old pixel floor(i * from / to). That is rounded in f32 for every dtype, so as to
 * pick the pixels that a model trained in PyTorch saw. */
static Array *sample_nearest(Array *x, Stretch stretch) {
    Array *positions = new_along(stretch, I32);
    int32_t *position = array_write(positions);
    float scale = (float)stretch.from / (float)stretch.to;
    for (Dim i = 0; i < stretch.to; i++)
        position[i] = (int32_t)min_size((size_t)((float)i * scale), stretch.from - 1);
    return pixels_at(x, positions, stretch);
}

/* The centre of new pixel i lies at (i + 1/2) * from / to - 1/2 among the old ones. */
static Array *sample_linearly(Array *x, Stretch stretch) {
    Array *before = new_along(stretch, I32), *after = new_along(stretch, I32);
    Array *before_weight = new_along(stretch, x->dtype),
          *after_weight = new_along(stretch, x->dtype);
    Dim unit = 2 * stretch.to, last = (stretch.from - 1) * unit;
    for (Dim i = 0; i < stretch.to; i++) {
        Dim centre = (2 * i + 1) * stretch.from - stretch.to;
        centre = centre < 0 ? 0 : centre > last ? last : centre;
        Dim pixel = centre / unit, past = centre % unit;
        ((int32_t *)array_write(before))[i] = (int32_t)pixel;
        ((int32_t *)array_write(after))[i] = (int32_t)(pixel + (past > 0));
        /* A centre that meets a pixel takes two halves of it, since 0 times an infinity is NaN. */
        double share = past > 0 ? (double)past / (double)unit : 0.5;
        element_set(array_write(before_weight), x->dtype, (size_t)i, 1 - share);
        element_set(array_write(after_weight), x->dtype, (size_t)i, share);
    }
    Array *first = tensor_mul(pixels_at(x, before, stretch), before_weight);
    return tensor_add(first, tensor_mul(pixels_at(x, after, stretch), after_weight));
}

static Array *resize_axis(Array *x, int axis, Dim length, Resampling resampling) {
    Stretch stretch = {
        .axis = axis, .rank = x->shape.rank, .from = x->shape.dim[axis], .to = length};
    check_positions_fit(stretch.from);
    if (stretch.from == stretch.to)
        return x;
    /* An empty or hollow x needs only the shape, however long the axis is. */
    if (x->count == 0 || array_is_hollow(x))
        return tensor_broadcast(tensor_slice(x, axis, 0, 1), shape_with(x->shape, axis, length));
    return (resampling == NEAREST ? sample_nearest : sample_linearly)(x, stretch);
}

Array *tensor_resize(Array *x, Dim height, Dim width, Resampling resampling) {
    check_image(x);
    check_has_pixels(x);
    check_between("a height", height, 1, INT32_MAX);
    check_between("a width", width, 1, INT32_MAX);
    DType dtype = resampling == NEAREST ? x->dtype : dtype_fractional(x->dtype);
    x = resampling == NEAREST ? x : tensor_cast(x, dtype_real(dtype));
    x = resize_axis(x, x->shape.rank - 1, width, resampling);
    return tensor_cast(resize_axis(x, x->shape.rank - 2, height, resampling), dtype);
}
