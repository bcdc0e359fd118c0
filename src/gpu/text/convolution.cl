/* convolution.cl: for product.cl, the three products of a convolution, with a matrix for each of
 * its groups. A tap is a channel and a place in the kernel; a window is an image and a place in
 * the output.
 *
 *   OUTPUT    weights [filters, taps]     @ patches [taps, windows]
 *   WEIGHTS   output [filters, windows]   @ patches' [windows, taps]
 *   INPUT     weights' [taps, filters]    @ output [filters, windows], which pixels.cl adds up */
typedef ConvolutionLayout Layout;

ALWAYS_INLINE Index weight_at(Layout c, Index group, Index filter, Index tap) {
    return (group * (Index)c.filters + filter) *
               (Index)(c.channels * c.kernel_height * c.kernel_width) +
           tap;
}

ALWAYS_INLINE Index output_at(Layout c, Index group, Index filter, Index window) {
    Index area = c.out_height * c.out_width, image = window / area;
    return ((image * (Index)c.groups + group) * (Index)c.filters + filter) * area + window % area;
}

ALWAYS_INLINE Real patch(Layout c, GLOBAL const STORED(B) * x, Index group, Index tap,
                         Index window) {
    Index kernel_row = tap / (Index)c.kernel_width, out_row = window / (Index)c.out_width;
    Index channel = kernel_row / (Index)c.kernel_height, image = out_row / (Index)c.out_height;
    Index i = out_row % (Index)c.out_height * (Index)c.stride - (Index)c.pad_height +
              kernel_row % (Index)c.kernel_height * (Index)c.dilation;
    Index j = window % (Index)c.out_width * (Index)c.stride - (Index)c.pad_width +
              tap % (Index)c.kernel_width * (Index)c.dilation;
    if (i < 0 || i >= (Index)c.height || j < 0 || j >= (Index)c.width)
        return 0;
    Index plane = (image * (Index)c.groups + group) * (Index)c.channels + channel;
    return LOAD(B, x[(plane * (Index)c.height + i) * (Index)c.width + j]);
}

#if defined(OUTPUT)

#define A_ALONG_K true
#define B_ALONG_K false
#define load_a(c, w, t, i, k) (Real) LOAD(A, w[weight_at(c, t, i, k)])
#define load_b(c, x, t, k, j) patch(c, x, t, k, j)
#define place_in_c(c, size, t, i, j) output_at(c, t, i, j)

#elif defined(WEIGHTS)

#define A_ALONG_K true
#define B_ALONG_K true
#define load_a(c, y, t, i, k) (Real) LOAD(A, y[output_at(c, t, i, k)])
#define load_b(c, x, t, k, j) patch(c, x, t, j, k)
#define place_in_c(c, size, t, i, j) weight_at(c, t, i, j)

#elif defined(INPUT)

#define A_ALONG_K false
#define B_ALONG_K false
#define load_a(c, w, t, i, k) (Real) LOAD(A, w[weight_at(c, t, k, i)])
#define load_b(c, y, t, k, j) (Real) LOAD(B, y[output_at(c, t, k, j)])
#define place_in_c(c, size, t, i, j) (((t) * (Index)size.m + (i)) * (Index)size.n + (j))

#endif
