/* pixels.cl: col2im. A thread adds the totals [groups, taps, windows] of the windows that cover
 * its pixel, in the row-major order of the windows. */

/* The window along an axis whose tap meets the position, or -1. */
ALWAYS_INLINE Index window_over(ConvolutionLayout c, Index position, Index tap, Index windows) {
    Index corner = position - tap * (Index)c.dilation, window = corner / (Index)c.stride;
    return corner >= 0 && window * (Index)c.stride == corner && window < windows ? window : -1;
}

KERNEL(ConvolutionLayout c, GLOBAL Real *x, GLOBAL const Real *totals) {
    Index row = THREAD / (Index)c.width, plane = row / (Index)c.height;
    Index channels = c.groups * c.channels, image = plane / channels;
    if (image >= (Index)c.batch)
        return;
    Index padded_row = row % (Index)c.height + (Index)c.pad_height;
    Index padded_column = THREAD % (Index)c.width + (Index)c.pad_width;
    Real sum = 0;
    for (Index u = c.kernel_height - 1; u >= 0; u--) {
        Index i = window_over(c, padded_row, u, c.out_height);
        for (Index v = c.kernel_width - 1; v >= 0 && i >= 0; v--) {
            Index j = window_over(c, padded_column, v, c.out_width);
            Index tap = (plane % channels * (Index)c.kernel_height + u) * (Index)c.kernel_width + v;
            Index sheet = tap * (Index)c.batch + image;
            if (j >= 0)
                sum += totals[(sheet * (Index)c.out_height + i) * (Index)c.out_width + j];
        }
    }
    x[THREAD] = sum;
}
