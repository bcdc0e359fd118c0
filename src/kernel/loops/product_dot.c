/* product_dot.c: C += A @ transpose(B) for a few rows of A, as in GEMV. B is read once, without
 * packing, and transposed in registers. The paths:
 *
 *   staggered  one row of A, and a large B with long rows: see product_stagger.c
 *   in step    all else: each lane follows one row of B, and all lanes are at the same depth
 *
 * Most functions here take a DotVariant as a constant, and so are compiled once for each. */
#include "kernel/loops/product_dot.h"

#include "base/memory.h"

/* With fewer weights than this, filling and draining the pipeline of dot_staggered costs too
 * much. */
enum { STAGGERED_WEIGHTS = 1 << 17 };

/* In bytes. Rows that are shorter and consecutive are faster in step, with the next tile
 * prefetched. */
enum { SHORT_ROW = 4096 };

typedef struct {
    DType dtype;
    int rows, vectors; /* of sums */
} DotVariant;

/* A register tile of C, with its rows of B and of A. Past the last row of either operand, that row
 * is repeated, and the sums that it gives are dropped. */
typedef struct {
    const char *weights[LONE_LANES];
    const Real *a[DOT_ROWS];
    Vec sum[DOT_ROWS][LONE_VECTORS];
} DotTile;

ALWAYS_INLINE void add_terms(DotTile *tile, int v, Vec column, size_t k, DotVariant variant) {
    UNROLL for (int i = 0; i < variant.rows; i++) {
        tile->sum[i][v] = vec_fma(vec_broadcast(real_at(tile->a[i], k)), column, tile->sum[i][v]);
    }
}

ALWAYS_INLINE void add_step(DotTile *tile, size_t k, DotVariant variant) {
    Vec words[LONE_VECTORS][WIDTH];
    UNROLL for (int v = 0; v < variant.vectors; v++) {
        load_words(words[v], tile->weights + v * WIDTH, k, variant.dtype);
    }
    UNROLL for (int j = 0; j < step_of(variant.dtype); j++) {
        UNROLL for (int v = 0; v < variant.vectors; v++) {
            add_terms(tile, v, unpack(words[v], j, variant.dtype), k + j, variant);
        }
    }
}

/* Adds one depth. It handles the last few, which do not fill a step. */
ALWAYS_INLINE void add_column(DotTile *tile, size_t k, DotVariant variant) {
    UNROLL for (int v = 0; v < variant.vectors; v++) {
        Vec column = {0};
        UNROLL for (int i = 0; i < WIDTH; i++) {
            column[i] = real_at(tile->weights[v * WIDTH + i], k);
        }
        add_terms(tile, v, column, k, variant);
    }
}

/* The hardware prefetcher does not follow many short rows. Where they are consecutive, each step
 * fetches a step's worth of the next tile, from front to back. `depth` counts from this tile's
 * start. The address is computed as an integer, because a pointer past the end would be undefined.
 */
ALWAYS_INLINE void prefetch_next_tile(const DotTile *tile, size_t depth, DType dtype) {
    size_t column_bytes = LONE_LANES * dtype_size(dtype);
    uintptr_t ahead = (uintptr_t)tile->weights[0] + depth * column_bytes;
    UNROLL for (size_t at = 0; at < step_of(dtype) * column_bytes; at += CACHE_LINE) {
        __builtin_prefetch((void *)(ahead + at)); // NOLINT(*-int-to-ptr): see above
    }
}

