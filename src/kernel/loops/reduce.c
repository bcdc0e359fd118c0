/* reduce.c: sums, maxima and minima. The paths:
 *
 *   short rows  up to SUM_LANES columns: scalar sums, a few rows side by side
 *   long rows   SUM_LANES partial sums in vectors, which are then added as a short row
 *   columns     vectors across the columns, a few rows in each pass
 *   extremes    a vector minimum and then a butterfly across the lanes; a maximum is -min(-x)
 *
 * A total that starts from +0 is never -0. So adding the zeros that pad a partial vector, or
 * leaving out unused lanes, does not change the total. */
#include "kernel/loops/exports.h"
#include "kernel/math/lanes.h"

enum { SUM_VECTORS = SUM_LANES / WIDTH, ROWS_AT_ONCE = 4, ROWS_PER_PASS = 8 };

/* Adds each of `rows` rows from left to right. The rows are interleaved to hide latency. */
ALWAYS_INLINE void add_in_order(Real *out, const Real *x, int rows, size_t columns) {
    Real total[ROWS_AT_ONCE] = {0};
    for (size_t column = 0; column < columns; column++) {
        UNROLL for (int r = 0; r < rows; r++) {
            total[r] += real_load(x + r * columns + column);
        }
    }
    UNROLL for (int r = 0; r < rows; r++) {
        real_store(out + r, total[r]);
    }
}

/* With at most one element in each lane, the order of sums is simply left to right. */
ALWAYS_INLINE void sum_short_rows(Real *out, const Real *x, size_t rows, size_t columns) {
    size_t r = 0;
    for (; r + ROWS_AT_ONCE <= rows; r += ROWS_AT_ONCE)
        add_in_order(out + r, x + r * columns, ROWS_AT_ONCE, columns);
    for (; r < rows; r++)
        add_in_order(out + r, x + r * columns, 1, columns);
}

static void sum_into_lanes(Real lanes[SUM_LANES], const Real *x, size_t count) {
    Vec total[SUM_VECTORS] = {0};
    for (; count >= SUM_LANES; count -= SUM_LANES, x += SUM_LANES) {
        UNROLL for (size_t v = 0; v < SUM_VECTORS; v++) {
            total[v] += vec_load(x + v * WIDTH);
        }
    }
    UNROLL for (size_t v = 0; v < SUM_VECTORS; v++) {
        if (count >= (v + 1) * WIDTH)
            total[v] += vec_load(x + v * WIDTH);
        else if (count > v * WIDTH)
            total[v] += vec_load_part(x + v * WIDTH, count - v * WIDTH);
        vec_store(lanes + v * WIDTH, total[v]);
    }
}

void KERNEL(sum_rows)(void *out, const void *x, size_t rows, size_t columns) {
    if (columns <= SUM_LANES) {
        sum_short_rows(out, x, rows, columns);
        return;
    }
    Real lanes[ROWS_PER_PASS * SUM_LANES];
    for (size_t first = 0; first < rows; first += ROWS_PER_PASS) {
        size_t count = min_size(rows - first, ROWS_PER_PASS);
        for (size_t r = 0; r < count; r++)
            sum_into_lanes(lanes + r * SUM_LANES, (const Real *)x + (first + r) * columns, columns);
        sum_short_rows((Real *)out + first, lanes, count, SUM_LANES);
    }
}

/* A butterfly: each step combines every lane with the one at some distance, and halves the
 * distance. */
ALWAYS_INLINE Vec least_lane(Vec v) {
    UNROLL for (int distance = WIDTH / 2; distance > 0; distance /= 2) {
        Vec partner = v;
        UNROLL for (int i = 0; i < WIDTH; i++) {
            partner[i] = v[i ^ distance];
        }
        v = vec_minimum(v, partner);
    }
    return v;
}

/* The least element if sign is +0, the greatest if it is -0. A minimum is the same in any order and
 * with repeats, so the last vector may overlap the others. */
ALWAYS_INLINE Real extreme(const Real *x, size_t count, Vec sign) {
    if (count < WIDTH)
        return vec_flip(least_lane(vec_flip(vec_load_padded(x, count), sign)), sign)[0];
    Vec least = vec_flip(vec_load(x + count - WIDTH), sign);
    size_t i = 0;
    for (; i + 4 * WIDTH <= count; i += 4 * WIDTH) {
        Vec v[4];
        UNROLL for (int j = 0; j < 4; j++) {
            v[j] = vec_flip(vec_load(x + i + j * WIDTH), sign);
        }
        least = vec_minimum(least, vec_minimum(vec_minimum(v[0], v[1]), vec_minimum(v[2], v[3])));
    }
    for (; i + WIDTH < count; i += WIDTH)
        least = vec_minimum(least, vec_flip(vec_load(x + i), sign));
    return vec_flip(least_lane(least), sign)[0];
}

static void extreme_rows(Real *out, const Real *x, size_t rows, size_t columns, Real sign) {
    for (size_t r = 0; r < rows; r++)
        real_store(out + r, extreme(x + r * columns, columns, vec_broadcast(sign)));
}

void KERNEL(max_rows)(void *out, const void *x, size_t rows, size_t columns) {
    extreme_rows(out, x, rows, columns, -0.0F);
}

void KERNEL(min_rows)(void *out, const void *x, size_t rows, size_t columns) {
    extreme_rows(out, x, rows, columns, 0.0F);
}

/* Adds a few rows to the totals in out. columns is a multiple of WIDTH. */
ALWAYS_INLINE void add_rows(Real *out, const Real *x, int rows, size_t columns, size_t row_step) {
    for (size_t column = 0; column < columns; column += WIDTH) {
        Vec total = vec_load(out + column);
        UNROLL for (int r = 0; r < rows; r++) {
            total += vec_load(x + r * row_step + column);
        }
        vec_store(out + column, total);
    }
}

/* Passing over a few rows at a time reads memory in order. */
void KERNEL(add_columns)(void *out, const void *x, size_t rows, size_t columns, size_t row_step) {
    Real *totals = out;
    const Real *top = x;
    size_t spare = columns % WIDTH, whole = columns - spare, r = 0;
    for (; r + ROWS_PER_PASS <= rows; r += ROWS_PER_PASS)
        add_rows(totals, top + r * row_step, ROWS_PER_PASS, whole, row_step);
    for (; r < rows; r++)
        add_rows(totals, top + r * row_step, 1, whole, row_step);
    if (spare == 0)
        return;

    Vec total = vec_load_part(totals + whole, spare);
    for (r = 0; r < rows; r++)
        total += vec_load_part(top + r * row_step + whole, spare);
    vec_store_part(totals + whole, total, spare);
}
