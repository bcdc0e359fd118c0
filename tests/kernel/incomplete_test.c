/* gammainc, betainc and their densities: values from mpmath on each path and in both tails, the
 * edges of the domain, and identities on seeded arguments. */
#include <float.h>
#include <math.h>

#include "../harness/check.h"
#include "kernel/kernel.h"

/* In ulp, as docs/numerics.md states them. */
enum { GAMMAINC_BOUND = 16, BETAINC_BOUND = 64, DENSITY_BOUND = 8 };

enum { TRIES = 1000 };

typedef struct {
    double operands[3], value, density;
} Known;

static const Known known_gamma[] = {
    {{1e-300, 1e-05}, 1.0, 9.999900000499998e-296},
    {{0.001, 1e-200}, 0.6313211290858287, 6.313211290858288e+196},
    {{0.5, 1e-20}, 1.1283791670955126e-10, 5641895835.477563},
    {{0.5, 1.4}, 0.9057356931587897, 0.11758414650508897},
    {{0.5, 1.6}, 0.9263617298796973, 0.09005211168038414},
    {{1, 1}, 0.6321205588285577, 0.36787944117144233},
    {{3, 2.5}, 0.45618688411667047, 0.25651562069968376},
    {{7.5, 30}, 0.9999997477914921, 1.9967370934255722e-07},
    {{20, 1e-10}, 4.110317622920709e-219, 8.220635245802272e-208},
    {{99.5, 100}, 0.5332542564986218, 0.03971129973167078},
    {{99.5, 101}, 0.5726051555344026, 0.03892915143688492},
    {{100, 100}, 0.5132987982791487, 0.039860996809147134},
    {{100, 101}, 0.5528962934345113, 0.03927079358016448},
    {{100, 0.05}, 8.04446384717359e-289, 1.6080962917331958e-285},
    {{150, 110}, 0.00016911572034396043, 6.521010918130872e-05},
    {{1000.0, 250}, 7.699989995931593e-279, 2.3110213913053037e-278},
    {{1e6, 1e6}, 0.5001329807608725, 0.00039894224715624404},
    {{1e6, 963500}, 3.2054174200187556e-299, 1.2151761890589404e-300},
    {{1e6, 1003000}, 0.9986382593537824, 4.458449018905998e-06},
    {{4.8e7, 4.775e7}, 2.0599461163560365e-286, 1.0793285409957927e-288},
    {{1e12, 9.9997e11}, 4.862750805536816e-198, 1.4604863425306461e-202},
    {{1e+30, 9.9999999999999e+29}, 8.230614855017862e-24, 8.305124229544043e-38},
    {{1e+300, 1e+300}, 0.5, 3.9894228040143264e-151},
    {{1, 0}, 0, 1},
    {{0.5, 0}, 0, INFINITY},
    {{2, -0.0}, 0, 0},
    {{2, INFINITY}, 1, 0},
    {{0, 1}, 1, 0},
    {{INFINITY, 1}, 0, 0},
    {{DBL_MAX, 1}, 0, 0},
    {{1, DBL_MAX}, 1, 0},
    {{0, 0}, NAN, NAN},
    {{INFINITY, INFINITY}, NAN, NAN},
    {{-1, 1}, NAN, NAN},
    {{-1e300, 1}, NAN, NAN},
    {{1, -1}, NAN, NAN},
    {{NAN, 0}, NAN, NAN},
    {{1, NAN}, NAN, NAN},
};

static const Known known_beta[] = {
    {{1e-300, 1e-300, 0.9}, 0.5, 5.555555555555557e-300},
    {{0.001, 2, 1e-300}, 0.5016884208608996, 5.0168842086089954e+296},
    {{0.5, 0.5, 0.25}, 0.3333333333333333, 0.7351051938957227},
    {{0.5, 0.5, 0.999}, 0.9798649583666225, 10.07087911994709},
    {{1, 1e-10, 0.9}, 2.302585092728951e-10, 9.999999997697417e-10},
    {{1e6, 0.001, 0.999999999}, 0.006312353814570165, 992695.4757678433},
    {{1e6, 0.5, 0.999998}, 0.04550018291274882, 53990.95976789305},
    {{2, 3, 0.4}, 0.5248, 1.728},
    {{2, 3, 0.5}, 0.6875, 1.5},
    {{276.7, 3.1, 0.985}, 0.22728408726596713, 39.22194145632586},
    {{0.5, 1e6, 1e-30}, 1.1283790260481256e-12, 5.641895130240627e+17},
    {{5, 1e6, 7e-06}, 0.8270119043108476, 91225.50743391467},
    {{1e6, 5, 0.9993}, 7.763893698376666e-295, 7.72503068344428e-289},
    {{99.5, 1e12, 1e-10}, 0.5332542568927566, 39711299731.68566},
    {{3, 1e+300, 1e-300}, 0.0803013970713942, 1.839397205857212e+299},
    {{100, 100, 0.5}, 0.5, 11.269695801851285},
    {{100, 100, 0.52}, 0.7140328471877412, 9.617558906047847},
    {{100, 100, 0.001}, 4.104506907877636e-242, 4.1004797294120625e-237},
    {{100, 1e6, 9e-05}, 0.1584414743609618, 25937.683404168045},
    {{1e6, 100, 0.9999}, 0.4863045847517324, 39862.97027531141},
    {{1e6, 1e6, 0.487}, 2.2529713212229448e-296, 2.346405675087442e-291},
    {{1e6, 3e6, 0.2503}, 0.9170446576408521, 705.3289679486456},
    {{1e15, 2e15, 0.3333330333333333}, 1.6760549818901026e-266, 6.793603422980303e-257},
    {{1e+40, 1e+300, 1e-260}, 0.0, 0.0},
    {{1.2448546706642979e+181, 4.149515568880993e+180, 0.75}, 0.5, 3.753514731126372e+90},
    {{1, 3, 0}, 0, 3},
    {{0.5, 3, 0}, 0, INFINITY},
    {{3, 2, 1}, 1, 0},
    {{0, 2, 0.5}, 1, 0},
    {{2, 0, 0.5}, 0, 0},
    {{2, INFINITY, 0.5}, 1, 0},
    {{INFINITY, 2, 0.5}, 0, 0},
    {{INFINITY, 2, 1}, 1, 0},
    {{0, 0, 0.5}, NAN, NAN},
    {{INFINITY, INFINITY, 0.5}, NAN, NAN},
    {{DBL_MAX, DBL_MAX, 0.5}, NAN, NAN},
    {{-1, 1, 0.5}, NAN, NAN},
    {{1, -1e300, 0.5}, NAN, NAN},
    {{1, NAN, 0}, NAN, NAN},
    {{1, 1, 1.5}, NAN, NAN},
    {{1, 1, -0.5}, NAN, NAN},
};

