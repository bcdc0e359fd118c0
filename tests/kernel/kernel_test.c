/* The kernels against naive versions of their contract, bit for bit, on every target. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "../harness/check.h"
#include "kernel/kernel.h"
#include "reals.h"

static DType real;
static const Kernels *kernels;

#define TARGET_FORMAT "%s f%zu"
#define TARGET kernel_isa(), 8 * dtype_size(real)

static void on_every_target(void (*test)(void)) {
    for (size_t i = 0; kernel_isa_available(i); i++) {
        CHECK(kernel_pick_isa(kernel_isa_available(i)), "cannot pick instruction set %zu", i);
        for (real = F32; dtype_is_real(real); real = next_real(real)) {
            kernels = kernels_for(real);
            test();
        }
    }
}

/* Elements at any address. They end where their block does, so a sanitizer sees an overrun. */
typedef struct {
    char *block, *data;
} Elements;

static Elements elements_new(DType dtype, size_t count, double (*draw)(void)) {
    size_t offset = 1 + random_below(16);
    char *block = malloc(offset + count * dtype_size(dtype));
    for (size_t i = 0; i < count; i++)
        element_set(block + offset, dtype, i, draw());
    return (Elements){block, block + offset};
}

static double ordinary_number(void) {
    return ldexp(random_between(-1, 1), (int)random_below(8));
}

static double any_number(void) {
    static const double special[] = {0,
                                     0,
                                     1,
                                     2,
                                     3,
                                     0.5,
                                     2.5,
                                     0x1.fffffep-2,
                                     0x1.fffffffffffffp-2,
                                     0x1p23 + 1,
                                     0x1p52 + 1,
                                     0x1p-149,
                                     0x1p-1074,
                                     3e38,
                                     1e308,
                                     INFINITY,
                                     NAN};
    if (random_below(4))
        return ordinary_number();
    double size = special[random_below(COUNT_OF(special))];
    return random_below(2) ? size : -size;
}

static double small_order(void) {
    return (double)random_below(3);
}

static double rounded(double x) {
    return real == F32 ? (float)x : x;
}

static double maximum(double a, double b) {
    if (isnan(a) || isnan(b))
        return NAN;
    return a > b || (a == b && signbit(b)) ? a : b;
}

static double minimum(double a, double b) {
    return -maximum(-a, -b);
}

/* The elementary functions have tests of their own. Here they must not depend on their place. */
static double ALONE(MapKind kind, double a, double b, double c) {
    double first, second, third, y;
    element_set(&first, real, 0, a);
    element_set(&second, real, 0, b);
    element_set(&third, real, 0, c);
    kernels->map[kind](&y, (Stream[]){{.data = &first}, {.data = &second}, {.data = &third}}, 1, 1);
    return element_get(&y, real, 0);
}

static double floored_remainder(double a, double b) {
    double remainder = fmod(a, b);
    if (remainder == 0)
        return 0;
    return signbit(remainder) == signbit(b) ? remainder : remainder + b;
}

static double naive_map(MapKind kind, double a, double b, double c) {
    switch (kind) {
    case MAP_NEG:
        return -a;
    case MAP_ABS:
        return fabs(a);
    case MAP_SQUARE:
        return a * a;
    case MAP_SQRT:
        return sqrt(a);
    case MAP_RELU:
        return a > 0 || isnan(a) ? a : 0;
    case MAP_SIGN:
        return isnan(a) ? a : (a > 0) - (a < 0);
    case MAP_ISNAN:
        return isnan(a) != 0;
    case MAP_FLOOR:
        return floor(a);
    case MAP_CEIL:
        return ceil(a);
    case MAP_ROUND:
        return round(a);
    case MAP_AS_F16:
        return element_round(F16, a);
    case MAP_AS_BF16:
        return element_round(BF16, a);
    case MAP_ADD:
        return a + b;
    case MAP_SUB:
        return a - b;
    case MAP_MUL:
        return a * b;
    case MAP_DIV:
        return a / b;
    case MAP_MOD:
        return floored_remainder(a, b);
    case MAP_QUOTIENT:
        return trunc(rounded(a / b));
    case MAP_MAXIMUM:
        return maximum(a, b);
    case MAP_MINIMUM:
        return minimum(a, b);
    case MAP_GREATER:
        return a > b;
    case MAP_GREATER_EQUAL:
        return a >= b;
    case MAP_LESS:
        return a < b;
    case MAP_LESS_EQUAL:
        return a <= b;
    case MAP_EQUAL:
        return a == b;
    case MAP_GATE:
        return b > 0 ? a : 0;
    case MAP_SCALE:
        return a == 0 ? 0 : a * b;
    case MAP_SCALE_BOTH:
        return a == 0 || b == 0 ? 0 : a * b;
    case MAP_FMA:
        return real == F32 ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c);
    case MAP_WHERE:
        return a != 0 ? b : c;
    case MAP_CLIP:
        return minimum(maximum(a, b), c);
    default:
        return ALONE(kind, a, b, c);
    }
}

