/* One kernel applies formulas that a loose driver gets wrong to numbers that show it: a contracted
 * multiply and add, an approximate division or root, a flushed subnormal number, a lost sign of
 * zero or NaN, and reassociation, which undoes the compensated steps of the elementary functions.
 */
#include "gpu/self_test.h"

#include <math.h>

#include "base/error.h"
#include "base/word_map.h"
#include "gpu/launch.h"
#include "kernel/kernel.h"

enum { SAMPLES = 4 * GROUP_SIZE, OPERANDS = 3 };

/* The formula's first operands are the samples. Its result is then perhaps added to the last. */
typedef struct {
    const char *what, *formula;
    MapKind kind;
    bool adds;
} BitsProbe;

static const BitsProbe probes[] = {
    {"a * b + c", "vec_mul", MAP_MUL, true},   {"a fused multiply-add", "vec_fma", MAP_FMA, false},
    {"a / b", "vec_div", MAP_DIV, false},      {"sqrt", "vec_sqrt", MAP_SQRT, false},
    {"round", "vec_round", MAP_ROUND, false},  {"minimum", "vec_minimum", MAP_MINIMUM, false},
    {"a == b", "vec_equal", MAP_EQUAL, false}, {"exp", "vec_exp", MAP_EXP, false},
    {"log", "vec_log", MAP_LOG, false}};

static const DType reals[] = {F32, F64};

enum { RESULTS = COUNT_OF(reals) * COUNT_OF(probes) * SAMPLES };

/* Every pair of some edge cases comes first. The rest have random fractions and modest exponents.
 */
static double sample(size_t i, size_t operand) {
    static const double edges[] = {0,          -0.0,     1,         -2.5,          0x1p-149,
                                   0x1.8p-130, 0x1p-126, 0x1p-1074, 0x1.8p-1030,   -95,
                                   -720,       INFINITY, NAN,       0x1.fffffep127};
    size_t count = COUNT_OF(edges);
    if (i < count * count)
        return operand == 2 ? 0 : edges[operand == 0 ? i % count : i / count];
    uint64_t bits = hash_with(hash_with(i, operand), 1);
    return ldexp((double)(int64_t)bits, (int)(bits % 8) - 66);
}

static void print_kernel(Text *text) {
    static const char *const operands[] = {[1] = "a", [2] = "a, b", [3] = "a, b, c"};
    text_printf(text, "KERNEL(GLOBAL double *out, GLOBAL const double *in) {\n"
                      "    out += THREAD;\n");
    for (size_t r = 0, row = 0; r < COUNT_OF(reals); r++) {
        const char *real = dtype_name(reals[r]);
        text_printf(text,
                    "    {\n        VALUE(%s) a = in[THREAD], b = in[THREAD + %d], "
                    "c = in[THREAD + %d];\n",
                    real, SAMPLES, 2 * SAMPLES);
        for (const BitsProbe *probe = probes; probe < probes + COUNT_OF(probes); probe++)
            text_printf(text, "        out[%zu] = %s_%s(%s)%s;\n", row++ * SAMPLES, probe->formula,
                        real, operands[map_arity(probe->kind)], probe->adds ? " + c" : "");
        text_printf(text, "    }\n");
    }
    text_printf(text, "}\n");
}

static void compute_on_cpu(double *out, const BitsProbe *probe, DType real, const Array *samples) {
    const Kernels *kernels = kernels_for(real);
    void *x = scratch(samples->count, sizeof(double)), *y = scratch(SAMPLES, sizeof(double));
    kernels->load(x, array_read(samples), F64, samples->count);
    Stream in[OPERANDS];
    for (size_t i = 0; i < OPERANDS; i++)
        in[i] = (Stream){.data = element_address(x, real, i * SAMPLES)};
    kernels->map[probe->kind](y, in, 1, SAMPLES);
    if (probe->adds)
        kernels->map[MAP_ADD](y, (Stream[]){{.data = y}, in[2]}, 1, SAMPLES);
    kernels->store(out, F64, y, SAMPLES);
}

static void compare(const double *found, const BitsProbe *probe, DType real, const Array *samples) {
    double expected[SAMPLES];
    compute_on_cpu(expected, probe, real, samples);
    for (size_t i = 0; i < SAMPLES; i++) {
        bool is_same = found[i] == expected[i] && !signbit(found[i]) == !signbit(expected[i]);
        if (!is_same && !(isnan(found[i]) && isnan(expected[i])))
            fail("it fails the self-test of bits: in %s, %s gives %a where the CPU gives %a",
                 dtype_name(real), probe->what, found[i], expected[i]);
    }
}

void device_self_test(Device *device) {
    Mark mark = temporaries_mark();
    Array *samples = array_new(F64, SHAPE(OPERANDS, SAMPLES));
    Array *results = array_unplaced(F64, SHAPE(RESULTS));
    for (size_t i = 0; i < samples->count; i++)
        element_set(array_write(samples), F64, i, sample(i % SAMPLES, i / SAMPLES));

    Launch *launch = launch_new(device, "self-test");
    launch_use_math(launch, F32, ALL_MATH);
    print_kernel(launch_body(launch));
    launch_write(launch, results);
    launch_read(launch, samples);
    if (!launch_run_threads(launch, SAMPLES))
        fail("it has no memory for the self-test of bits");

    const double *found = array_read(results);
    for (size_t r = 0; r < COUNT_OF(reals); r++)
        for (size_t p = 0; p < COUNT_OF(probes); p++, found += SAMPLES)
            compare(found, &probes[p], reals[r], samples);
    temporaries_cut(mark);
}
