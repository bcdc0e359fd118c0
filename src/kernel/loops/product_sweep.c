/* The kernel for a few rows against a matrix stored by rows, which it reads once, in place.
 *
 * It walks along several rows of b at once, as memory likes best. A patch of them is widened into
 * registers, and each row of the result is loaded, given that patch's terms, and stored.
 *
 * The functions here take dtype, depths and vectors as constants. */
#include "kernel/loops/product_parts.h"

/* A patch that serves several rows must fit in the registers. With one row, they hold a instead. */
enum { MOST_DEPTHS = 8, SHARED_DEPTHS = VECTOR_REGISTERS == 32 ? 8 : 6, PATCH_VECTORS = 2 };

/* Some rows of b, and the elements of a that multiply them. */
typedef struct {
    const void *b[MOST_DEPTHS];
    Real a[SWEEP_ROWS][MOST_DEPTHS];
} Terms;

ALWAYS_INLINE Vec widen_up_to(const void *x, DType dtype, size_t index, size_t count) {
    if (count >= WIDTH)
        return vec_load_as(x, dtype, index);
    Vec room = {0};
    memcpy(&room, element_address(x, dtype, index), count * dtype_size(dtype));
    return vec_load_as(&room, dtype, 0);
}

/* Each vector has that many lanes. */
ALWAYS_INLINE void add_patch(const Chains *out, const Terms *terms, size_t column, size_t lanes,
                             DType dtype, int depths, int vectors) {
    Vec right[MOST_DEPTHS][PATCH_VECTORS], sum[PATCH_VECTORS];
    UNROLL for (int k = 0; k < depths; k++) {
        UNROLL for (int v = 0; v < vectors; v++) {
            right[k][v] = widen_up_to(terms->b[k], dtype, column + v * WIDTH, lanes);
        }
    }
    Real *row = (Real *)out->data + column;
    for (size_t i = 0; i < out->rows; i++, row += out->row_step) {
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

ALWAYS_INLINE void add_depths(const Chains *out, const Scalars *a, const Rows *b, size_t first,
                              DType dtype, int depths) {
    Terms terms;
    UNROLL for (int k = 0; k < depths; k++) {
        size_t at = first + k;
        terms.b[k] = element_address(b->data, dtype, b->row_at ? b->row_at[at] : at * b->row_step);
        for (size_t i = 0; i < out->rows; i++)
            terms.a[i][k] = real_at(a->data, i * a->row_step + at * a->depth_step);
    }
    size_t column = 0;
    for (; column + PATCH_VECTORS * WIDTH <= out->columns; column += PATCH_VECTORS * WIDTH)
        add_patch(out, &terms, column, WIDTH, dtype, depths, PATCH_VECTORS);
    for (; column < out->columns; column += WIDTH)
        add_patch(out, &terms, column, out->columns - column, dtype, depths, 1);
}

/* out is a copy, so that the compiler knows that storing a sum does not change it. */
ALWAYS_INLINE void sweep_as(Chains out, const Scalars *a, const Rows *b, DType dtype) {
    size_t k = 0;
    for (; out.rows == 1 && k + MOST_DEPTHS <= out.depth; k += MOST_DEPTHS)
        add_depths(&(Chains){out.data, 0, .rows = 1, out.columns}, a, b, k, dtype, MOST_DEPTHS);
    for (; k + SHARED_DEPTHS <= out.depth; k += SHARED_DEPTHS)
        add_depths(&out, a, b, k, dtype, SHARED_DEPTHS);
    for (; k < out.depth; k++)
        add_depths(&out, a, b, k, dtype, 1);
}

void KERNEL(sweep)(const Chains *out, const Scalars *a, const Rows *b) {
    for (size_t i = 0; i < out->rows && !out->resume; i++)
        memset((Real *)out->data + i * out->row_step, 0, out->columns * sizeof(Real));
    if (b->dtype == F16)
        sweep_as(*out, a, b, F16);
    else if (b->dtype == BF16)
        sweep_as(*out, a, b, BF16);
    else if (b->dtype == F32 || REAL_BITS == 32)
        sweep_as(*out, a, b, F32);
    else
        sweep_as(*out, a, b, F64);
}