static double stream_at(const Stream *in, size_t row, size_t column) {
    return element_get(in->data, real, row * in->row_step + (in->repeats ? 0 : column));
}

static Elements random_stream(Stream *in, size_t rows, size_t columns, double (*draw)(void)) {
    in->repeats = random_below(3) == 0;
    size_t length = in->repeats ? 1 : columns;
    size_t steps[] = {length, length, 0, length + 3};
    in->row_step = steps[random_below(COUNT_OF(steps))];
    Elements elements = elements_new(real, (rows - 1) * in->row_step + length, draw);
    in->data = elements.data;
    return elements;
}

enum { MOST_ROWS = 3, MOST_COLUMNS = 150, MANY_SHORT = 1100 };

static void check_map(MapKind kind, size_t rows, size_t columns) {
    Stream in[3];
    Elements operands[3], fresh = elements_new(real, rows * columns, any_number);
    char *out = fresh.data;
    double (*draw)(void) = random_below(2) ? any_number : ordinary_number;
    for (int i = 0; i < 3; i++) {
        bool is_order = kind == MAP_POLYGAMMA && i == 1;
        operands[i] = random_stream(&in[i], rows, columns, is_order ? small_order : draw);
        if (!in[i].repeats && in[i].row_step == columns && random_below(3) == 0)
            out = operands[i].data;
    }

    double expected[MANY_SHORT];
    for (size_t i = 0; i < rows * columns; i++) {
        double x[3];
        for (int j = 0; j < 3; j++)
            x[j] = stream_at(&in[j], i / columns, i % columns);
        expected[i] = rounded(naive_map(kind, x[0], x[1], x[2]));
        if (real == F64 && map_arity(kind) < 3)
            CHECK(same_bits(map_number(kind, x[0], x[1]), expected[i]),
                  TARGET_FORMAT " map_number %d of %a, %a", TARGET, kind, x[0], x[1]);
    }
    kernels->map[kind](out, in, rows, columns);
    for (size_t i = 0; i < rows * columns; i++) {
        double found = element_get(out, real, i);
        CHECK(same_bits(found, expected[i]),
              TARGET_FORMAT " map %d, %zu by %zu: [%zu] is %a, not %a", TARGET, kind, rows, columns,
              i, found, expected[i]);
    }
    free(fresh.block);
    for (int i = 0; i < 3; i++)
        free(operands[i].block);
}

static bool is_costly(MapKind kind) {
    return kind == MAP_LGAMMA || kind == MAP_DIGAMMA || kind == MAP_POLYGAMMA ||
           kind == MAP_GAMMAINC || kind == MAP_GAMMA_DENSITY || kind == MAP_BETAINC ||
           kind == MAP_BETA_DENSITY;
}

static void maps(void) {
    for (MapKind kind = 0; kind < MAP_COUNT; kind++) {
        size_t longest = is_costly(kind) ? 20 : MOST_COLUMNS;
        for (size_t columns = 0; columns <= longest; columns += 1 + columns / 6)
            check_map(kind, 1 + random_below(MOST_ROWS), columns);
        size_t columns = 1 + random_below(40);
        check_map(kind, (longest == MOST_COLUMNS ? MANY_SHORT : 160) / columns, columns);
    }
}

static double positive_number(void) {
    return random_below(50) ? ldexp(random_between(0, 1), (int)random_below(12) - 3) : any_number();
}