/* The columns of the result from `column` on, as many as there are lanes. */
ALWAYS_INLINE void dot_tile(const MatrixC *c, const MatrixA *a, const UnpackedB *b, size_t column,
                            DotVariant variant) {
    DotTile tile;
    size_t lanes = min_size(c->columns - column, variant.vectors * WIDTH);
    UNROLL for (int lane = 0; lane < variant.vectors * WIDTH; lane++) {
        size_t row = column + min_size(lane, lanes - 1);
        tile.weights[lane] = element_address(b->data, variant.dtype, row * b->row_step);
    }
    Real *c_row[DOT_ROWS];
    UNROLL for (int i = 0; i < variant.rows; i++) {
        size_t row = min_size(i, c->rows - 1);
        tile.a[i] = (const Real *)a->data + row * a->row_step;
        c_row[i] = (Real *)c->data + row * c->row_step + column;
        UNROLL for (size_t v = 0; v < (size_t)variant.vectors; v++) {
            bool resumes = c->resume && v * WIDTH < lanes;
            tile.sum[i][v] =
                resumes ? load_up_to(c_row[i] + v * WIDTH, lanes - v * WIDTH) : (Vec){0};
        }
    }

    size_t k = 0, step = step_of(variant.dtype);
    bool is_dense = variant.rows == 1 && b->row_step == c->depth;
    for (; is_dense && k + 2 * step <= c->depth; k += 2 * step) {
        UNROLL for (size_t i = 0; i < 2; i++) {
            prefetch_next_tile(&tile, c->depth + k + i * step, variant.dtype);
            add_step(&tile, k + i * step, variant);
        }
    }
    for (; k + step <= c->depth; k += step)
        add_step(&tile, k, variant);
    for (; variant.dtype == REAL_DTYPE && k < c->depth; k++)
        add_column(&tile, k, variant);

    UNROLL for (int i = 0; i < variant.rows; i++) {
        UNROLL for (size_t v = 0; v < (size_t)variant.vectors; v++) {
            if (v * WIDTH < lanes)
                store_up_to(c_row[i] + v * WIDTH, tile.sum[i][v], lanes - v * WIDTH);
        }
    }
}

ALWAYS_INLINE void dot_tiles(const MatrixC *c, const MatrixA *a, const UnpackedB *b,
                             DotVariant variant) {
    for (size_t column = 0; column < c->columns; column += variant.vectors * WIDTH)
        dot_tile(c, a, b, column, variant);
}

ALWAYS_INLINE void dot_as(const MatrixC *c, const MatrixA *a, const UnpackedB *b, DType dtype) {
    if (c->rows > 1)
        dot_tiles(c, a, b, (DotVariant){.dtype = dtype, .rows = DOT_ROWS, .vectors = 1});
    else
        dot_tiles(c, a, b, (DotVariant){.dtype = dtype, .rows = 1, .vectors = LONE_VECTORS});
}

static void dot_in_step(const MatrixC *c, const MatrixA *a, const UnpackedB *b) {
    if (b->dtype == F16)
        dot_as(c, a, b, F16);
    else if (b->dtype == BF16)
        dot_as(c, a, b, BF16);
    else if (b->dtype == F32 || REAL_BITS == 32)
        dot_as(c, a, b, F32);
    else
        dot_as(c, a, b, F64);
}

void KERNEL(dot)(const MatrixC *c, const MatrixA *a, const UnpackedB *b) {
    bool has_short_rows = b->row_step == c->depth && c->depth * dtype_size(b->dtype) < SHORT_ROW;
    if (c->rows > 1 || has_short_rows || c->depth < LONE_LANES * DOT_UNIT ||
        c->columns < 4 * LONE_LANES || c->columns * c->depth < STAGGERED_WEIGHTS) {
        dot_in_step(c, a, b);
        return;
    }
    size_t done = KERNEL(dot_staggered)(c, a->data, b);
    MatrixC rest = {.data = c->data,
                    .row_step = c->row_step,
                    .rows = 1,
                    .columns = c->columns,
                    .depth = c->depth - done,
                    .resume = true};
    UnpackedB weights = {.data = element_address(b->data, b->dtype, done),
                         .dtype = b->dtype,
                         .row_step = b->row_step};
    if (rest.depth > 0)
        dot_in_step(&rest, &(MatrixA){.data = (const Real *)a->data + done}, &weights);
}
