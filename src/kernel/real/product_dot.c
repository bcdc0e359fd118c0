/* The kernel for a few rows against the rows of a weight matrix, which it reads once, in place.
 *
 * A lane works along one row of weights. A slice of each row is transposed in registers, as
 * words of a real's size. Narrow encodings are unpacked from the words afterwards if shifts and
 * masks can do it, and are otherwise widened beforehand.
 *
 * Most functions here take a Form as a constant, and so are compiled once for each. */
#include "kernel/real/product_parts.h"
#include "kernel/simd_transpose.h"

#define AS_REALS (REAL_BITS == 32 ? AS_F32 : AS_F64)

enum {
    MOST_VECTORS = 2,
    MOST_LANES = MOST_VECTORS * WIDTH,

    /* Rows a multiple of ALIAS_BYTES apart compete for the same WAYS places in L1. */
    WAYS = 8,
    ALIAS_BYTES = 4096,
    LAG_BYTES = 256,
};

typedef struct {
    Encoding encoding;
    int rows, vectors; /* of sums */
} Form;

/* Some rows of weights, and the rows of a that meet them. Past the last row of either,
 * that row is repeated, and the sums that it gives are dropped. */
typedef struct {
    const char *weights[MOST_LANES];
    const double *scales[MOST_LANES];
    const Real *a[DOT_ROWS];
} Band;

typedef struct {
    Vec scale[MOST_VECTORS];
    Vec sum[DOT_ROWS][MOST_VECTORS];
} Registers;

ALWAYS_INLINE int bits_of(Encoding encoding) {
    static const int bits[] = {
        [AS_F64] = 64, [AS_F32] = 32, [AS_BF16] = 16, [AS_F16] = 16, [AS_INT8] = 8, [AS_INT4] = 4};
    return bits[encoding];
}

ALWAYS_INLINE bool must_widen(Encoding encoding) {
    return encoding != AS_REALS && encoding < AS_INT8 && !(encoding == AS_BF16 && REAL_BITS == 32);
}

/* The depth of one step: a slice of each row, or a vector if it is widened. */
ALWAYS_INLINE int step_of(Encoding encoding) {
    return must_widen(encoding) ? WIDTH : SLICE_BYTES * 8 / bits_of(encoding);
}

/* The integer in `bits` bits of each word, from bit `low` up. */
ALWAYS_INLINE Vec signed_field(Bits words, int low, int bits) {
#if REAL_BITS == 32
    return __builtin_convertvector((Mask)(words << (32 - bits - low)) >> (32 - bits), Vec);
#else
    /* AVX2 cannot convert 64-bit integers, but the low bits of 2^52 count units. */
    Vec zero = vec_broadcast(0x1p52 + (1 << (bits - 1)));
    return (Vec)((words >> low & ((1 << bits) - 1)) ^ (Bits)zero) - zero;
#endif
}

/* Column j of a step, from the words that hold it. */
ALWAYS_INLINE Vec unpack(const Vec *words, int j, Vec scale, Encoding encoding) {
    if (encoding == AS_REALS || must_widen(encoding))
        return words[j];
    int bits = bits_of(encoding), low = j * bits % REAL_BITS;
    Bits word = (Bits)words[j * bits / REAL_BITS];
    if (encoding == AS_BF16)
        return (Vec)(low ? word & 0xffff0000 : word << 16);
    return signed_field(word, low, bits) * scale;
}

ALWAYS_INLINE void load_words(Vec *words, const char *const *row, size_t k, Encoding encoding) {
    if (!must_widen(encoding)) {
        load_columns(words, row, k * bits_of(encoding) / 8);
        return;
    }
    Vec wide[WIDTH];
    const char *wide_row[WIDTH];
    UNROLL for (int i = 0; i < WIDTH; i++) {
        wide[i] = vec_load_as(row[i],
                              encoding == AS_F32   ? F32
                              : encoding == AS_F16 ? F16
                                                   : BF16,
                              k);
        wide_row[i] = (const char *)&wide[i];
    }
    UNROLL for (int j = 0; j < WIDTH; j += SLICE) {
        load_columns(words + j, wide_row, j * sizeof(Real));
    }
}

ALWAYS_INLINE Vec load_scales(const double *const *row, size_t group) {
    Vec scale = {0};
    UNROLL for (int i = 0; i < WIDTH; i++) {
        scale[i] = (Real)row[i][group];
    }
    return scale;
}

ALWAYS_INLINE void add_terms(Registers *r, const Band *band, int v, Vec column, size_t k,
                             Form form) {
    UNROLL for (int i = 0; i < form.rows; i++) {
        r->sum[i][v] = vec_fma(vec_broadcast(real_at(band->a[i], k)), column, r->sum[i][v]);
    }
}

