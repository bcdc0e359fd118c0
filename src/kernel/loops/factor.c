/* factor.c: substitution, and the factorisations of a narrow panel.
 *
 * All but QR are left-looking, and so come down to one loop, which takes a combination of finished
 * rows from the next. Each element is then one chain of multiply-adds, and one division. */
#include "kernel/factor.h"

#include <math.h>

#include "kernel/kernel.h"
#include "kernel/loops/product_parts.h"
#include "kernel/math/lanes.h"

enum { CHUNK_VECTORS = 4, CHUNK = CHUNK_VECTORS * WIDTH };

ALWAYS_INLINE Real *row_of(const Block *block, size_t i) {
    return (Real *)block->data + i * block->step;
}

ALWAYS_INLINE Real real_sqrt(Real x) {
    return sizeof(Real) == sizeof(float) ? __builtin_sqrtf((float)x) : (Real)__builtin_sqrt(x);
}

ALWAYS_INLINE Real real_abs(Real x) {
    return sizeof(Real) == sizeof(float) ? __builtin_fabsf((float)x) : (Real)__builtin_fabs(x);
}

/* The lanes of the vector at column `at` of a panel that hold column `first` or a later one. */
ALWAYS_INLINE Mask columns_from(size_t first, size_t at) {
    static const RealInt flags[2 * PANEL] = {[PANEL... 2 * PANEL - 1] = -1};
    Mask mask;
    memcpy(&mask, flags + PANEL - first + at, sizeof mask);
    return mask;
}

static void pack_negated(void *out, size_t panel_step, const void *x, ptrdiff_t x_step,
                         size_t depth, size_t columns) {
    for (size_t k = 0; k < depth; k++) {
        const Real *from = (const Real *)x + (ptrdiff_t)k * x_step;
        Real *to = (Real *)out + k * PANEL_WIDTH;
        size_t j = 0;
        for (; j + PANEL_WIDTH <= columns; j += PANEL_WIDTH, to += panel_step)
            UNROLL for (int v = 0; v < TILE_VECTORS; v++) {
                vec_store(to + v * WIDTH, -vec_load(from + j + v * WIDTH));
            }
        for (; j < columns; j += WIDTH, to += WIDTH)
            vec_store(to, -load_up_to(from + j, columns - j));
    }
}

/* Combinations of rows */

/* Term k is factors[k * factor_step] times the row at rows + k * row_step. */
typedef struct {
    const Real *factors, *rows;
    ptrdiff_t factor_step, row_step;
    size_t count;
} Terms;

ALWAYS_INLINE void reduce_vectors(Real *out, Terms terms, size_t at, int vectors, size_t lanes,
                                  const Real *divisor) {
    Vec rest[CHUNK_VECTORS];
    UNROLL for (int v = 0; v < vectors; v++) {
        rest[v] = load_up_to(out + at + v * WIDTH, lanes);
    }
    for (ptrdiff_t k = 0; k < (ptrdiff_t)terms.count; k++) {
        Vec factor = vec_broadcast(real_load(terms.factors + k * terms.factor_step));
        const Real *row = terms.rows + k * terms.row_step + at;
        UNROLL for (int v = 0; v < vectors; v++) {
            rest[v] = vec_fma(-factor, load_up_to(row + v * WIDTH, lanes), rest[v]);
        }
    }
    UNROLL for (int v = 0; v < vectors; v++) {
        store_up_to(out + at + v * WIDTH, divisor ? rest[v] / real_load(divisor) : rest[v], lanes);
    }
}

/* out = (out - the terms, one after another) / *divisor. A NULL divisor is 1. */
ALWAYS_INLINE void reduce_row(Real *out, Terms terms, size_t length, const Real *divisor) {
    size_t at = 0;
    for (; at + CHUNK <= length; at += CHUNK)
        reduce_vectors(out, terms, at, CHUNK_VECTORS, WIDTH, divisor);
    for (; at < length; at += WIDTH)
        reduce_vectors(out, terms, at, 1, length - at, divisor);
}

/* The same for one element. As a scalar it can be read again at once, which a masked store of a
 * vector cannot. */
