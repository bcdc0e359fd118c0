/* codes.c: the kernels for quantised weights.
 *
 *   dot            matrix times vector, dequantising in registers
 *   decode         dequantises a block, for GEMM
 *   raise_largest  and encode: absmax quantisation
 *
 * A column of a band is BAND_VECTORS vectors. Functions that take `bits` as a constant are compiled
 * once for each width. */
#include "kernel/kernel.h"
#include "kernel/loops/product_parts.h"
#include "kernel/math/narrow.h"

enum {
    BAND_VECTORS = BAND_ROWS / WIDTH,
    PREFETCH_BYTES = 1024, /* out-of-order execution alone does not reach this far */
};

typedef struct {
    Vec at[BAND_VECTORS];
} BandColumn;

ALWAYS_INLINE uint8_t *codes_from(const CodeBand *band, size_t column, int bits) {
    return band->codes + column * bits / 8 * band->rows;
}

/* The address is computed as an integer, because a pointer past the end would be undefined. */
ALWAYS_INLINE void prefetch_after(const void *x) {
    __builtin_prefetch((void *)((uintptr_t)x + PREFETCH_BYTES)); // NOLINT(*-int-to-ptr): see above
}

ALWAYS_INLINE void load_scales(BandColumn *scale, const CodeBand *band, size_t column, int bits) {
    const double *scales = band->scales + (bits == 8 ? 0 : column / CODE_GROUP * band->rows);
    UNROLL for (int v = 0; v < BAND_VECTORS; v++) {
        prefetch_after(scales + v * WIDTH);
        scale->at[v] = vec_load_as(scales, F64, v * WIDTH);
    }
}

/* Vector v of the weights in a run of bytes. At 4 bits, `odd` picks one of its two columns. */
ALWAYS_INLINE Vec weights_at(const uint8_t *bytes, int v, bool odd, const BandColumn *scale,
                             int bits) {
    Ints code = widen_i8(bytes + v * WIDTH);
    if (bits == 4)
        code = odd ? code >> 4 : (Ints)((Uints)code << 28) >> 28;
    return __builtin_convertvector(code, Vec) * scale->at[v];
}

ALWAYS_INLINE void add_column(BandColumn *sum, Real x, const uint8_t *bytes, bool odd,
                              const BandColumn *scale, int bits) {
    UNROLL for (int v = 0; v < BAND_VECTORS; v++) {
        Vec weights = weights_at(bytes, v, odd, scale, bits);
        sum->at[v] = vec_fma(vec_broadcast(x), weights, sum->at[v]);
    }
}

/* Adds the terms of the columns from k up to end, which share their scales. */
ALWAYS_INLINE void add_group(BandColumn *sum, const CodeBand *band, const Real *x, size_t k,
                             size_t end, int bits) {
    BandColumn scale;
    load_scales(&scale, band, k, bits);
    const uint8_t *bytes = codes_from(band, k, bits);
    size_t to_odd = bits == 8 ? band->rows : 0;
    for (; k + 2 <= end; k += 2, bytes += to_odd + band->rows) {
        prefetch_after(bytes);
        add_column(sum, real_load(x + k), bytes, false, &scale, bits);
        add_column(sum, real_load(x + k + 1), bytes + to_odd, true, &scale, bits);
    }
    if (k < end)
        add_column(sum, real_load(x + k), bytes, false, &scale, bits);
}

ALWAYS_INLINE void dot_codes(Real *out, const CodeBand *band, const Real *x, int bits) {
    size_t group = bits == 8 ? SUM_BLOCK : CODE_GROUP;
    BandColumn total = {0};
    for (size_t block = 0; block < band->columns; block += SUM_BLOCK) {
        size_t end = min_size(block + SUM_BLOCK, band->columns);
        BandColumn sum = {0};
        for (size_t k = block; k < end; k += group)
            add_group(&sum, band, x, k, min_size(k + group, end), bits);
        UNROLL for (int v = 0; v < BAND_VECTORS; v++) {
            total.at[v] = block > 0 ? total.at[v] + sum.at[v] : sum.at[v];
        }
    }
    memcpy(out, &total, band->rows * sizeof *out);
}

