/* The integer product against a naive version of docs/products.md, bit for bit. */
#include "cpu/stripes.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "../harness/check.h"
#include "base/object.h"
#include "base/pool.h"
#include "kernel/int8.h"
#include "kernel/kernel.h"

typedef struct {
    float scale;
    int codes[INT8_GROUP];
} NaiveGroup;

static float nearest_code(float x, float low, float high) {
    return nearbyintf(fminf(fmaxf(x, low), high));
}

static float reciprocal(float x) {
    return fabsf(x) >= FLT_MIN ? 1 / x : 0;
}

static float as_bf16(float x) {
    uint16_t narrow;
    element_set(&narrow, BF16, 0, x);
    return (float)element_get(&narrow, BF16, 0);
}

static float bf16_not_below(float x) {
    int exponent;
    frexpf(x, &exponent);
    float step = ldexpf(1, exponent - 8 > -133 ? exponent - 8 : -133);
    return isfinite(x) ? ceilf(x / step) * step : x;
}

static float searched_scale(const float *w, float extreme) {
    float best_fit = 0, best = 1;
    for (int grid = 0; grid < 2; grid++) {
        float cross = 0, power = 0;
        for (int k = 0; k < INT8_GROUP; k++) {
            float unit = w[k] * reciprocal(extreme),
                  code = nearest_code(unit * (grid ? -8.4F : -7.7F), -8, 7);
            cross = fmaf(code, unit, cross);
            power = fmaf(code, code, power);
        }
        if (cross / power * cross > best_fit) {
            best = cross / power;
            best_fit = best * cross;
        }
    }
    return as_bf16(best * extreme);
}

/* bits is 0 for activations. */
static NaiveGroup naive_group(const float *row, size_t columns, size_t group, int bits) {
    float x[INT8_GROUP] = {0}, extreme = 0;
    for (size_t k = 0; k < INT8_GROUP && group * INT8_GROUP + k < columns; k++) {
        x[k] = row[group * INT8_GROUP + k];
        if (isnan(x[k]) || fabsf(x[k]) > fabsf(extreme) || (x[k] < 0 && x[k] == -extreme))
            extreme = x[k];
    }
    NaiveGroup g = {.scale = fabsf(extreme) / 127};
    if (bits > 0)
        g.scale = bits == 8 ? bf16_not_below(g.scale) : searched_scale(x, extreme);
    for (int k = 0; k < INT8_GROUP; k++)
        g.codes[k] = (int)nearest_code(x[k] * reciprocal(g.scale), bits == 4 ? -8 : -127,
                                       bits == 4 ? 7 : 127);
    return g;
}

static NaiveGroup *naive_groups(const float *x, size_t rows, size_t columns, int bits) {
    size_t groups = ceil_div(columns, INT8_GROUP);
    NaiveGroup *all = scratch(rows * groups, sizeof *all);
    for (size_t i = 0; i < rows * groups; i++)
        all[i] = naive_group(x + i / groups * columns, columns, i % groups, bits);
    return all;
}

static float naive_dot(const NaiveGroup *x, const NaiveGroup *w, size_t groups) {
    float sum = 0;
    for (size_t g = 0; g < groups; g++) {
        int dot = 0;
        for (int k = 0; k < INT8_GROUP; k++)
            dot += x[g].codes[k] * w[g].codes[k];
        sum = fmaf((float)dot, w[g].scale * x[g].scale, sum);
    }
    return sum;
}

/* A group that is not finite has codes that are free, and gives a NaN or an infinity. */
static bool agrees(double found, double expected) {
    return isfinite(expected) ? same_bits(found, expected) : !isfinite(found);
}

static void check_codes(Stripes w, const NaiveGroup *expected) {
    size_t groups = ceil_div(w.columns, INT8_GROUP), wrong = 0;
    for (size_t i = 0; i < w.rows; i++) {
        for (size_t j = 0; j < w.columns; j++) {
            const NaiveGroup *g = &expected[i * groups + j / INT8_GROUP];
            wrong += !agrees(stripes_scale(w, i, j / INT8_GROUP), g->scale);
            wrong += isfinite(g->scale) && stripes_code(w, i, j) != g->codes[j % INT8_GROUP];
        }
    }
    CHECK(wrong == 0 && stripes_are_valid(w), "%zu wrong in i%d %zux%zu on %s", wrong, w.bits,
          w.rows, w.columns, kernel_isa());
}

