/* kernel/math/ builds without kernel/loops/ at a vector width of one, and gives the kernels' bits.
 */
#define ISA_PORTABLE
#define REAL_BITS 64
#define VECTOR_BYTES 8

#include "../harness/check.h"
#include "kernel/kernel.h"
#include "kernel/math/arithmetic.h"
#include "kernel/math/estimate.h"
#include "kernel/math/hyperbolic.h"
#include "kernel/math/incomplete_beta.h"
#include "kernel/math/incomplete_gamma.h"
#include "kernel/math/narrow.h"
#include "kernel/math/normal.h"
#include "kernel/math/power.h"
#include "kernel/math/scan_step.h"
#include "kernel/math/trigonometry.h"

static_assert(WIDTH == 1, "a vector is one lane");

enum { TRIES = 500 };

/* Ordinary numbers, small whole numbers, and any bits at all. */
static double random_argument(void) {
    uint64_t bits = random_bits();
    double any;
    memcpy(&any, &bits, sizeof any);
    double choices[] = {random_between(-20, 20), (double)random_below(17) - 8, any};
    return choices[random_below(COUNT_OF(choices))];
}

static void check_formula(MapKind kind, double a, double b, Vec found) {
    double expected = map_number(kind, a, b);
    CHECK(same_bits(found[0], expected), "kind %d of %a and %a gives %a, not %a", kind, a, b,
          found[0], expected);
}

static void test_unary_formulas(void) {
    static Vec (*const formulas[MAP_COUNT])(Vec) = {
        [MAP_EXP] = vec_exp,
        [MAP_EXPM1] = vec_expm1,
        [MAP_LOG] = vec_log,
        [MAP_LOG1P] = vec_log1p,
        [MAP_SIN] = vec_sin,
        [MAP_COS] = vec_cos,
        [MAP_TAN] = vec_tan,
        [MAP_TANH] = vec_tanh,
        [MAP_SIGMOID] = vec_sigmoid,
        [MAP_ERF] = vec_erf,
        [MAP_LGAMMA] = vec_lgamma,
        [MAP_ROUND] = vec_round,
        [MAP_AS_F16] = vec_as_f16,
        [MAP_AS_BF16] = vec_as_bf16,
        [MAP_LOG2] = vec_log2,
        [MAP_LOG10] = vec_log10,
        [MAP_ASIN] = vec_asin,
        [MAP_ACOS] = vec_acos,
        [MAP_ATAN] = vec_atan,
        [MAP_SINH] = vec_sinh,
        [MAP_COSH] = vec_cosh,
        [MAP_ASINH] = vec_asinh,
        [MAP_ACOSH] = vec_acosh,
        [MAP_ATANH] = vec_atanh,
        [MAP_ERFC] = vec_erfc,
        [MAP_NDTR] = vec_ndtr,
        [MAP_LOG_NDTR] = vec_log_ndtr,
        [MAP_NDTRI] = vec_ndtri,
        [MAP_INVERSE_MILLS] = vec_inverse_mills,
        [MAP_DIGAMMA] = vec_digamma,
    };
    for (MapKind kind = 0; kind < MAP_COUNT; kind++) {
        for (int i = 0; formulas[kind] && i < TRIES; i++) {
            double a = random_argument();
            check_formula(kind, a, 0, formulas[kind](vec_broadcast(a)));
        }
    }
}

static void test_binary_formulas(void) {
    for (int i = 0; i < TRIES; i++) {
        double a = random_argument(), b = random_argument(), order = (double)random_below(4);
        Vec x = vec_broadcast(a), y = vec_broadcast(b);
        check_formula(MAP_POW, a, b, vec_pow(x, y));
        check_formula(MAP_ATAN2, a, b, vec_atan2(x, y));
        check_formula(MAP_LOGADDEXP, a, b, vec_logaddexp(x, y));
        check_formula(MAP_GAMMAINC, a, b, vec_gammainc(x, y));
        check_formula(MAP_GAMMA_DENSITY, a, b, vec_gamma_density(x, y));
        check_formula(MAP_MAXIMUM, a, b, vec_maximum(x, y));
        check_formula(MAP_POLYGAMMA, a, order, vec_polygamma(x, vec_broadcast(order)));
    }
}

static void check_ternary(MapKind kind, Vec (*formula)(Vec, Vec, Vec)) {
    double a = random_argument(), b = random_argument(), x = random_between(0, 1), expected;
    Stream in[] = {{.data = &a}, {.data = &b}, {.data = &x}};
    kernels_for(F64)->map[kind](&expected, in, 1, 1);
    double found = formula(vec_broadcast(a), vec_broadcast(b), vec_broadcast(x))[0];
    CHECK(same_bits(found, expected), "kind %d of %a, %a and %a gives %a, not %a", kind, a, b, x,
          found, expected);
}

static void test_ternary_formulas(void) {
    for (int i = 0; i < TRIES; i++) {
        check_ternary(MAP_BETAINC, vec_betainc);
        check_ternary(MAP_BETA_DENSITY, vec_beta_density);
    }
}

int main(void) {
    RUN(test_unary_formulas);
    RUN(test_binary_formulas);
    RUN(test_ternary_formulas);
    return check_summary();
}
