/* product.c: packing and transposing for GEMM, a scalar loop for tiny products, and the table of
 * all the product kernels. */
#include "base/memory.h"
#include "kernel/loops/product_parts.h"
#include "kernel/simd/transpose.h"

/* The prefetch distance. The hardware prefetches along a row, but not across short rows. */
enum { ROWS_AHEAD = 8 };

static void multiply_tiny(void *out_data, const Matrix *a, const Matrix *b, ProductSize size) {
    Real *out = out_data;
    for (size_t t = 0; t < size.batch; t++) {
        for (size_t i = 0; i < size.m; i++) {
            const Real *row = (const Real *)a->data + t * a->batch_step + i * a->row_step;
            const Real *column = (const Real *)b->data + t * b->batch_step;
            for (size_t j = 0; j < size.n; j++, column += b->column_step) {
                Real sum = 0;
                for (size_t k = 0; k < size.k; k++)
                    sum = real_fma(real_at(row, k * a->column_step),
                                   real_at(column, k * b->row_step), sum);
                *out++ = sum;
            }
        }
    }
}

static void pack(void *out, size_t panel_step, const void *x, size_t x_step, size_t depth,
                 size_t columns) {
    for (size_t k = 0; k < depth; k++) {
        const Real *from = (const Real *)x + k * x_step;
        Real *to = (Real *)out + k * PANEL_WIDTH;
        size_t j = 0;
        for (; j + PANEL_WIDTH <= columns; j += PANEL_WIDTH, to += panel_step) {
            UNROLL for (int v = 0; v < TILE_VECTORS; v++) {
                if (v * VECTOR_BYTES % CACHE_LINE == 0)
                    __builtin_prefetch(from + ROWS_AHEAD * x_step + j + v * WIDTH);
                vec_store(to + v * WIDTH, vec_load(from + j + v * WIDTH));
            }
        }
        for (; j < columns; j += WIDTH, to += WIDTH)
            vec_store(to, load_up_to(from + j, columns - j));
    }
}

/* Transposes at most WIDTH rows. The last row is repeated to fill the lanes. */
ALWAYS_INLINE void transpose_band(Real *out, size_t out_step, const Real *x, size_t x_step,
                                  size_t rows, size_t lanes, size_t columns) {
    const char *row[WIDTH];
    UNROLL for (size_t i = 0; i < WIDTH; i++) {
        row[i] = (const char *)(x + min_size(i, rows - 1) * x_step);
    }
    if (columns < SLICE) {
        for (size_t j = 0; j < columns; j++)
            UNROLL for (size_t i = 0; i < WIDTH; i++) {
                if (i < lanes)
                    memcpy(out + j * out_step + i, row[i] + j * sizeof(Real), sizeof(Real));
            }
        return;
    }
    Vec column[WIDTH];
    size_t next = 0;
    for (; next + WIDTH <= columns; next += WIDTH) {
        if (rows == WIDTH && next * sizeof(Real) % CACHE_LINE == 0)
            UNROLL for (size_t i = 0; i < WIDTH; i++) {
                __builtin_prefetch(row[i] +
                                   (max_size(WIDTH, ROWS_AHEAD) * x_step + next) * sizeof(Real));
            }
        load_square(column, row, next * sizeof(Real));
        UNROLL for (int i = 0; i < WIDTH; i++) {
            store_up_to(out + (next + i) * out_step, column[i], lanes);
        }
    }
    for (; next < columns; next += SLICE) {
        size_t j = min_size(next, columns - SLICE); /* the last slice overlaps the one before */
        load_columns(column, row, j * sizeof(Real));
        UNROLL for (int i = 0; i < SLICE; i++) {
            store_up_to(out + (j + i) * out_step, column[i], lanes);
        }
    }
}

static void transpose(void *out_data, size_t out_step, const void *x_data, size_t x_step,
                      size_t rows, size_t columns) {
    Real *out = out_data;
    const Real *x = x_data;
    if (rows < WIDTH) {
        transpose_band(out, out_step, x, x_step, rows, rows, columns);
        return;
    }
    /* Whichever of x and out has the longer step between rows is visited WIDTH rows at a time. */
    size_t strip = out_step > x_step ? WIDTH : columns;
    for (size_t j = 0; j < columns; j += strip) {
        for (size_t next = 0; next < rows; next += WIDTH) {
            size_t i = min_size(next, rows - WIDTH);
            transpose_band(out + j * out_step + i, out_step, x + i * x_step + j, x_step, WIDTH,
                           WIDTH, min_size(strip, columns - j));
        }
    }
}

static void pack_columns(void *out, size_t panel_step, const void *x, size_t x_step, size_t depth,
                         size_t columns) {
    for (size_t j = 0; j < columns; j += WIDTH)
        transpose_band((Real *)out + j / PANEL_WIDTH * panel_step + j % PANEL_WIDTH, PANEL_WIDTH,
                       (const Real *)x + j * x_step, x_step, min_size(columns - j, WIDTH), WIDTH,
                       depth);
}

static void add_rows(void *out, size_t out_step, size_t stride, const void *x, size_t x_step,
                     size_t rows, size_t columns) {
    Real *to = out;
    const Real *from = x;
    for (size_t i = 0; i < rows; i++, to += out_step, from += x_step) {
        size_t j = 0;
        if (stride == 1 && columns >= WIDTH) {
            /* The last vector overlaps the one before it, so its sum is taken before any store. */
            size_t last = columns - WIDTH;
            Vec total = vec_load(to + last) + vec_load(from + last);
            for (; j < last; j += WIDTH)
                vec_store(to + j, vec_load(to + j) + vec_load(from + j));
            vec_store(to + last, total);
        } else {
            for (; j < columns; j++)
                to[j * stride] += from[j];
        }
    }
}

const ProductKernels KERNEL(product_kernels) = {
    .vector_width = WIDTH,
    .panel_width = PANEL_WIDTH,
    .block_bytes = (VECTOR_BYTES == 64 ? 512 : 192) << 10,
    .multiply = KERNEL(multiply),
    .sweep = KERNEL(sweep),
    .dot = KERNEL(dot),
    .multiply_tiny = multiply_tiny,
    .multiply_lanes = KERNEL(multiply_lanes),
    .pack = pack,
    .pack_columns = pack_columns,
    .transpose = transpose,
    .add_rows = add_rows,
    .nonzero_extent = KERNEL(nonzero_extent),
    .holds_nonfinite = KERNEL(holds_nonfinite),
    .holds_negative_zero = KERNEL(holds_negative_zero),
    .codes = &KERNEL(code_kernels),
#ifdef HAS_PAIR_PRODUCT
    .pairs = &KERNEL(pair_kernels),
#endif
};