ALWAYS_INLINE void reduce_element(Real *out, Terms terms, const Real *divisor) {
    Real rest = *out;
    for (ptrdiff_t k = 0; k < (ptrdiff_t)terms.count; k++)
        rest =
            real_fma(-terms.factors[k * terms.factor_step], terms.rows[k * terms.row_step], rest);
    *out = divisor ? rest / *divisor : rest;
}

/* An upper triangle is a lower one that is read from its last row and column back. */
static void substitute(const Triangle *t, const Block *b) {
    ptrdiff_t sign = t->is_lower ? 1 : -1, long_step = sign * (ptrdiff_t)t->block.step;
    ptrdiff_t down = t->is_transposed ? sign : long_step;
    ptrdiff_t across = t->is_transposed ? long_step : sign, b_step = sign * (ptrdiff_t)b->step;
    size_t first = t->is_lower ? 0 : b->rows - 1;
    const Real *corner = row_of(&t->block, first) + first;
    for (size_t at = 0; at < b->columns; at += CHUNK) {
        Real *rows = row_of(b, first) + at;
        for (ptrdiff_t i = 0; i < (ptrdiff_t)b->rows; i++) {
            Terms terms = {.factors = corner + i * down,
                           .rows = rows,
                           .factor_step = across,
                           .row_step = b_step,
                           .count = (size_t)i};
            Real diagonal = terms.factors[i * across];
            const Real *divisor = t->has_unit_diagonal ? NULL : &diagonal;
            if (b->columns == 1)
                reduce_element(rows + i * b_step, terms, divisor);
            else
                reduce_row(rows + i * b_step, terms, min_size(CHUNK, b->columns - at), divisor);
        }
    }
}

/* Whole rows are worked on, from a copy in which they are whole vectors. */
static size_t cholesky(const Block *a) {
    _Alignas(VECTOR_BYTES) Real u[PANEL][PANEL];
    size_t n = a->rows, length = round_up(n, WIDTH);
    for (size_t i = 0; i < n; i++) {
        Real pivot = row_of(a, i)[i];
        for (size_t k = 0; k < i; k++)
            /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): the earlier rows are set */
            pivot = real_fma(-u[k][i], u[k][i], pivot);
        if (!(pivot > 0))
            return i;
        pivot = real_sqrt(pivot);
        for (size_t at = i / WIDTH * WIDTH; at < length; at += WIDTH) {
            Vec rest = load_up_to(row_of(a, i) + at, n - at);
            for (size_t k = 0; k < i; k++)
                rest = vec_fma(vec_broadcast(-u[k][i]), vec_load(u[k] + at), rest);
            vec_store(u[i] + at, rest / pivot);
            store_up_to(row_of(a, i) + at, rest / pivot, n - at);
        }
        row_of(a, i)[i] = pivot;
    }
    return n;
}

/* LU */

/* The first of the greatest in magnitude. NaN is passed over. */
static size_t find_pivot(const Real *x, size_t count) {
    size_t best = 0;
    Real peak = 0;
    for (size_t at = 0; at < count; at += WIDTH) {
        Vec magnitudes = vec_abs(load_up_to(x + at, count - at));
        if (!mask_any(magnitudes > peak))
            continue;
        UNROLL for (size_t i = 0; i < WIDTH; i++) {
            best = magnitudes[i] > peak ? at + i : best;
            peak = magnitudes[i] > peak ? magnitudes[i] : peak;
        }
    }
    return best;
}

static void exchange_positions(const Block *columns, size_t a, size_t b) {
    for (size_t j = 0; j < columns->rows; j++) {
        Real *column = row_of(columns, j), displaced = column[a];
        column[a] = column[b];
        column[b] = displaced;
    }
}

static void eliminate(const Block *columns, int32_t *pivots) {
    size_t length = columns->columns;
    for (size_t j = 0; j < columns->rows; j++) {
        Real *column = row_of(columns, j);
        for (size_t k = 0; k + 1 < j; k++)
            for (size_t i = k + 1; i < j; i++)
                column[i] = real_fma(-row_of(columns, k)[i], column[k], column[i]);
        Terms earlier = {.factors = column,
                         .rows = row_of(columns, 0) + j,
                         .factor_step = 1,
                         .row_step = (ptrdiff_t)columns->step,
                         .count = j};
        reduce_row(column + j, earlier, length - j, NULL);

        pivots[j] = (int32_t)(j + find_pivot(column + j, length - j));
        exchange_positions(columns, j, (size_t)pivots[j]);
        Real pivot = column[j];
        if (pivot != 0)
            reduce_row(column + j + 1, (Terms){.factors = column, .rows = column}, length - j - 1,
                       &pivot);
    }
}

