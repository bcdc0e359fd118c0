/* spectral.c: the reductions are bound by memory, so each of their steps is one pass, which both
 * finishes the step before and gathers the products for the next. Only f64 has these kernels. */
#include "kernel/spectral.h"

#include "kernel/simd/simd.h"

#if REAL_BITS == 64

enum {
    PARTS = SPAN / WIDTH,         /* the vectors in a span */
    ROWS = WIDTH == SPAN ? 4 : 2, /* that are taken together, as the registers allow */
    STRIP_VECTORS = 4,
};

ALWAYS_INLINE double span_total(const Vec chains[PARTS]) {
    double sums[SPAN];
    UNROLL for (int p = 0; p < PARTS; p++) {
        vec_store(sums + p * WIDTH, chains[p]);
    }
    UNROLL for (int half = SPAN / 2; half > 0; half /= 2) {
        UNROLL for (int i = 0; i < half; i++) {
            sums[i] += sums[i + half];
        }
    }
    return sums[0];
}

/* Tridiagonal form */

typedef struct {
    Vec v[ROWS], w[ROWS], u[ROWS]; /* each row's own elements */
    Vec dots[ROWS][PARTS];
} SymmetricRows;

/* A block beside the diagonal also stands for its mirror image, which gives `product` a part. */
ALWAYS_INLINE void symmetric_span(SymmetricStep step, SymmetricRows *rows, double *a, size_t first,
                                  double *product) {
    UNROLL for (int p = 0; p < PARTS; p++) {
        size_t at = first + (size_t)p * WIDTH;
        Vec v = vec_load(step.v + at), w = vec_load(step.w + at), u = vec_load(step.u + at);
        Vec mirrored = product ? vec_load(product + at) : (Vec){0};
        UNROLL for (int i = 0; i < ROWS; i++) {
            double *place = a + (size_t)i * step.length + at;
            Vec x = vec_fma(-rows->w[i], v, vec_fma(-rows->v[i], w, vec_load(place)));
            vec_store(place, x);
            rows->dots[i][p] = vec_fma(x, u, rows->dots[i][p]);
            mirrored = vec_fma(x, rows->u[i], mirrored);
        }
        if (product)
            vec_store(product + at, mirrored);
    }
}

static void symmetric_rows(const SymmetricStep *shared, size_t row, double *product) {
    SymmetricStep step = *shared;
    for (size_t first = row; first < row + SPAN; first += ROWS) {
        SymmetricRows rows = {0};
        UNROLL for (int i = 0; i < ROWS; i++) {
            rows.v[i] = vec_broadcast(step.v[first + i]);
            rows.w[i] = vec_broadcast(step.w[first + i]);
            rows.u[i] = vec_broadcast(step.u[first + i]);
        }
        double *a = step.a + first * step.length;
        symmetric_span(step, &rows, a, row, NULL);
        for (size_t at = row + SPAN; at < step.length; at += SPAN)
            symmetric_span(step, &rows, a, at, product);
        UNROLL for (int i = 0; i < ROWS; i++) {
            product[first + i] += span_total(rows.dots[i]);
        }
    }
}

/* Bidiagonal form. The second loop over the rows finds them in the first-level cache, so it has
 * time to prefetch those that are `ahead` elements on. */

ALWAYS_INLINE void bidiagonal_group(BidiagonalStep step, size_t row, int count, size_t ahead,
                                    double *product) {
    double *a = step.a + row * step.length;
    size_t begin = step.column / SPAN * SPAN;
    Vec u[ROWS], dots[ROWS][PARTS] = {0}, along[ROWS], lead[ROWS];
    UNROLL for (int i = 0; i < count; i++) {
        u[i] = vec_broadcast(step.u[row + i]);
    }
    for (size_t first = begin; first < step.length; first += SPAN)
        UNROLL for (int p = 0; p < PARTS; p++) {
            size_t at = first + (size_t)p * WIDTH;
            Vec y = vec_load(step.y + at), v = vec_load(step.v + at);
            UNROLL for (int i = 0; i < count; i++) {
                Vec x = vec_fma(-u[i], y, vec_load(a + (size_t)i * step.length + at));
                dots[i][p] = vec_fma(x, v, dots[i][p]);
            }
        }
    UNROLL for (int i = 0; i < count; i++) {
        along[i] = vec_broadcast(span_total(dots[i]) / step.divisor);
        Vec x = vec_broadcast(a[(size_t)i * step.length + step.column]);
        x = vec_fma(-u[i], vec_broadcast(step.y[step.column]), x);
        lead[i] = vec_fma(-along[i], vec_broadcast(step.v[step.column]), x);
    }
    for (size_t at = begin; at < step.length; at += WIDTH) {
        Vec y = vec_load(step.y + at), v = vec_load(step.v + at), sum = vec_load(product + at);
        UNROLL for (int i = 0; i < count; i++) {
            double *place = a + (size_t)i * step.length + at;
            Vec x = vec_fma(-along[i], v, vec_fma(-u[i], y, vec_load(place)));
            vec_store(place, x);
            __builtin_prefetch(place + ahead, 0, 2);
            sum = vec_fma(x, lead[i], sum);
        }
        vec_store(product + at, sum);
    }
}

static void bidiagonal_rows(const BidiagonalStep *step, size_t row, size_t count, double *product) {
    for (; count >= ROWS; row += ROWS, count -= ROWS)
        bidiagonal_group(*step, row, ROWS, count >= 2 * ROWS ? ROWS * step->length : 0, product);
    for (; count > 0; row++, count--)
        bidiagonal_group(*step, row, 1, 0, product);
}

/* Rotations. The row that two in turn have in common stays in registers. Negating x is
 * free in a multiply-add, whereas -s would take a broadcast of its own. */

static void rotate(double *strip, const Sweep *sweeps, size_t count, const Rotation *next) {
    enum { STRIP = STRIP_VECTORS * WIDTH };
    for (const Sweep *sweep = sweeps; sweep < sweeps + count; sweep++) {
        double *row = strip + sweep->first * STRIP;
        Vec x[STRIP_VECTORS];
        UNROLL for (int v = 0; v < STRIP_VECTORS; v++) {
            x[v] = vec_load(row + v * WIDTH);
        }
        for (const Rotation *end = next + sweep->count; next < end; next++, row += STRIP) {
            Vec c = vec_broadcast(next->c), s = vec_broadcast(next->s);
            UNROLL for (int v = 0; v < STRIP_VECTORS; v++) {
                Vec y = vec_load(row + STRIP + v * WIDTH);
                vec_store(row + v * WIDTH, vec_fma(c, x[v], s * y));
                x[v] = vec_fma(s, -x[v], c * y);
            }
        }
        UNROLL for (int v = 0; v < STRIP_VECTORS; v++) {
            vec_store(row + v * WIDTH, x[v]);
        }
    }
}

const SpectralKernels KERNEL(spectral_kernels) = {.symmetric_rows = symmetric_rows,
                                                  .bidiagonal_rows = bidiagonal_rows,
                                                  .rotate = rotate,
                                                  .strip_width = STRIP_VECTORS * WIDTH};

#endif
