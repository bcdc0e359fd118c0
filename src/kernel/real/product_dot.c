/* The kernel for a few rows against the rows of a weight matrix, which it reads once, in place.
 *
 * A lane works along one row of weights. A slice of each row is transposed in registers as
 * words of a real's size. Narrow encodings are unpacked from the words afterwards if a shift and
 * a mask can do it, and are otherwise widened beforehand. */
#include "kernel/real/product_parts.h"
#include "kernel/simd_transpose.h"

#define AS_REALS (REAL_BITS == 32 ? AS_F32 : AS_F64)

/* One vector of sums would spend most of its time waiting for itself. */
enum { VECTORS = 2, LANES = VECTORS * WIDTH };

/* LANES rows of weights and the rows of a that meet them. Past the last row of either,
 * that row is repeated, and the sums that it gives are dropped. */
typedef struct {
    const char *weights[LANES];
    const double *scales[LANES];
    const Real *a[DOT_ROWS];
    Vec scale[VECTORS];
    Vec sum[DOT_ROWS][VECTORS];
} Band;

/* The functions below take rows and encoding as constants. */

ALWAYS_INLINE int bits_of(Encoding encoding) {
    static const int bits[] = {
        [AS_F64] = 64, [AS_F32] = 32, [AS_BF16] = 16, [AS_F16] = 16, [AS_INT8] = 8, [AS_INT4] = 4};
    return bits[encoding];
}

ALWAYS_INLINE bool can_unpack(Encoding encoding) {
    return encoding == AS_REALS || encoding >= AS_INT8 || (encoding == AS_BF16 && REAL_BITS == 32);
}

/* The weights at a place in the words, counted from the low end. */
ALWAYS_INLINE Vec unpack(Vec words, int place, Vec scale, Encoding encoding) {
    if (encoding == AS_REALS)
        return words;
    if (encoding == AS_BF16)
        return (Vec)(place ? (Bits)words & 0xffff0000 : (Bits)words << 16);

    /* The low bits of `whole` count units, so a code put there needs no conversion. */
    const Real whole = REAL_BITS == 32 ? 0x1p23 : 0x1p52;
    int bits = bits_of(encoding);
    Vec zero = vec_broadcast(whole + (Real)(1 << (bits - 1)));
    Bits code = (Bits)words >> place * bits & ((1 << bits) - 1);
    return ((Vec)(code ^ (Bits)zero) - zero) * scale;
}

ALWAYS_INLINE void load_scales(Band *band, size_t group) {
    Real scale[LANES];
    UNROLL for (int lane = 0; lane < LANES; lane++) scale[lane] = (Real)band->scales[lane][group];
    UNROLL for (int v = 0; v < VECTORS; v++) band->scale[v] = vec_load(scale + v * WIDTH);
}

ALWAYS_INLINE void add_terms(Band *band, int v, Vec weights, size_t k, int rows) {
    UNROLL for (int i = 0; i < rows; i++) {
        Vec left = vec_broadcast(real_at(band->a[i], k));
        band->sum[i][v] = vec_fma(left, weights, band->sum[i][v]);
    }
}

/* The slice at an offset into each row of weights, which starts at depth k. */
ALWAYS_INLINE void add_slice(Band *band, const char *const *weights, size_t offset, size_t k,
                             int rows, Encoding encoding) {
    int places = REAL_BITS / bits_of(encoding);
    Vec words[VECTORS][SLICE];
    UNROLL for (int v = 0; v < VECTORS; v++) load_columns(words[v], weights + v * WIDTH, offset);
    UNROLL for (int word = 0; word < SLICE; word++)
        UNROLL for (int place = 0; place < places; place++) UNROLL for (int v = 0; v < VECTORS; v++)
            add_terms(band, v, unpack(words[v][word], place, band->scale[v], encoding),
                      k + word * places + place, rows);
}