/* A long run of f32 takes most of these results from estimates, and a lone element never does. */
static void estimates(void) {
    enum { COUNT = 8192 };
    static const MapKind kinds[] = {MAP_POW, MAP_LGAMMA};
    for (size_t k = 0; k < COUNT_OF(kinds) && real == F32; k++) {
        Elements x = elements_new(real, COUNT, positive_number);
        Elements p = elements_new(real, COUNT, ordinary_number);
        Elements out = elements_new(real, COUNT, any_number);
        kernels->map[kinds[k]](out.data, (Stream[]){{.data = x.data}, {.data = p.data}}, 1, COUNT);
        for (size_t i = 0; i < COUNT; i++) {
            double a = element_get(x.data, real, i), b = element_get(p.data, real, i);
            CHECK(same_bits(element_get(out.data, real, i), ALONE(kinds[k], a, b, 0)),
                  TARGET_FORMAT " map %d of %a, %a", TARGET, kinds[k], a, b);
        }
        free(x.block);
        free(p.block);
        free(out.block);
    }
}

static double naive_scan_step(ScanKind kind, double y, double x, double a) {
    if (kind == SCAN_GREATEST || kind == SCAN_LEAST)
        return !isnan(y) && (isnan(x) || (kind == SCAN_GREATEST ? x > y : x < y)) ? x : y;
    return rounded(kind == SCAN_PRODUCT ? y * x : kind == SCAN_SUM ? y + x : rounded(y * a) + x);
}

static void check_scan(ScanKind kind, Bundle runs) {
    size_t count = runs.count * runs.length;
    Elements x = elements_new(real, count, any_number), a = elements_new(real, count, any_number);
    Elements out = elements_new(real, count, any_number);
    kernels->scan(kind, out.data, x.data, a.data, runs);
    for (size_t r = 0; r < runs.count; r++) {
        double y = 0;
        for (size_t i = 0, at = r * runs.apart; i < runs.length; i++, at += runs.step) {
            double next = element_get(x.data, real, at);
            y = i == 0 ? next : naive_scan_step(kind, y, next, element_get(a.data, real, at));
            CHECK(same_bits(element_get(out.data, real, at), y),
                  TARGET_FORMAT " scan %d: element %zu of run %zu", TARGET, kind, i, r);
        }
    }
    free(x.block);
    free(a.block);
    free(out.block);
}

static void scans(void) {
    for (ScanKind kind = SCAN_SUM; kind <= SCAN_LEAST; kind++) {
        for (size_t count = 1; count < 12; count++) {
            size_t length = 1 + random_below(20);
            check_scan(kind, (Bundle){count, length, length, 1});
            check_scan(kind, (Bundle){count, 1, length, count});
        }
    }
}

static double naive_sum(const void *x, size_t first, size_t count) {
    double lanes[SUM_LANES] = {0};
    for (size_t i = 0; i < count; i++)
        lanes[i % SUM_LANES] = rounded(lanes[i % SUM_LANES] + element_get(x, real, first + i));
    for (int i = 1; i < SUM_LANES; i++)
        lanes[0] = rounded(lanes[0] + lanes[i]);
    return lanes[0];
}

static double naive_fold(double fold(double, double), const void *x, size_t first, size_t count) {
    double y = element_get(x, real, first);
    for (size_t i = 1; i < count; i++)
        y = fold(y, element_get(x, real, first + i));
    return y;
}

static void check_rows(size_t rows, size_t columns, double (*draw)(void)) {
    Elements x = elements_new(real, rows * columns, draw), out = elements_new(real, rows, draw);
    RowKernel *reductions[] = {kernels->sum_rows, kernels->max_rows, kernels->min_rows};
    for (int i = 0; i < (columns > 0 ? 3 : 1); i++) {
        reductions[i](out.data, x.data, rows, columns);
        for (size_t r = 0; r < rows; r++) {
            double expected =
                i == 0 ? naive_sum(x.data, r * columns, columns)
                       : naive_fold(i == 1 ? maximum : minimum, x.data, r * columns, columns);
            CHECK(same_bits(element_get(out.data, real, r), expected),
                  TARGET_FORMAT " reduction %d, %zu by %zu: row %zu", TARGET, i, rows, columns, r);
        }
    }
    free(x.block);
    free(out.block);
}

static void check_columns(size_t rows, size_t columns, double (*draw)(void)) {
    size_t step = columns + random_below(3);
    Elements x = elements_new(real, rows ? (rows - 1) * step + columns : 0, draw);
    Elements out = elements_new(real, columns, draw);
    Elements start = elements_new(real, columns, draw);
    memcpy(out.data, start.data, columns * dtype_size(real));
    kernels->add_columns(out.data, x.data, rows, columns, step);
    for (size_t column = 0; column < columns; column++) {
        double total = element_get(start.data, real, column);
        for (size_t r = 0; r < rows; r++)
            total = rounded(total + element_get(x.data, real, r * step + column));
        CHECK(same_bits(element_get(out.data, real, column), total),
              TARGET_FORMAT " %zu by %zu: column %zu", TARGET, rows, columns, column);
    }
    free(start.block);
    free(x.block);
    free(out.block);
}

