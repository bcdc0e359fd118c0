/* The kernels that move a product's operands and results into place, and the table of them all. */
#include "kernel/real/product_parts.h"
#include "kernel/simd_transpose.h"

static void pack(void *out, size_t panel_step, const void *x, size_t x_step, size_t depth,
                 size_t columns) {
    for (size_t k = 0; k < depth; k++) {
        const Real *from = (const Real *)x + k * x_step;
        Real *to = (Real *)out + k * PANEL_WIDTH;
        size_t j = 0;
        for (; j + PANEL_WIDTH <= columns; j += PANEL_WIDTH, to += panel_step)
            UNROLL for (int v = 0; v < TILE_VECTORS; v++) {
                vec_store(to + v * WIDTH, vec_load(from + j + v * WIDTH));
            }
        for (; j < columns; j += WIDTH, to += WIDTH)
            vec_store(to, load_up_to(from + j, columns - j));
    }
}

/* At most WIDTH rows, and at least SLICE columns. */
ALWAYS_INLINE void transpose_band(Real *out, size_t out_step, const Real *x, size_t x_step,
                                  size_t rows, size_t columns) {
    const char *row[WIDTH];
    UNROLL for (size_t i = 0; i < WIDTH; i++) {
        row[i] = (const char *)(x + min_size(i, rows - 1) * x_step);
    }
    for (size_t next = 0; next < columns; next += SLICE) {
        size_t j = min_size(next, columns - SLICE); /* the last slice overlaps the one before */
        Vec column[SLICE];
        load_columns(column, row, j * sizeof(Real));
        UNROLL for (int i = 0; i < SLICE; i++) {
            store_up_to(out + (j + i) * out_step, column[i], rows);
        }
    }
}

static void transpose(void *out_data, size_t out_step, const void *x_data, size_t x_step,
                      size_t rows, size_t columns) {
    Real *out = out_data;
    const Real *x = x_data;
    if (columns < SLICE) {
        for (size_t j = 0; j < columns; j++)
            for (size_t i = 0; i < rows; i++)
                out[j * out_step + i] = real_at(x, i * x_step + j);
    } else if (rows < WIDTH) {
        transpose_band(out, out_step, x, x_step, rows, columns);
    } else {
        for (size_t next = 0; next < rows; next += WIDTH) {
            size_t i = min_size(next, rows - WIDTH);
            transpose_band(out + i, out_step, x + i * x_step, x_step, WIDTH, columns);
        }
    }
}

static void decode_int8(Real *out, const uint8_t *codes, Real scale, size_t count) {
    size_t j = 0;
    for (; j + WIDTH <= count; j += WIDTH)
        vec_store(out + j, vec_load_as(codes, I8, j) * scale);
    for (; j < count; j++)
        out[j] = (Real)code_at(codes, AS_INT8, j) * scale;
}

/* Each code is first moved to the top of a byte of its own, where its sign extends. */
static void decode_group(Real *out, const uint8_t *codes, Real scale) {
    uint16_t spread[CODE_GROUP / 2];
    for (int i = 0; i < CODE_GROUP / 2; i++)
        spread[i] = (codes[i] << 4 | codes[i] << 8) & 0xf0f0;
    UNROLL for (int j = 0; j < CODE_GROUP; j += WIDTH) {
        Ints code = widen_i8((const char *)spread + j) >> 4;
        vec_store(out + j, __builtin_convertvector(code, Vec) * scale);
    }
}

static void decode_int4(Real *out, const uint8_t *codes, const double *scales, size_t begin,
                        size_t end) {
    for (size_t j = begin; j < end;) {
        Real scale = (Real)scales[j / CODE_GROUP];
        if (j % CODE_GROUP == 0 && j + CODE_GROUP <= end) {
            decode_group(out + (j - begin), codes + j / 2, scale);
            j += CODE_GROUP;
        } else {
            out[j - begin] = (Real)code_at(codes, AS_INT4, j) * scale;
            j++;
        }
    }
}

static void decode(void *out, const Rows *x, size_t row, size_t first, size_t count) {
    const uint8_t *codes = (const uint8_t *)x->data + row * x->row_bytes;
    const double *scales = x->scales + row * x->row_scales;
    if (x->encoding == AS_INT8)
        decode_int8(out, codes + first, (Real)scales[0], count);
    else
        decode_int4(out, codes, scales, first, first + count);
}

static void add_rows(void *out, size_t out_step, size_t stride, const void *x, size_t rows,
                     size_t columns) {
    Real *to = out;
    const Real *from = x;
    for (size_t i = 0; i < rows; i++, to += out_step, from += columns) {
        if (stride == 1) {
            size_t j = 0;
            for (; j + WIDTH <= columns; j += WIDTH)
                vec_store(to + j, vec_load(to + j) + vec_load(from + j));
            size_t rest = columns - j;
            if (rest > 0)
                vec_store_part(to + j, vec_load_part(to + j, rest) + vec_load_part(from + j, rest),
                               rest);
        } else {
            for (size_t j = 0; j < columns; j++)
                to[j * stride] += from[j];
        }
    }
}

const ProductKernels KERNEL(product_kernels) = {
    .vector_width = WIDTH,
    .panel_width = PANEL_WIDTH,
    .multiply = KERNEL(multiply),
    .dot = KERNEL(dot),
    .pack = pack,
    .transpose = transpose,
    .decode = decode,
    .add_rows = add_rows,
    .codes = &KERNEL(code_kernels),
};
