/* matrices.cl: for product.cl, batches of plain matrices, each read as it is or transposed. */
typedef MatrixLayout Layout;

ALWAYS_INLINE Real load_a(Layout layout, GLOBAL const STORED(A) * a, Index t, Index i, Index k) {
    Index at = i * (Index)layout.a.row + k * (Index)layout.a.column;
    return LOAD(A, a[t * (Index)layout.a.batch + at]);
}

ALWAYS_INLINE Real load_b(Layout layout, GLOBAL const STORED(B) * b, Index t, Index k, Index j) {
    Index at = k * (Index)layout.b.row + j * (Index)layout.b.column;
    return LOAD(B, b[t * (Index)layout.b.batch + at]);
}

ALWAYS_INLINE Index place_in_c(Layout layout, ProductSizes size, Index t, Index i, Index j) {
    return (t * (Index)size.m + i) * (Index)size.n + j;
}