static double mostly_minus_zero(void) {
    return random_below(30) ? -0.0 : 0.0;
}

static double mostly_plus_zero(void) {
    return -mostly_minus_zero();
}

static void reductions(void) {
    double (*draws[])(void) = {ordinary_number, any_number, mostly_minus_zero, mostly_plus_zero};
    for (size_t i = 0; i < COUNT_OF(draws); i++) {
        for (size_t columns = 0; columns <= 140; columns += 1 + columns / 36) {
            check_rows(random_below(14), columns, draws[i]);
            check_columns(random_below(20), columns, draws[i]);
        }
        check_rows(2, SUM_BLOCK - i, draws[i]);
    }
}

static double half_as(DType dtype, uint16_t bits) {
    return element_get(&bits, dtype, 0);
}

/* On, just above or just below a tie of some narrow float, or near an integer's limit. */
static double hard_to_store(void) {
    static const double edges[] = {0,       0.9,      127,        128,        129,
                                   65520,   0x1p31,   0x1p31 - 1, 0x1p24 + 1, 0x1.ffp127,
                                   0x1p-25, 0x1p-134, 0x1p-150};
    DType dtype = random_below(2) ? F16 : BF16;
    uint16_t bits = random_below(4) ? random_below(0x7fff) : random_below(200);
    double x = random_below(4) ? (half_as(dtype, bits) + half_as(dtype, bits + 1)) / 2
                               : edges[random_below(COUNT_OF(edges))];
    x += x * ldexp((double)random_below(3) - 1, -10 - (int)random_below(43));
    return random_below(8) == 0 ? any_number() : random_below(2) ? x : -x;
}

static void check_conversion(DType from, DType to, size_t count, bool storing) {
    Elements x = elements_new(from, count, hard_to_store),
             out = elements_new(to, count, any_number);
    if (storing)
        kernels->store(out.data, to, x.data, count);
    else
        kernels->load(out.data, x.data, from, count);
    for (size_t i = 0; i < count; i++) {
        double value = element_get(x.data, from, i), found = element_get(out.data, to, i);
        CHECK(same_bits(found, element_round(to, value)),
              TARGET_FORMAT " dtype %d to %d: %a gives %a", TARGET, from, to, value, found);
    }
    free(x.block);
    free(out.block);
}

static double step_toward(double x, double goal) {
    return real == F32 ? nextafterf((float)x, (float)goal) : nextafter(x, goal);
}

/* Loads every value of the type. Stores each with the tie above it and the tie's neighbours, and
 * rounds the same without storing them, as a fused cast does. */
static void check_every_half(DType narrow) {
    enum { HALVES = 1 << 16, NEAR = 4, ALL = NEAR * HALVES };
    static uint16_t halves[HALVES], stored[ALL];
    static double loaded[HALVES], x[ALL], fused[ALL];
    for (size_t i = 0; i < HALVES; i++)
        halves[i] = (uint16_t)i;
    kernels->load(loaded, halves, narrow, HALVES);
    for (size_t i = 0; i < HALVES; i++) {
        double value = half_as(narrow, halves[i]), next = half_as(narrow, halves[i] + 1);
        CHECK(same_bits(element_get(loaded, real, i), value), TARGET_FORMAT " loading %a", TARGET,
              value);
        double tie = (value + next) / 2;
        double near[NEAR] = {value, tie, step_toward(tie, value), step_toward(tie, next)};
        for (size_t j = 0; j < NEAR; j++)
            element_set(x, real, NEAR * i + j, near[j]);
    }
    kernels->store(stored, narrow, x, ALL);
    kernels->map[narrow == F16 ? MAP_AS_F16 : MAP_AS_BF16](fused, &(Stream){.data = x}, 1, ALL);
    for (size_t i = 0; i < ALL; i++) {
        double value = element_get(x, real, i), expected = element_round(narrow, value);
        CHECK(same_bits(half_as(narrow, stored[i]), expected),
              TARGET_FORMAT " storing %a as dtype %d", TARGET, value, narrow);
        CHECK(same_bits(element_get(fused, real, i), expected),
              TARGET_FORMAT " rounding %a to dtype %d", TARGET, value, narrow);
    }
}