/* One step for the vectors from `first` to `last`. Vector v is at depth k - v * lag. */
ALWAYS_INLINE void add_step(Registers *r, const Band *band, int first, int last, size_t k,
                            size_t lag, Form form) {
    Vec words[MOST_VECTORS][WIDTH];
    UNROLL for (int v = first; v <= last; v++) {
        load_words(words[v], band->weights + v * WIDTH, k - v * lag, form.encoding);
        if (form.encoding == AS_INT4)
            r->scale[v] = load_scales(band->scales + v * WIDTH, (k - v * lag) / CODE_GROUP);
    }
    UNROLL for (int j = 0; j < step_of(form.encoding); j++) {
        UNROLL for (int v = first; v <= last; v++) {
            Vec column = unpack(words[v], j, r->scale[v], form.encoding);
            add_terms(r, band, v, column, k - v * lag + j, form);
        }
    }
}

/* For reals that do not fill a step. */
ALWAYS_INLINE void add_column(Registers *r, const Band *band, size_t k, Form form) {
    UNROLL for (int v = 0; v < form.vectors; v++) {
        Vec column = {0};
        UNROLL for (int i = 0; i < WIDTH; i++) {
            column[i] = real_at(band->weights[v * WIDTH + i], k);
        }
        add_terms(r, band, v, column, k, form);
    }
}

/* Where the rows of two vectors would evict each other, the second runs a little behind. */
ALWAYS_INLINE void add_depths(Registers *r, const Band *band, size_t depth, size_t row_bytes,
                              Form form) {
    size_t k = 0, step = step_of(form.encoding), end = depth - depth % step;
    size_t lag = LAG_BYTES * 8 / bits_of(form.encoding);
    bool can_lag = form.vectors == 2 && 2 * WIDTH > WAYS && form.encoding != AS_INT4;
    if (!can_lag || row_bytes % ALIAS_BYTES != 0 || end < 4 * lag)
        lag = 0;

    for (; k < lag; k += step)
        add_step(r, band, 0, 0, k, lag, form);
    for (; k < end; k += step)
        add_step(r, band, 0, form.vectors - 1, k, lag, form);
    for (; can_lag && k < end + lag; k += step)
        add_step(r, band, 1, 1, k, lag, form);
    for (k = end; form.encoding == AS_REALS && k < depth; k++)
        add_column(r, band, k, form);
}

/* The columns of the result from `column` on, as many as there are lanes. */
ALWAYS_INLINE void dot_band(const Chains *out, const Scalars *a, const Rows *b, size_t first,
                            size_t column, Form form) {
    Band band;
    size_t lanes = min_size(out->columns - column, form.vectors * WIDTH);
    UNROLL for (int lane = 0; lane < form.vectors * WIDTH; lane++) {
        size_t row = column + min_size(lane, lanes - 1);
        size_t group = form.encoding == AS_INT4 ? first / CODE_GROUP : 0;
        band.weights[lane] =
            (const char *)b->data + row * b->row_bytes + first * bits_of(form.encoding) / 8;
        if (form.encoding >= AS_INT8)
            band.scales[lane] = b->scales + row * b->row_scales + group;
    }
    Real *out_row[DOT_ROWS];
    UNROLL for (int i = 0; i < form.rows; i++) {
        size_t row = min_size(i, out->rows - 1);
        band.a[i] = (const Real *)a->data + row * a->row_step;
        out_row[i] = (Real *)out->data + row * out->row_step + column;
    }

    Registers r;
    UNROLL for (int v = 0; v < form.vectors; v++) {
        size_t lane = v * WIDTH;
        r.scale[v] = form.encoding == AS_INT8 ? load_scales(band.scales + lane, 0) : (Vec){0};
        UNROLL for (int i = 0; i < form.rows; i++) {
            r.sum[i][v] = out->resume && lane < lanes ? load_up_to(out_row[i] + lane, lanes - lane)
                                                      : (Vec){0};
        }
    }
    add_depths(&r, &band, out->depth, b->row_bytes, form);
    UNROLL for (int v = 0; v < form.vectors; v++) {
        size_t lane = v * WIDTH;
        UNROLL for (int i = 0; i < form.rows; i++) {
            if (lane < lanes)
                store_up_to(out_row[i] + lane, r.sum[i][v], lanes - lane);
        }
    }
}

ALWAYS_INLINE void dot_bands(const Chains *out, const Scalars *a, const Rows *b, size_t first,
                             Form form) {
    for (size_t column = 0; column < out->columns; column += form.vectors * WIDTH)
        dot_band(out, a, b, first, column, form);
}

/* A lone vector of sums spends most of its time waiting for itself, so one row gets two, unless
 * one vector of reals already keeps up with memory. */
ALWAYS_INLINE void dot_encoded(const Chains *out, const Scalars *a, const Rows *b, size_t first,
                               Encoding encoding) {
    if (out->rows > 1)
        dot_bands(out, a, b, first, (Form){encoding, DOT_ROWS, 1});
    else
        dot_bands(out, a, b, first,
                  (Form){encoding, 1, encoding == AS_REALS && WIDTH >= WAYS ? 1 : 2});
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
