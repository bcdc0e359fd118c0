/* The elementary functions: their error bounds, their special values, and their very bits.
 *
 * Given a number, the program draws that many times more arguments and prints the worst errors. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../harness/check.h"
#include "elementary.h"
#include "reals.h"

enum { COUNT = 1024 };

static long rounds = 2;
static bool reporting;

typedef struct {
    double a, b;
} Arguments;

static int random_whole(int low, int high) {
    return low + (int)random_below(high - low + 1);
}

static double random_sign(void) {
    return random_below(2) ? 1 : -1;
}

/* Evenly spread over the binades from 2^low to 2^high. */
static double random_size(int low, int high) {
    double fraction = random_between(1, 2);
    return ldexp(fraction, random_whole(low, high - 1));
}

static double random_signed(int low, int high) {
    double sign = random_sign();
    return sign * random_size(low, high);
}

static double anywhere(DType real) {
    return real == F32 ? random_signed(-149, 127) : random_signed(-1074, 1024);
}

static Arguments draw_general(DType real) {
    switch (random_below(5)) {
    case 0:
        return (Arguments){.a = anywhere(real)};
    case 1:
        return (Arguments){.a = random_between(-1, 1) * (real == F32 ? 106 : 750)};
    case 2: {
        int whole = random_whole(-12, 3);
        return (Arguments){.a = whole + random_signed(-52, 0)};
    }
    default:
        return (Arguments){.a = random_signed(-4, 4)};
    }
}

static Arguments draw_positive(DType real) {
    return (Arguments){.a = fabs(draw_general(real).a)};
}

static Arguments draw_angle(DType real) {
    if (random_below(2))
        return draw_general(real);
    double size = random_size(0, 34);
    return (Arguments){.a = random_below(2) ? size : floor(size) * M_PI_2};
}

static Arguments draw_point(DType real) {
    double y = draw_general(real).a;
    return (Arguments){y, random_below(2) ? y * random_signed(-2, 2) : draw_general(real).a};
}

/* Most powers are aimed at the range of the type. */
static Arguments draw_power(DType real) {
    double x = draw_general(real).a;
    if (random_below(4) == 0)
        return (Arguments){x, random_whole(-4, 8) / 2.0};
    if (random_below(4) == 0)
        return (Arguments){x, random_whole(-70, 70)};
    x = random_below(4) ? fabs(x) : 1 + random_signed(-52, -1);
    double roughly_log2 = x > 0.5 && x < 2 ? (x - 1) * M_LOG2E : logb(x);
    return (Arguments){x, random_between(-1, 1) * (real == F32 ? 150 : 1080) / roughly_log2};
}

static Arguments draw_polygamma(DType real) {
    double x = random_below(2) ? random_signed(-4, 4) : fabs(draw_general(real).a);
    return (Arguments){x, (double)random_below(random_below(8) ? 2 : 8)};
}

static Arguments draw_digamma(DType real) {
    return (Arguments){.a = draw_polygamma(real).a};
}

/* Evenly from 0 to 1, or close to either. */
static Arguments draw_probability(DType real) {
    double near_end = random_size(random_below(2) ? -24 : real == F32 ? -149 : -1074, 0);
    double choices[] = {random_between(0, 1), near_end, 1 - random_size(-53, 0)};
    return (Arguments){.a = choices[random_below(COUNT_OF(choices))]};
}

static Arguments draw_sine(DType real) {
    double sign = random_sign();
    return (Arguments){.a = sign * draw_probability(real).a};
}

static Arguments draw_beyond_one(DType real) {
    return (Arguments){.a = 1 + (random_below(2) ? random_size(-52, 4) : draw_positive(real).a)};
}

static Arguments draw_deviate(DType real) {
    if (random_below(2))
        return draw_general(real);
    return (Arguments){.a = random_between(-1, 1) * (real == F32 ? 15 : 39)};
}

/* The checksums say nothing of accuracy. They hold the bits still across compilers, processors
 * and releases. */