static double evaluate(MapKind kind, const double x[3]) {
    double y;
    Stream in[] = {{.data = &x[0]}, {.data = &x[1]}, {.data = &x[2]}};
    kernels_for(F64)->map[kind](&y, in, 1, 1);
    return y;
}

static void check_near(MapKind kind, const double x[3], double expected, int bound) {
    double y = evaluate(kind, x);
    bool is_near = isnormal(expected) && fabs(y - expected) <= ldexp(bound, ilogb(expected) - 52);
    CHECK(is_near || same_bits(y, expected), "kind %d of %g, %g, %g gives %.17g, not %.17g", kind,
          x[0], x[1], x[2], y, expected);
}

static void test_known_values(void) {
    for (const Known *k = known_gamma; k < known_gamma + COUNT_OF(known_gamma); k++) {
        check_near(MAP_GAMMAINC, k->operands, k->value, GAMMAINC_BOUND);
        check_near(MAP_GAMMA_DENSITY, k->operands, k->density, DENSITY_BOUND);
    }
    for (const Known *k = known_beta; k < known_beta + COUNT_OF(known_beta); k++) {
        check_near(MAP_BETAINC, k->operands, k->value, BETAINC_BOUND);
        check_near(MAP_BETA_DENSITY, k->operands, k->density, DENSITY_BOUND);
    }
}

/* From 2^-10 to 2^24, and with so few bits that adding 1 is exact. */
static double random_parameter(void) {
    int exponent = (int)random_below(34) - 10;
    return (float)ldexp(random_between(1, 2), exponent);
}

/* Most are within 3 standard deviations, and the rest far to the left. */
static double random_deviate(void) {
    return random_below(4) ? random_between(-3, 3) : random_between(-30, 0);
}

/* gammainc(a, x) = gammainc(a + 1, x) + x density(a, x) / a, a sum of positive terms. */
static void test_gamma_recurrence(void) {
    for (int i = 0; i < TRIES; i++) {
        double a = random_parameter(), x = fabs(a + random_deviate() * sqrt(a));
        double sum = evaluate(MAP_GAMMAINC, (double[3]){a + 1, x}) +
                     x * evaluate(MAP_GAMMA_DENSITY, (double[3]){a, x}) / a;
        if (sum > 0x1p-900)
            check_near(MAP_GAMMAINC, (double[3]){a, x}, sum, GAMMAINC_BOUND);
    }
}

/* betainc(a, b, x) = betainc(a + 1, b, x) + x (1 - x) density(a, b, x) / a. */
static void test_beta_recurrence(void) {
    for (int i = 0; i < TRIES; i++) {
        double a = random_parameter(), b = random_parameter(), n = a + b;
        double x = (a + random_deviate() * sqrt(a * b / (n + 1))) / n;
        x = x > 0 && x < 1 ? x : random_between(0, 1);
        double sum = evaluate(MAP_BETAINC, (double[]){a + 1, b, x}) +
                     x * (1 - x) * evaluate(MAP_BETA_DENSITY, (double[]){a, b, x}) / a;
        if (sum > 0x1p-900)
            check_near(MAP_BETAINC, (double[]){a, b, x}, sum, BETAINC_BOUND);
    }
}

static double random_size(int low, int high) {
    int exponent = low + (int)random_below(high - low);
    return ldexp(random_between(1, 2), exponent);
}

static void test_any_sizes_give_a_probability(void) {
    for (int i = 0; i < TRIES; i++) {
        double a = random_size(-1074, 1022), b = random_size(-1074, 1022);
        double x = random_below(2) ? a / (a + b) : random_size(-1074, 0);
        double gamma = evaluate(MAP_GAMMAINC, (double[3]){a, b});
        double beta = evaluate(MAP_BETAINC, (double[]){a, b, x});
        CHECK(gamma >= 0 && gamma <= 1, "gammainc(%a, %a) gives %a", a, b, gamma);
        CHECK(beta >= 0 && beta <= 1, "betainc(%a, %a, %a) gives %a", a, b, x, beta);
    }
}

int main(void) {
    RUN(test_known_values);
    RUN(test_gamma_recurrence);
    RUN(test_beta_recurrence);
    RUN(test_any_sizes_give_a_probability);
    return check_summary();
}