/* The instruction sets also agree on what the naive version leaves free. */
static void check_product(Stripes w, const float *weights, const float *x, size_t count) {
    size_t groups = ceil_div(w.columns, INT8_GROUP), length = count * w.rows;
    const NaiveGroup *of_w = naive_groups(weights, w.rows, w.columns, w.bits);
    const NaiveGroup *of_x = naive_groups(x, count, w.columns, 0);
    float *out = scratch(length, sizeof *out), *first = scratch(length, sizeof *out);
    w.cells = scratch(stripes_bytes(w), 1);
    const char *isa;
    for (size_t which = 0; (isa = kernel_isa_available(which)); which++) {
        kernel_pick_isa(isa);
        pool_set_threads((size_t[]){1, 2, 7}[random_below(3)]);
        stripes_encode(w, weights, F32);
        check_codes(w, of_w);
        stripes_linear(out, x, count, w);
        if (which == 0)
            memcpy(first, out, length * sizeof *out);
        size_t wrong = 0;
        for (size_t i = 0; i < length; i++) {
            float expected =
                naive_dot(of_x + i / w.rows * groups, of_w + i % w.rows * groups, groups);
            wrong += !agrees(out[i], expected) || !same_bits(out[i], first[i]);
        }
        CHECK(wrong == 0, "%zu wrong in %zu rows by i%d %zux%zu on %s", wrong, count, w.bits,
              w.rows, w.columns, isa);
    }
}

static float *random_floats(size_t count, bool has_odd_ones) {
    static const float odd_ones[] = {0, INFINITY, -INFINITY, NAN, 1e30F, 300};
    float *x = scratch(count, sizeof *x);
    double size = has_odd_ones && random_below(3) == 0 ? 1e-37 : 3;
    for (size_t i = 0; i < count; i++)
        x[i] = (float)random_between(-size, size);
    for (int i = 0; i < 2 && count > 0 && has_odd_ones; i++)
        x[random_below(count)] = odd_ones[random_below(COUNT_OF(odd_ones))];
    return x;
}

static void check_random(int bits, size_t count, size_t rows, size_t columns) {
    Mark mark = temporaries_mark();
    float *weights = random_floats(rows * columns, random_below(3) == 0);
    float *x = random_floats(count * columns, random_below(3) == 0);
    check_product((Stripes){.bits = bits, .rows = rows, .columns = columns}, weights, x, count);
    temporaries_cut(mark);
}

static void odd_sizes(void) {
    for (int bits = 4; bits <= 8; bits += 4) {
        for (int round = 0; round < 40; round++)
            check_random(bits, random_below(19), random_below(40), random_below(110));
        check_random(bits, 1, 300, 290);
        check_random(bits, 45, 17, 2600); /* two blocks of rows */
    }
}

/* Every code is at an end of its range, where a sum in 16 bits would saturate or wrap round. */
static void greatest_codes(void) {
    enum { ROWS = 9, COLUMNS = 2 * INT8_GROUP };
    float x[ROWS][COLUMNS];
    for (int i = 0; i < ROWS; i++) {
        for (int j = 0; j < COLUMNS; j++) {
            float leaning = j % INT8_GROUP == 0 ? 1 : -1;
            float patterns[] = {1,        -1, j % 4 < 2 ? 1 : -1, j % 4 < 2 ? -1 : 1, leaning,
                                -leaning, 0};
            x[i][j] = patterns[i % COUNT_OF(patterns)];
        }
    }
    for (int bits = 4; bits <= 8; bits += 4)
        check_product((Stripes){.bits = bits, .rows = ROWS, .columns = COLUMNS}, *x, *x, ROWS);
}

int main(void) {
    RUN(odd_sizes);
    RUN(greatest_codes);
    return check_summary();
}