static void conversions(void) {
    check_every_half(F16);
    check_every_half(BF16);
    for (DType dtype = 0; dtype < DTYPE_COUNT; dtype++) {
        for (size_t count = 0; count < 2000; count += 1 + count / 2) {
            check_conversion(dtype, real, count, false);
            check_conversion(real, dtype, count, true);
        }
    }
}

static void test_maps(void) {
    on_every_target(maps);
    on_every_target(estimates);
}

static void test_scans(void) {
    on_every_target(scans);
}

static void test_reductions(void) {
    on_every_target(reductions);
}

static void test_conversions(void) {
    on_every_target(conversions);
}

static void test_stored_values(void) {
    static const struct {
        DType dtype;
        double value, stored;
    } cases[] = {
        {BOOL, -0.0, 0},
        {BOOL, NAN, 1},
        {BOOL, 1e-300, 1},
        {I8, -1.9, -1},
        {I8, 200, 127},
        {I8, -INFINITY, -128},
        {I8, NAN, 0},
        {I32, 3e9, INT32_MAX},
        {I32, -3e9, INT32_MIN},
        {I32, -0.5, 0},
        {F16, 65519.99, 65504},
        {F16, 65520, INFINITY},
        {F16, 0x1p-24, 0x1p-24},
        {F16, -1e-9, -0.0},
        {F16, NAN, NAN},
        {BF16, 257, 256},
        {BF16, 0x1p-133, 0x1p-133},
        {BF16, 0x1.fefffffffffffp127, 0x1.fep127},
        {BF16, 0x1.ffp127, INFINITY},
        {BF16, -1e39, -INFINITY},
        {BF16, NAN, NAN},
        {F32, 0x1p24 + 1, 0x1p24},
        {F64, 0.1, 0.1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        double found = element_round(cases[i].dtype, cases[i].value);
        CHECK(same_bits(found, cases[i].stored), "case %zu gives %a", i, found);
    }
}

/* From the definition of a binary float of 16 bits. */
static double naive_half(int fraction_bits, int bits) {
    int top_exponent = (1 << (15 - fraction_bits)) - 1, bias = top_exponent / 2;
    int exponent = bits >> fraction_bits & top_exponent;
    double fraction = ldexp(bits % (1 << fraction_bits), -fraction_bits);
    double size = exponent ? ldexp(1 + fraction, exponent - bias) : ldexp(fraction, 1 - bias);
    if (exponent == top_exponent)
        size = fraction == 0 ? INFINITY : NAN;
    return bits >> 15 ? -size : size;
}

static void test_every_half_has_its_value(void) {
    for (int bits = 0; bits <= UINT16_MAX; bits++)
        CHECK(same_bits(half_as(F16, bits), naive_half(10, bits)) &&
                  same_bits(half_as(BF16, bits), naive_half(7, bits)),
              "the bits %#x", bits);
}

static void test_every_half_rounds_to_nearest_even(void) {
    static const DType halves[] = {F16, BF16};
    for (size_t i = 0; i < COUNT_OF(halves); i++) {
        DType dtype = halves[i];
        for (uint16_t bits = 0; isfinite(half_as(dtype, bits + 1)); bits++) {
            double below = half_as(dtype, bits), above = half_as(dtype, bits + 1);
            double tie = (below + above) / 2;
            CHECK(below < above && element_round(dtype, below) == below &&
                      element_round(dtype, nextafter(tie, 0)) == below &&
                      element_round(dtype, tie) == (bits % 2 ? above : below) &&
                      element_round(dtype, -tie) == -element_round(dtype, tie) &&
                      element_round(dtype, -nextafter(tie, INFINITY)) == -above,
                  "dtype %d around %a", dtype, tie);
        }
    }
}

static void test_the_best_instruction_set_is_in_use(void) {
    size_t count = 0;
    while (kernel_isa_available(count))
        count++;
    CHECK(strcmp(kernel_isa_available(0), "portable") == 0, "portable comes first");
    CHECK(!kernel_pick_isa("mmx"), "an unknown name is accepted");
    CHECK(strcmp(kernel_isa(), kernel_isa_available(count - 1)) == 0, "%s is in use", kernel_isa());
}

int main(void) {
    RUN(test_the_best_instruction_set_is_in_use);
    RUN(test_stored_values);
    RUN(test_every_half_has_its_value);
    RUN(test_every_half_rounds_to_nearest_even);
    RUN(test_conversions);
    RUN(test_maps);
    RUN(test_scans);
    RUN(test_reductions);
    return check_summary();
}
