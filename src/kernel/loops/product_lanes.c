/* product_lanes.c: as many small matrix products at once as a vector has lanes. Every element of
 * the three matrices is a vector, so nothing is broadcast.
 *
 * The functions here take the rows and columns of a register tile as constants. */
#include "kernel/loops/product_parts.h"

/* A tile is wide while that many columns are left. The rest go one at a time, in tiles tall enough
 * to hide the latency of a multiply-add, and to hold a kernel of 3 by 3. */
enum { WIDE_ROWS = TILE_SUMS / 4, WIDE_COLUMNS = 4, NARROW_ROWS = 9 };

typedef Vec LaneTile[NARROW_ROWS][WIDE_COLUMNS];

ALWAYS_INLINE Real *element_at(const LaneMatrix *matrix, size_t row, size_t column) {
    return (Real *)matrix->data + matrix->row_at[row] + matrix->column_at[column];
}

/* A tile that hangs over the last row repeats it, and the copies are not stored. */
ALWAYS_INLINE size_t row_of(const LaneProduct *p, size_t first, int i, bool is_whole) {
    return is_whole ? first + i : min_size(first + i, p->rows - 1);
}

ALWAYS_INLINE void multiply_tile(const LaneProduct *p, size_t row, size_t column, int rows,
                                 int columns, bool is_whole) {
    LaneTile sum;
    const Real *a[NARROW_ROWS];
    UNROLL for (int i = 0; i < rows; i++) {
        size_t at = row_of(p, row, i, is_whole);
        a[i] = (const Real *)p->a.data + p->a.row_at[at];
        UNROLL for (int j = 0; j < columns; j++) {
            sum[i][j] =
                p->chain == CHAIN_RESUMED ? vec_load(element_at(&p->c, at, column + j)) : (Vec){0};
        }
    }
    for (size_t k = 0; k < p->depth; k++) {
        Vec right[WIDE_COLUMNS];
        UNROLL for (int j = 0; j < columns; j++) {
            right[j] = vec_load(element_at(&p->b, k, column + j));
        }
        UNROLL for (int i = 0; i < rows; i++) {
            Vec left = vec_load(a[i] + p->a.column_at[k]);
            UNROLL for (int j = 0; j < columns; j++) {
                sum[i][j] = vec_fma(left, right[j], sum[i][j]);
            }
        }
    }
    UNROLL for (int j = 0; j < columns; j++) {
        Real *c = (Real *)p->c.data + p->c.column_at[column + j];
        UNROLL for (int i = 0; i < rows; i++) {
            if (!is_whole && row + i >= p->rows)
                continue;
            Real *out = c + p->c.row_at[row + i];
            vec_store(out, p->chain == CHAIN_ADDED ? vec_load(out) + sum[i][j] : sum[i][j]);
        }
    }
}

ALWAYS_INLINE void multiply_columns(const LaneProduct *p, size_t column, int rows, int columns) {
    size_t row = 0;
    for (; row + rows <= p->rows; row += rows)
        multiply_tile(p, row, column, rows, columns, true);
    if (row < p->rows)
        multiply_tile(p, row, column, rows, columns, false);
}

void KERNEL(multiply_lanes)(const LaneProduct *product) {
    LaneProduct p = *product; /* a copy, which storing a sum cannot change */
    size_t column = 0;
    for (; column + WIDE_COLUMNS <= p.columns; column += WIDE_COLUMNS)
        multiply_columns(&p, column, WIDE_ROWS, WIDE_COLUMNS);
    for (; column < p.columns; column++)
        multiply_columns(&p, column, NARROW_ROWS, 1);
}