static const struct {
    Arguments (*draw)(DType real);
    uint32_t checksums[2]; /* f32, f64 */
} samples[MAP_COUNT] = {
    [MAP_EXP] = {draw_general, {0x7ceb74b0, 0xe6af343a}},
    [MAP_EXPM1] = {draw_general, {0x9c7fa273, 0xa681c276}},
    [MAP_LOG] = {draw_positive, {0x117d7c46, 0xde8603b6}},
    [MAP_LOG1P] = {draw_general, {0xa983f1c0, 0x99f68e58}},
    [MAP_LOG2] = {draw_positive, {0x475c4252, 0x07c5a6c1}},
    [MAP_SIN] = {draw_angle, {0x8263f9e6, 0x24c8408f}},
    [MAP_COS] = {draw_angle, {0xdfd3d929, 0xd46328ff}},
    [MAP_TAN] = {draw_angle, {0xaf96df39, 0x74234880}},
    [MAP_TANH] = {draw_general, {0xc2ccdb69, 0xea178b2a}},
    [MAP_SIGMOID] = {draw_general, {0x41319b14, 0x467a1ca5}},
    [MAP_ERF] = {draw_general, {0x1f6c64a5, 0xda38e4f2}},
    [MAP_LGAMMA] = {draw_general, {0xc55316cd, 0x0e4458d0}},
    [MAP_POW] = {draw_power, {0x282c8922, 0x4f63c3cf}},
    [MAP_ATAN2] = {draw_point, {0xcbc210a7, 0x87e84757}},
    [MAP_POLYGAMMA] = {draw_polygamma, {0x30a0e7a1, 0x254aa36c}},
    [MAP_LOG10] = {draw_positive, {0xbea0c60b, 0xc7b548c1}},
    [MAP_LOGADDEXP] = {draw_point, {0x355ed3ab, 0x21119f5e}},
    [MAP_ASIN] = {draw_sine, {0x4ffcf6a5, 0x8330a2d4}},
    [MAP_ACOS] = {draw_sine, {0xbb19d46e, 0xe7e9044f}},
    [MAP_ATAN] = {draw_general, {0xeda7276f, 0x9f04cb42}},
    [MAP_SINH] = {draw_general, {0xadac6bfb, 0x0499b719}},
    [MAP_COSH] = {draw_general, {0x893a6d1e, 0xb63282b4}},
    [MAP_ASINH] = {draw_general, {0x87927a48, 0x38d35fcc}},
    [MAP_ACOSH] = {draw_beyond_one, {0x0c8d94d4, 0x2c29b569}},
    [MAP_ATANH] = {draw_sine, {0x7f730126, 0x13d8f06a}},
    [MAP_ERFC] = {draw_deviate, {0x1b999cdd, 0x18a051ef}},
    [MAP_NDTR] = {draw_deviate, {0xaddf09ff, 0xcafecf0f}},
    [MAP_LOG_NDTR] = {draw_deviate, {0x65f2c745, 0x66573de1}},
    [MAP_INVERSE_MILLS] = {draw_deviate, {0xf7bed887, 0x3f2d5eeb}},
    [MAP_NDTRI] = {draw_probability, {0x03084c04, 0x50bea2ac}},
    [MAP_DIGAMMA] = {draw_digamma, {0xf90a7cee, 0xa291034b}},
};

static long double reference(const Function *f, Arguments x) {
    return f->unary ? f->unary(x.a) : f->binary(x.a, x.b);
}

/* Rounds the arguments to the type, in place. */
static void evaluate(MapKind kind, DType real, Arguments *x, double *y, size_t count) {
    static double a[COUNT], b[COUNT], out[COUNT];
    for (size_t i = 0; i < count; i++) {
        x[i] = (Arguments){element_round(real, x[i].a), element_round(real, x[i].b)};
        element_set(a, real, i, x[i].a);
        element_set(b, real, i, x[i].b);
    }
    kernels_for(real)->map[kind](out, (Stream[]){{.data = a}, {.data = b}}, 1, count);
    for (size_t i = 0; i < count; i++)
        y[i] = element_get(out, real, i);
}

static void sample(const Function *f, DType real, Arguments x[COUNT], double y[COUNT]) {
    for (size_t i = 0; i < COUNT; i++)
        x[i] = samples[f->kind].draw(real);
    evaluate(f->kind, real, x, y, COUNT);
}

static bool is_polygamma(const Function *f) {
    return f->kind == MAP_POLYGAMMA || f->kind == MAP_DIGAMMA;
}

static long double ulp_of(DType real, long double x) {
    return fmaxl(x == 0 ? 0 : ldexpl(1, ilogbl(x) - (real == F32 ? 23 : 52)),
                 real == F32 ? 0x1p-149L : 0x1p-1074L);
}

/* Near some of their zeros, logaddexp and the gamma functions have a bound on the absolute
 * error. */
static long double least_ulp(const Function *f, DType real, Arguments x) {
    if (f->kind == MAP_LGAMMA && x.a < 0)
        return 0x1p-55L;
    if (is_polygamma(f) && (x.a < 0 || x.b == 0))
        return ldexpl(tgammal(x.b + 1), (int)x.b - 59);
    return f->kind == MAP_LOGADDEXP ? ulp_of(real, logaddexp(x.a, x.b) - fmax(x.a, x.b)) : 0;
}