/* WIDTH columns from depth k on. */
ALWAYS_INLINE void add_widened(Band *band, size_t k, int rows, Encoding encoding) {
    DType dtype = encoding == AS_F32 ? F32 : encoding == AS_BF16 ? BF16 : F16;
    Vec widened[LANES];
    const char *weights[LANES];
    UNROLL for (int lane = 0; lane < LANES; lane++) {
        widened[lane] = vec_load_as(band->weights[lane], dtype, k);
        weights[lane] = (const char *)&widened[lane];
    }
    UNROLL for (int j = 0; j < WIDTH; j += SLICE)
        add_slice(band, weights, j * sizeof(Real), k + j, rows, AS_REALS);
}

/* Reals that do not fill a slice. */
ALWAYS_INLINE void add_column(Band *band, size_t k, int rows) {
    UNROLL for (int v = 0; v < VECTORS; v++) {
        Vec weights = {0};
        UNROLL for (int lane = 0; lane < WIDTH; lane++) weights[lane] =
            real_at(band->weights[v * WIDTH + lane], k);
        add_terms(band, v, weights, k, rows);
    }
}

ALWAYS_INLINE void dot_band(const Chains *out, const Scalars *a, const Rows *b, size_t first,
                            size_t column, int rows, Encoding encoding) {
    Band band;
    size_t lanes = min_size(out->columns - column, LANES);
    UNROLL for (size_t lane = 0; lane < LANES; lane++) {
        size_t row = column + min_size(lane, lanes - 1);
        band.weights[lane] =
            (const char *)b->data + row * b->row_bytes + first * bits_of(encoding) / 8;
        if (encoding >= AS_INT8)
            band.scales[lane] = b->scales + row * b->row_scales;
    }
    Real *out_row[DOT_ROWS];
    UNROLL for (int i = 0; i < rows; i++) {
        size_t row = min_size(i, out->rows - 1);
        band.a[i] = (const Real *)a->data + row * a->row_step;
        out_row[i] = (Real *)out->data + row * out->row_step + column;
        UNROLL for (size_t v = 0; v < VECTORS; v++) {
            band.scale[v] = band.sum[i][v] = (Vec){0};
            if (out->resume && v * WIDTH < lanes)
                band.sum[i][v] = load_up_to(out_row[i] + v * WIDTH, lanes - v * WIDTH);
        }
    }

    if (encoding == AS_INT8)
        load_scales(&band, 0);
    size_t k = 0, depth = out->depth, bits = bits_of(encoding);
    size_t stride = can_unpack(encoding) ? SLICE_BYTES * 8 / bits : WIDTH;
    for (; k + stride <= depth; k += stride) {
        if (encoding == AS_INT4)
            load_scales(&band, (first + k) / CODE_GROUP);
        if (can_unpack(encoding))
            add_slice(&band, band.weights, k * bits / 8, k, rows, encoding);
        else
            add_widened(&band, k, rows, encoding);
    }
    for (; encoding == AS_REALS && k < depth; k++)
        add_column(&band, k, rows);

    UNROLL for (int i = 0; i < rows; i++)
        UNROLL for (size_t v = 0; v < VECTORS; v++) if (v * WIDTH < lanes)
            store_up_to(out_row[i] + v * WIDTH, band.sum[i][v], lanes - v * WIDTH);
}

ALWAYS_INLINE void dot_encoded(const Chains *out, const Scalars *a, const Rows *b, size_t first,
                               Encoding encoding) {
    for (size_t column = 0; column < out->columns; column += LANES) {
        if (out->rows == 1)
            dot_band(out, a, b, first, column, 1, encoding);
        else
            dot_band(out, a, b, first, column, DOT_ROWS, encoding);
    }
}

void KERNEL(dot)(const Chains *out, const Scalars *a, const Rows *b, size_t first) {
    if (b->encoding == AS_INT4)
        dot_encoded(out, a, b, first, AS_INT4);
    else if (b->encoding == AS_INT8)
        dot_encoded(out, a, b, first, AS_INT8);
    else if (b->encoding == AS_F16)
        dot_encoded(out, a, b, first, AS_F16);
    else if (b->encoding == AS_BF16)
        dot_encoded(out, a, b, first, AS_BF16);
    else if (b->encoding == AS_F32 && REAL_BITS == 64)
        dot_encoded(out, a, b, first, AS_F32);
    else
        dot_encoded(out, a, b, first, AS_REALS);
}
