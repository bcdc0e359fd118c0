/* product_sweep.c: C += A @ B for a few rows of A and a row-major B, in the axpy form of GEMV. B is
 * read once, without packing.
 *
 * The kernel streams several rows of B at once. It widens a patch of those rows into registers, and
 * then loads, updates and stores each row of C.
 *
 * The functions here take dtype, depths and vectors as constants. */
#include "kernel/loops/product_parts.h"

/* A patch that serves several rows of C must fit in the registers. With one row of C the patch is
 * used once, and the registers hold the elements of A. */
enum { MOST_DEPTHS = 8, SHARED_DEPTHS = VECTOR_REGISTERS == 32 ? 8 : 6, PATCH_VECTORS = 2 };

enum { SHORT_VECTORS = 8 };

/* Some rows of b, and the elements of a that multiply them. */
typedef struct {
    const void *b[MOST_DEPTHS];
    Real a[SWEEP_ROWS][MOST_DEPTHS];
} SweepTerms;

ALWAYS_INLINE Vec widen_up_to(const void *x, DType dtype, size_t index, size_t count) {
    if (count >= WIDTH)
        return vec_load_as(x, dtype, index);
    if (dtype_size(dtype) == sizeof(Real))
        return load_up_to((const Real *)x + index, count);
    Vec room = {0};
    memcpy(&room, element_address(x, dtype, index), count * dtype_size(dtype));
    return vec_load_as(&room, dtype, 0);
}

/* Adds one patch to every row of C. Each vector of the patch has `lanes` lanes. */
ALWAYS_INLINE void add_patch(const MatrixC *c, const SweepTerms *terms, size_t column, size_t lanes,
                             DType dtype, int depths, int vectors) {
    Vec right[MOST_DEPTHS][PATCH_VECTORS], sum[PATCH_VECTORS];
    UNROLL for (int k = 0; k < depths; k++) {
        UNROLL for (int v = 0; v < vectors; v++) {
            right[k][v] = widen_up_to(terms->b[k], dtype, column + v * WIDTH, lanes);
        }
    }
    Real *row = (Real *)c->data + column;
    for (size_t i = 0; i < c->rows; i++, row += c->row_step) {
        UNROLL for (int v = 0; v < vectors; v++) {
            sum[v] = load_up_to(row + v * WIDTH, lanes);
        }
        UNROLL for (int k = 0; k < depths; k++) {
            UNROLL for (int v = 0; v < vectors; v++) {
                sum[v] = vec_fma(vec_broadcast(terms->a[i][k]), right[k][v], sum[v]);
            }
        }
        UNROLL for (int v = 0; v < vectors; v++) {
            store_up_to(row + v * WIDTH, sum[v], lanes);
        }
    }
}

ALWAYS_INLINE void add_depths(const MatrixC *c, const MatrixA *a, const UnpackedB *b, size_t first,
                              DType dtype, int depths) {
    SweepTerms terms;
    UNROLL for (int k = 0; k < depths; k++) {
        size_t at = first + k;
        terms.b[k] = element_address(b->data, dtype, b->row_at ? b->row_at[at] : at * b->row_step);
        for (size_t i = 0; i < c->rows; i++)
            terms.a[i][k] = real_at(a->data, i * a->row_step + at * a->depth_step);
    }
    size_t column = 0;
    for (; column + PATCH_VECTORS * WIDTH <= c->columns; column += PATCH_VECTORS * WIDTH)
        add_patch(c, &terms, column, WIDTH, dtype, depths, PATCH_VECTORS);
    for (; column < c->columns; column += WIDTH)
        add_patch(c, &terms, column, c->columns - column, dtype, depths, 1);
}

/* c is passed by value, so that the compiler knows that storing a sum does not change its
 * fields. */
ALWAYS_INLINE void sweep_as(MatrixC c, const MatrixA *a, const UnpackedB *b, DType dtype) {
    size_t k = 0;
    for (; c.rows == 1 && k + MOST_DEPTHS <= c.depth; k += MOST_DEPTHS)
        add_depths(&(MatrixC){.data = c.data, .rows = 1, .columns = c.columns}, a, b, k, dtype,
                   MOST_DEPTHS);
    for (; k + SHARED_DEPTHS <= c.depth; k += SHARED_DEPTHS)
        add_depths(&c, a, b, k, dtype, SHARED_DEPTHS);
    for (; k < c.depth; k++)
        add_depths(&c, a, b, k, dtype, 1);
}

/* A single short row of C stays in registers. Vectors past its end repeat the last whole one. */
ALWAYS_INLINE void sweep_in_registers(const MatrixC *c, const MatrixA *a, const UnpackedB *b,
                                      size_t vectors) {
    size_t at[SHORT_VECTORS];
    Vec sum[SHORT_VECTORS];
    UNROLL for (size_t v = 0; v < vectors; v++) {
        at[v] = min_size(v * WIDTH, c->columns - WIDTH);
        sum[v] = vec_load((const Real *)c->data + at[v]);
    }
    for (size_t k = 0; k < c->depth; k++) {
        const Real *row = (const Real *)b->data + k * b->row_step;
        Vec factor = vec_broadcast(real_at(a->data, k * a->depth_step));
        UNROLL for (size_t v = 0; v < vectors; v++) {
            sum[v] = vec_fma(factor, vec_load(row + at[v]), sum[v]);
        }
    }
    UNROLL for (size_t v = 0; v < vectors; v++) {
        vec_store((Real *)c->data + at[v], sum[v]);
    }
}

static void sweep_short_row(const MatrixC *c, const MatrixA *a, const UnpackedB *b) {
    if (c->columns <= 3 * WIDTH)
        sweep_in_registers(c, a, b, 3);
    else if (c->columns <= 5 * WIDTH)
        sweep_in_registers(c, a, b, 5);
    else
        sweep_in_registers(c, a, b, SHORT_VECTORS);
}

static bool is_short_row(const MatrixC *c, const UnpackedB *b) {
    return c->rows == 1 && c->columns >= WIDTH && c->columns <= SHORT_VECTORS * WIDTH &&
           dtype_size(b->dtype) == sizeof(Real) && !b->row_at;
}

void KERNEL(sweep)(const MatrixC *c, const MatrixA *a, const UnpackedB *b) {
    for (size_t i = 0; i < c->rows && !c->resume; i++)
        memset((Real *)c->data + i * c->row_step, 0, c->columns * sizeof(Real));
    if (is_short_row(c, b))
        sweep_short_row(c, a, b);
    else if (b->dtype == F16)
        sweep_as(*c, a, b, F16);
    else if (b->dtype == BF16)
        sweep_as(*c, a, b, BF16);
    else if (b->dtype == F32 || REAL_BITS == 32)
        sweep_as(*c, a, b, F32);
    else
        sweep_as(*c, a, b, F64);
}