/* As find_pivot(), down column j. The position moves by arithmetic, since a branch on it would be
 * mispredicted. */
ALWAYS_INLINE size_t find_pivot_row(Real u[][PANEL], size_t j, size_t n) {
    size_t best = j;
    Real peak = 0;
    for (size_t i = j; i < n; i++) {
        Real magnitude = real_abs(u[i][j]);
        best += (i - best) * (magnitude > peak);
        peak = magnitude > peak ? magnitude : peak;
    }
    return best;
}

/* The same chains, right-looking, on a copy whose rows are `length` long and whole vectors. */
ALWAYS_INLINE void eliminate_rows(const Block *a, int32_t *pivots, size_t length) {
    _Alignas(VECTOR_BYTES) Real u[PANEL][PANEL];
    size_t n = a->rows;
    for (size_t i = 0; i < n; i++)
        for (size_t at = 0; at < length; at += WIDTH)
            vec_store(u[i] + at, load_up_to(row_of(a, i) + at, n - at));
    for (size_t j = 0; j < n; j++) {
        size_t best = find_pivot_row(u, j, n);
        Real pivot = u[best][j];
        Vec top[PANEL / WIDTH] = {0};
        pivots[j] = (int32_t)best;
        for (size_t at = 0; at < length; at += WIDTH) {
            top[at / WIDTH] = vec_load(u[best] + at);
            vec_store(u[best] + at, vec_load(u[j] + at));
            store_up_to(row_of(a, j) + at, top[at / WIDTH], n - at);
        }
        for (size_t i = j + 1; i < n; i++) {
            Vec factor = vec_broadcast(pivot != 0 ? u[i][j] / pivot : u[i][j]);
            for (size_t at = j / WIDTH * WIDTH; at < length; at += WIDTH) {
                Vec old = vec_load(u[i] + at), reduced = vec_fma(-factor, top[at / WIDTH], old);
                Vec done = vec_select(columns_from(j, at), factor, old);
                vec_store(u[i] + at, vec_select(columns_from(j + 1, at), reduced, done));
            }
        }
    }
}

static void eliminate_square(const Block *a, int32_t *pivots) {
    if (a->rows <= WIDTH)
        eliminate_rows(a, pivots, WIDTH);
    else
        eliminate_rows(a, pivots, round_up(a->rows, WIDTH));
}

/* QR. Lanes hold the columns of the panel. */

/* The sum of factors[i] times row i of a vector's worth of columns. Each block of SUM_BLOCK rows
 * has a chain for each value of i mod 4, and gives (0 + 1) + (2 + 3). */
ALWAYS_INLINE Vec weighted_rows(const Real *factors, const Real *x, size_t step, size_t rows,
                                size_t lanes) {
    Vec total = {0};
    for (size_t begin = 0; begin < rows; begin += SUM_BLOCK) {
        Vec chain[4] = {0};
        size_t end = min_size(begin + SUM_BLOCK, rows);
        for (size_t first = begin; first < end; first += 4)
            UNROLL for (size_t c = 0; c < 4; c++) {
                size_t i = first + c;
                if (i < end)
                    chain[c] = vec_fma(vec_broadcast(factors[i]), load_up_to(x + i * step, lanes),
                                       chain[c]);
            }
        total += (chain[0] + chain[1]) + (chain[2] + chain[3]);
    }
    return total;
}

/* Below this sum of squares, what is left of a column of moderate size counts as zeros. */
#define NEGLIGIBLE_SQUARES (sizeof(Real) == sizeof(float) ? (Real)0x1p-90 : (Real)0x1p-900)

/* Reflects the columns after j, and leaves v in column j. `products` are those of that column with
 * each other, below the diagonal, and `scale` makes v of it. */