static void dot(void *out, const CodeBand *band, const void *x) {
    if (band->bits == 8)
        dot_codes(out, band, x, 8);
    else
        dot_codes(out, band, x, 4);
}

ALWAYS_INLINE void decode_codes(Real *out, size_t out_step, CodeBand band, size_t first, size_t end,
                                int bits) {
    for (size_t group = first; group < end; group += CODE_GROUP) {
        BandColumn scale;
        load_scales(&scale, &band, group, bits);
        for (size_t k = group; k < min_size(group + CODE_GROUP, end); k++, out += out_step) {
            const uint8_t *bytes = codes_from(&band, k, bits);
            prefetch_after(bytes);
            UNROLL for (int v = 0; v < BAND_VECTORS; v++) {
                vec_store(out + v * WIDTH, weights_at(bytes, v, k % 2, &scale, bits));
            }
        }
    }
}

static void decode(void *out, size_t out_step, const CodeBand *band, size_t first, size_t count) {
    if (band->bits == 8)
        decode_codes(out, out_step, *band, first, first + count, 8);
    else
        decode_codes(out, out_step, *band, first, first + count, 4);
}

static void raise_largest(void *largest, const void *weights, size_t count) {
    BandColumn most;
    memcpy(&most, largest, sizeof most);
    const Real *column = weights;
    for (size_t k = 0; k < count; k++, column += BAND_ROWS) {
        UNROLL for (int v = 0; v < BAND_VECTORS; v++) {
            most.at[v] = vec_max(vec_abs(vec_load(column + v * WIDTH)), most.at[v]);
        }
    }
    memcpy(largest, &most, sizeof most);
}

/* At 4 bits, the next column's codes follow. */
ALWAYS_INLINE void store_codes(uint8_t *out, size_t rows, const int32_t *codes, int bits) {
    uint8_t bytes[BAND_ROWS];
    for (int i = 0; i < BAND_ROWS; i++)
        bytes[i] = (uint8_t)(bits == 8 ? codes[i] : (codes[i] & 0xf) + codes[BAND_ROWS + i] * 16);
    if (LIKELY(rows == BAND_ROWS))
        memcpy(out, bytes, BAND_ROWS);
    else
        memcpy(out, bytes, rows);
}

/* Rounds all the codes before narrowing any, since a wide load of recent narrow stores defeats
 * store forwarding. */
ALWAYS_INLINE void encode_codes(CodeBand band, size_t first, size_t count, const Real *weights,
                                const Real *factors, int bits) {
    int32_t codes[(CODE_GROUP + 1) * BAND_ROWS];
    for (size_t at = 0; at < count * BAND_ROWS; at += BAND_ROWS) {
        UNROLL for (int i = 0; i < BAND_ROWS; i += WIDTH) {
            Vec scaled = vec_load(weights + at + i) * vec_load(factors + i);
            Ints nearest = nearest_codes(scaled, (Real)largest_code(bits));
            memcpy(codes + at + i, &nearest, sizeof nearest);
        }
    }
    memset(codes + count * BAND_ROWS, 0, BAND_ROWS * sizeof *codes);
    for (size_t k = 0; k < count; k += 8 / bits)
        store_codes(codes_from(&band, first + k, bits), band.rows, codes + k * BAND_ROWS, bits);
}

static void encode(const CodeBand *band, size_t first, size_t count, const void *weights,
                   const void *factors) {
    if (band->bits == 8)
        encode_codes(*band, first, count, weights, factors, 8);
    else
        encode_codes(*band, first, count, weights, factors, 4);
}

const CodeKernels KERNEL(code_kernels) = {
    .dot = dot, .decode = decode, .raise_largest = raise_largest, .encode = encode};
