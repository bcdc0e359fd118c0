/* The kernel for a few rows against the rows of a weight matrix, which it reads once, in place.
 *
 * Most functions here take a Form as a constant, and so are compiled once for each. */
#include "kernel/loops/product_dot.h"

/* With fewer weights than this, the lanes of dot_staggered spend too long starting and ending. */
enum { STAGGERED_WEIGHTS = 1 << 17 };

typedef struct {
    DType dtype;
    int rows, vectors; /* of sums */
} Form;

/* Some rows of weights, and the rows of a that meet them. Past the last row of either,
 * that row is repeated, and the sums that it gives are dropped. */
typedef struct {
    const char *weights[LONE_LANES];
    const Real *a[DOT_ROWS];
    Vec sum[DOT_ROWS][LONE_VECTORS];
} Band;

ALWAYS_INLINE void add_terms(Band *band, int v, Vec column, size_t k, Form form) {
    UNROLL for (int i = 0; i < form.rows; i++) {
        band->sum[i][v] = vec_fma(vec_broadcast(real_at(band->a[i], k)), column, band->sum[i][v]);
    }
}

ALWAYS_INLINE void add_step(Band *band, size_t k, Form form) {
    Vec words[LONE_VECTORS][WIDTH];
    UNROLL for (int v = 0; v < form.vectors; v++) {
        load_words(words[v], band->weights + v * WIDTH, k, form.dtype);
    }
    UNROLL for (int j = 0; j < step_of(form.dtype); j++) {
        UNROLL for (int v = 0; v < form.vectors; v++) {
            add_terms(band, v, unpack(words[v], j, form.dtype), k + j, form);
        }
    }
}

/* For reals that do not fill a step. */
ALWAYS_INLINE void add_column(Band *band, size_t k, Form form) {
    UNROLL for (int v = 0; v < form.vectors; v++) {
        Vec column = {0};
        UNROLL for (int i = 0; i < WIDTH; i++) {
            column[i] = real_at(band->weights[v * WIDTH + i], k);
        }
        add_terms(band, v, column, k, form);
    }
}

/* The columns of the result from `column` on, as many as there are lanes. */
ALWAYS_INLINE void dot_band(const Chains *out, const Scalars *a, const Rows *b, size_t column,
                            Form form) {
    Band band;
    size_t lanes = min_size(out->columns - column, form.vectors * WIDTH);
    UNROLL for (int lane = 0; lane < form.vectors * WIDTH; lane++) {
        size_t row = column + min_size(lane, lanes - 1);
        band.weights[lane] = element_address(b->data, form.dtype, row * b->row_step);
    }
    Real *out_row[DOT_ROWS];
    UNROLL for (int i = 0; i < form.rows; i++) {
        size_t row = min_size(i, out->rows - 1);
        band.a[i] = (const Real *)a->data + row * a->row_step;
        out_row[i] = (Real *)out->data + row * out->row_step + column;
        UNROLL for (size_t v = 0; v < (size_t)form.vectors; v++) {
            bool resumes = out->resume && v * WIDTH < lanes;
            band.sum[i][v] =
                resumes ? load_up_to(out_row[i] + v * WIDTH, lanes - v * WIDTH) : (Vec){0};
        }
    }

    size_t k = 0, step = step_of(form.dtype);
    for (; k + step <= out->depth; k += step)
        add_step(&band, k, form);
    for (; form.dtype == REAL_DTYPE && k < out->depth; k++)
        add_column(&band, k, form);

    UNROLL for (int i = 0; i < form.rows; i++) {
        UNROLL for (size_t v = 0; v < (size_t)form.vectors; v++) {
            if (v * WIDTH < lanes)
                store_up_to(out_row[i] + v * WIDTH, band.sum[i][v], lanes - v * WIDTH);
        }
    }
}

ALWAYS_INLINE void dot_bands(const Chains *out, const Scalars *a, const Rows *b, Form form) {
    for (size_t column = 0; column < out->columns; column += form.vectors * WIDTH)
        dot_band(out, a, b, column, form);
}

ALWAYS_INLINE void dot_as(const Chains *out, const Scalars *a, const Rows *b, DType dtype) {
    if (out->rows > 1)
        dot_bands(out, a, b, (Form){dtype, DOT_ROWS, 1});
    else
        dot_bands(out, a, b, (Form){dtype, 1, LONE_VECTORS});
}

static void dot_in_step(const Chains *out, const Scalars *a, const Rows *b) {
    if (b->dtype == F16)
        dot_as(out, a, b, F16);
    else if (b->dtype == BF16)
        dot_as(out, a, b, BF16);
    else if (b->dtype == F32 || REAL_BITS == 32)
        dot_as(out, a, b, F32);
    else
        dot_as(out, a, b, F64);
}

void KERNEL(dot)(const Chains *out, const Scalars *a, const Rows *b) {
    if (out->rows > 1 || out->depth < LONE_LANES * DOT_UNIT || out->columns < 4 * LONE_LANES ||
        out->columns * out->depth < STAGGERED_WEIGHTS) {
        dot_in_step(out, a, b);
        return;
    }
    size_t done = KERNEL(dot_staggered)(out, a->data, b);
    Chains rest = {out->data, out->row_step, 1, out->columns, out->depth - done, .resume = true};
    Rows weights = {element_address(b->data, b->dtype, done), b->dtype, b->row_step, NULL};
    if (rest.depth > 0)
        dot_in_step(&rest, &(Scalars){.data = (const Real *)a->data + done}, &weights);
}