static void apply_reflection(const Block *panel, size_t j, const Real *products, const Real *column,
                             Real scale, Real divisor) {
    size_t rows = panel->rows - j - 1, step = panel->step;
    for (size_t at = (j + 1) / WIDTH * WIDTH; at < panel->columns; at += WIDTH) {
        size_t lanes = panel->columns - at;
        Mask is_later = columns_from(j + 1, at);
        Real *x = row_of(panel, j) + at;
        Vec top = load_up_to(x, lanes);
        Vec along = vec_fma(vec_load(products + at), vec_broadcast(scale), top) / divisor;
        store_up_to(x, vec_select(is_later, top - along, top), lanes);
        for (size_t i = 0; i < rows; i++) {
            x += step;
            Vec old = load_up_to(x, lanes);
            Vec reflected = vec_fma(vec_broadcast(-(column[i] * scale)), along, old);
            store_up_to(x, vec_select(is_later, reflected, old), lanes);
        }
    }
    for (size_t i = 0; i < rows; i++)
        row_of(panel, j + 1 + i)[j] = column[i] * scale;
}

static void reflect(const Block *panel, void *divisors, void *room) {
    Real *column = room;
    for (size_t j = 0; j < panel->columns; j++) {
        size_t rows = panel->rows - j - 1;
        Real *diagonal = row_of(panel, j) + j, products[PANEL];
        for (size_t i = 0; i < rows; i++)
            column[i] = diagonal[(i + 1) * panel->step];
        for (size_t at = j / WIDTH * WIDTH; at < panel->columns; at += WIDTH)
            vec_store(products + at, weighted_rows(column, row_of(panel, j + 1) + at, panel->step,
                                                   rows, panel->columns - at));
        if (products[j] < NEGLIGIBLE_SQUARES) {
            ((Real *)divisors)[j] = INFINITY;
            continue;
        }
        /* With the sign that the diagonal lacks, the subtraction cancels nothing. */
        Real head = *diagonal, length = real_sqrt(real_fma(head, head, products[j]));
        Real image = head < 0 ? length : -length, divisor = image / (image - head);
        apply_reflection(panel, j, products, column, 1 / (head - image), divisor);
        ((Real *)divisors)[j] = divisor;
        *diagonal = image;
    }
}

/* Passes over a matrix */

static double greatest_lane(Vec v, double least) {
    for (size_t i = 0; i < WIDTH; i++)
        least = v[i] > least ? v[i] : least;
    return least;
}

/* Equal elements are their own mean, however large. */
static void average(const Block *out, const Block *x, Asymmetry *seen) {
    Vec size = {0}, gap = {0};
    for (size_t i = 0; i < out->rows; i++)
        for (size_t at = 0; at < out->columns; at += WIDTH) {
            size_t lanes = out->columns - at;
            Vec a = load_up_to(row_of(out, i) + at, lanes),
                b = load_up_to(row_of(x, i) + at, lanes);
            store_up_to(row_of(out, i) + at, vec_select(a == b, a, a / 2 + b / 2), lanes);
            size = vec_max(vec_abs(b), size);
            gap = vec_max(vec_abs(a - b), gap);
        }
    seen->size = greatest_lane(size, seen->size);
    seen->gap = greatest_lane(gap, seen->gap);
}

static void column_peaks(void *out, const Block *x) {
    Real *peaks = out;
    for (size_t first = 0; first < x->rows; first += PANEL)
        for (size_t at = 0; at < x->columns; at += WIDTH) {
            size_t lanes = x->columns - at;
            Vec peak = first > 0 ? load_up_to(peaks + at, lanes) : (Vec){0};
            for (size_t i = first; i < min_size(first + PANEL, x->rows); i++)
                peak = vec_max(vec_abs(load_up_to(row_of(x, i) + at, lanes)), peak);
            store_up_to(peaks + at, peak, lanes);
        }
}

const FactorKernels KERNEL(factor_kernels) = {.pack_negated = pack_negated,
                                              .substitute = substitute,
                                              .cholesky = cholesky,
                                              .eliminate = eliminate,
                                              .eliminate_square = eliminate_square,
                                              .reflect = reflect,
                                              .average = average,
                                              .column_peaks = column_peaks};