static double error_in_ulp(const Function *f, DType real, Arguments x, double y) {
    long double exact = reference(f, x);
    double nearest = element_round(real, (double)exact);
    if (!isfinite(nearest) || !isfinite(y) || exact == 0)
        return same_bits(y, nearest) ? 0 : INFINITY;
    return (double)(fabsl(y - exact) / fmaxl(ulp_of(real, exact), least_ulp(f, real, x)));
}

static double checked_error(const Function *f, DType real, Arguments x, double y) {
    double error = error_in_ulp(f, real, x, y);
    CHECK(error <= f->bound, "f%zu %s(%a, %a) gives %a, off by %.3f ulp", 8 * dtype_size(real),
          f->name, x.a, x.b, y, error);
    return error;
}

static void test_error_bounds(void) {
    Arguments x[COUNT];
    double y[COUNT];
    for (const Function *f = functions; f < functions + COUNT_OF(functions); f++) {
        double worst[DTYPE_COUNT] = {0};
        for (DType real = F32; dtype_is_real(real); real = next_real(real)) {
            for (long round = 0; round < rounds; round++) {
                sample(f, real, x, y);
                for (size_t i = 0; i < COUNT; i++) {
                    bool at_pole = is_polygamma(f) && x[i].a <= 0 && floor(x[i].a) == x[i].a;
                    if (!at_pole)
                        worst[real] = fmax(worst[real], checked_error(f, real, x[i], y[i]));
                }
            }
        }
        if (reporting)
            printf("%-14s f32 %.3f  f64 %.3f\n", f->name, worst[F32], worst[F64]);
    }
}

/* The last two are the f32 and f64 angles that come closest to a multiple of pi / 2. Polygamma's
 * reference does not hold at such arguments, and test_exact_results() has its own. */
static void test_special_arguments(void) {
    static const double sizes[] = {0,
                                   0x1p-1074,
                                   0x1p-1022,
                                   0x1p-149,
                                   0x1p-126,
                                   0.5,
                                   1,
                                   1.5,
                                   2,
                                   3,
                                   4,
                                   8,
                                   65,
                                   88.7228,
                                   88.7229,
                                   709.78,
                                   709.79,
                                   745.1,
                                   745.2,
                                   0x1p53 - 1,
                                   0x1p53,
                                   0x1.fffffep127,
                                   2.5e305,
                                   2.6e305,
                                   0x1.fffffffffffffp1023,
                                   INFINITY,
                                   NAN,
                                   0x1.f37c8ap95,
                                   0x1.6ac5b262ca1ffp849};
    enum { SIGNED = 2 * COUNT_OF(sizes) };
    Arguments x[SIGNED];
    double y[SIGNED];
    for (const Function *f = functions; f < functions + COUNT_OF(functions); f++) {
        if (is_polygamma(f))
            continue;
        for (DType real = F32; dtype_is_real(real); real = next_real(real)) {
            for (size_t j = 0; j < (f->binary ? SIGNED : 1); j++) {
                for (size_t i = 0; i < SIGNED; i++)
                    x[i] = (Arguments){i % 2 ? -sizes[i / 2] : sizes[i / 2],
                                       j % 2 ? -sizes[j / 2] : sizes[j / 2]};
                evaluate(f->kind, real, x, y, SIGNED);
                for (size_t i = 0; i < SIGNED; i++)
                    checked_error(f, real, x[i], y[i]);
            }
        }
    }
}

static void check_exact(MapKind kind, DType real, Arguments x, double expected) {
    double y;
    evaluate(kind, real, &x, &y, 1);
    CHECK(same_bits(y, element_round(real, expected)), "f%zu kind %d of %a, %a gives %a, not %a",
          8 * dtype_size(real), kind, x.a, x.b, y, expected);
}

