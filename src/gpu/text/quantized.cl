/* quantized.cl: for product.cl, a matrix times a quantised weight of so many BITS, or times its
 * transpose. B is the bytes of the scales and then the codes, in the bands of kernel/codes.h. */
typedef QuantizedLayout Layout;

#define A_ALONG_K true
#define B_ALONG_K (!TRANSPOSED) /* a band holds neighbouring rows together */

ALWAYS_INLINE Real weight(Layout w, GLOBAL const int8_t *bytes, Index row, Index column) {
    Index lane = row % BAND_ROWS, band = row - lane, rows = least(BAND_ROWS, w.rows - band);
    GLOBAL const double *scales = (GLOBAL const double *)bytes + band * (Index)w.row_scales;
    GLOBAL const int8_t *codes =
        bytes + (Index)(w.rows * w.row_scales * sizeof(double)) + band * (Index)w.row_bytes;
#if BITS == 8
    return (Real)codes[column * rows + lane] * (Real)scales[lane];
#else
    int field = codes[column / 2 * rows + lane] >> column % 2 * 4;
    return (Real)((field & 7) - (field & 8)) * (Real)scales[column / CODE_GROUP * rows + lane];
#endif
}

ALWAYS_INLINE Real load_a(Layout w, GLOBAL const STORED(A) * a, Index t, Index i, Index k) {
    return LOAD(A, a[i * (Index)(TRANSPOSED ? w.columns : w.rows) + k]);
}

ALWAYS_INLINE Real load_b(Layout w, GLOBAL const int8_t *b, Index t, Index k, Index j) {
    return TRANSPOSED ? weight(w, b, j, k) : weight(w, b, k, j);
}

ALWAYS_INLINE Index place_in_c(Layout w, ProductSizes size, Index t, Index i, Index j) {
    return i * (Index)size.n + j;
}
