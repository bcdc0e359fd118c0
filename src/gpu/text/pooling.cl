/* pooling.cl: where in its plane each window's first maximum or NaN lies. Padding never wins. */
KERNEL(PoolingSizes size, GLOBAL int32_t *out, GLOBAL const STORED(X) * x) {
    Index row = THREAD / (Index)size.columns, plane = row / (Index)size.rows, width = size.width;
    if (plane >= (Index)size.planes)
        return;
    Index top = row % (Index)size.rows * (Index)size.stride - (Index)size.pad;
    Index left = THREAD % (Index)size.columns * (Index)size.stride - (Index)size.pad;
    Index bottom = least(top + size.side, size.height), right = least(left + size.side, width);
    top = top < 0 ? 0 : top;
    left = left < 0 ? 0 : left;

    x += plane * (Index)size.height * width;
    VALUE(X) best = -INFINITY;
    Index position = least(top, size.height - 1) * width + least(left, width - 1);
    for (Index i = top; i < bottom; i++) {
        for (Index j = left; j < right; j++) {
            VALUE(X) value = LOAD(X, x[i * width + j]);
            if (!isnan(best) && !(value <= best)) {
                best = value;
                position = i * width + j;
            }
        }
    }
    out[THREAD] = position;
}