static void test_exact_results(void) {
    static const struct {
        MapKind kind;
        Arguments x;
        double y;
    } cases[] = {
        {MAP_EXP, {0, 0}, 1},
        {MAP_EXP, {1, 0}, M_E},
        {MAP_EXP, {-1000, 0}, 0},
        {MAP_LOG, {1, 0}, 0},
        {MAP_LOG, {2, 0}, M_LN2},
        {MAP_COS, {0, 0}, 1},
        {MAP_SIN, {M_PI_2, 0}, 1},
        {MAP_COS, {M_PI, 0}, -1},
        {MAP_TANH, {20, 0}, 1},
        {MAP_TANH, {-INFINITY, 0}, -1},
        {MAP_SIGMOID, {0, 0}, 0.5},
        {MAP_SIGMOID, {40, 0}, 1},
        {MAP_SIGMOID, {-750, 0}, 0},
        {MAP_EXPM1, {-50, 0}, -1},
        {MAP_ERF, {6, 0}, 1},
        {MAP_LGAMMA, {1, 0}, 0},
        {MAP_LGAMMA, {2, 0}, 0},
        {MAP_ATAN2, {1, 1}, M_PI_4},
        {MAP_ATAN2, {0, -1}, M_PI},
        {MAP_POW, {-1, INFINITY}, 1},
        {MAP_ERFC, {0, 0}, 1},
        {MAP_NDTR, {0, 0}, 0.5},
        {MAP_NDTRI, {0.5, 0}, 0},
        {MAP_COSH, {0, 0}, 1},
        {MAP_ACOS, {-1, 0}, M_PI},
        {MAP_ATAN, {1, 0}, M_PI_4},
        {MAP_DIGAMMA, {0, 0}, -INFINITY},
        {MAP_DIGAMMA, {-1, 0}, NAN},
        {MAP_DIGAMMA, {INFINITY, 0}, INFINITY},
        {MAP_DIGAMMA, {-INFINITY, 0}, NAN},
        {MAP_POLYGAMMA, {0, 0}, -INFINITY},
        {MAP_POLYGAMMA, {-0.0, 0}, INFINITY},
        {MAP_POLYGAMMA, {-2, 0}, NAN},
        {MAP_POLYGAMMA, {-2, 1}, INFINITY},
        {MAP_POLYGAMMA, {INFINITY, 0}, INFINITY},
        {MAP_POLYGAMMA, {INFINITY, 1}, 0},
        {MAP_POLYGAMMA, {-INFINITY, 1}, NAN},
        {MAP_POLYGAMMA, {NAN, 1}, NAN},
        {MAP_POLYGAMMA, {1, 0.5}, NAN},
    };
    for (DType real = F32; dtype_is_real(real); real = next_real(real)) {
        for (size_t i = 0; i < COUNT_OF(cases); i++)
            check_exact(cases[i].kind, real, cases[i].x, cases[i].y);
    }
}

static void test_representable_powers_are_exact(void) {
    for (DType real = F32; dtype_is_real(real); real = next_real(real)) {
        for (int n = real == F32 ? -149 : -1074; n < (real == F32 ? 128 : 1024); n++) {
            check_exact(MAP_POW, real, (Arguments){2, n}, ldexp(1, n));
            check_exact(MAP_POW, real, (Arguments){0.0625, n / -4.0}, ldexp(1, n));
        }
        for (int root = 3; root < 60; root++) {
            int64_t limit = (int64_t)1 << (real == F32 ? 24 : 53), power = root;
            for (int n = 1; power < limit; n++, power *= root) {
                check_exact(MAP_POW, real, (Arguments){-root, n}, (double)(n % 2 ? -power : power));
                check_exact(MAP_POW, real, (Arguments){root * root, n / 2.0}, (double)power);
                check_exact(MAP_POW, real, (Arguments){root * root * root * root, n / 4.0},
                            (double)power);
            }
        }
    }
}

static void test_log10_of_powers_of_ten_is_exact(void) {
    for (DType real = F32; dtype_is_real(real); real = next_real(real)) {
        for (int n = real == F32 ? -37 : -307; n <= (real == F32 ? 38 : 308); n++) {
            char text[16];
            snprintf(text, sizeof text, "1e%d", n);
            check_exact(MAP_LOG10, real, (Arguments){.a = strtod(text, NULL)}, n);
        }
    }
}

static uint32_t checksum(const double y[COUNT]) {
    uint64_t sum = 0;
    for (size_t i = 0; i < COUNT; i++) {
        uint64_t bits = 1;
        if (!isnan(y[i]))
            memcpy(&bits, &y[i], sizeof bits);
        sum = (sum ^ sum >> 29 ^ bits) * 0x9e3779b97f4a7c15;
    }
    return sum >> 32;
}

static void test_bits_are_pinned_on_every_instruction_set(void) {
    Arguments x[COUNT];
    double y[COUNT];
    for (const Function *f = functions; f < functions + COUNT_OF(functions); f++) {
        for (DType real = F32; dtype_is_real(real); real = next_real(real)) {
            sample(f, real, x, y);
            for (size_t i = 0; kernel_isa_available(i); i++) {
                kernel_pick_isa(kernel_isa_available(i));
                evaluate(f->kind, real, x, y, COUNT);
                CHECK(checksum(y) == samples[f->kind].checksums[real == F64],
                      "%s f%zu %s has checksum 0x%08x", kernel_isa(), 8 * dtype_size(real), f->name,
                      checksum(y));
            }
        }
    }
}

int main(int argc, char **argv) {
    reporting = argc > 1;
    if (reporting)
        rounds *= strtol(argv[1], NULL, 10);
    RUN(test_error_bounds);
    RUN(test_special_arguments);
    RUN(test_exact_results);
    RUN(test_representable_powers_are_exact);
    RUN(test_log10_of_powers_of_ten_is_exact);
    RUN(test_bits_are_pinned_on_every_instruction_set);
    return check_summary();
}
