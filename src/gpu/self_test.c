/* One kernel applies formulas that a loose driver gets wrong to numbers that show it: a contracted
 * multiply and add, an approximate division or root, a flushed subnormal number, a lost sign of
 * zero or NaN, and reassociation.
 */
#include "gpu/self_test.h"

#include <math.h>

#include "base/error.h"
#include "base/word_map.h"
#include "gpu/launch.h"
#include "kernel/kernel.h"

enum { SAMPLES = 4 * GROUP_SIZE, OPERANDS = 3 };

/* A function of the first samples. A second function may then take that and one more sample. */
typedef struct {
    const char *what;
    MapKind first, second;
    size_t operand; /* of the second, from 1; or 0 if there is no second */
} BitsProbe;

static const BitsProbe probes[] = {
    {.what = "a * b + c", .first = MAP_MUL, .second = MAP_ADD, .operand = 3},
    {.what = "a + b - a", .first = MAP_ADD, .second = MAP_SUB, .operand = 1},
    {.what = "a / b * b", .first = MAP_DIV, .second = MAP_MUL, .operand = 2},
    {.what = "a fused multiply-add", .first = MAP_FMA},
    {.what = "a / b", .first = MAP_DIV},
    {.what = "sqrt", .first = MAP_SQRT},
    {.what = "round", .first = MAP_ROUND},
    {.what = "minimum", .first = MAP_MINIMUM},
    {.what = "a == b", .first = MAP_EQUAL},
    {.what = "exp", .first = MAP_EXP},
    {.what = "log", .first = MAP_LOG}};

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

static void print_probe(Launch *launch, const BitsProbe *probe, DType real) {
    Text *text = launch_body(launch);
    if (probe->operand) {
        launch_print_formula(launch, text, probe->second, real);
        text_append_byte(text, '(');
    }
    launch_print_call(launch, probe->first, real);
    if (probe->operand)
        text_printf(text, ", %c)", "abc"[probe->operand - 1]);
}

static void print_kernel(Launch *launch) {
    Text *text = launch_body(launch);
    text_printf(text, "KERNEL(GLOBAL double *out, GLOBAL const double *in) {\n");
    for (size_t r = 0, row = 0; r < COUNT_OF(reals); r++) {
        text_printf(text, "{ VALUE(%s) a = in[THREAD], b = in[THREAD + %d], c = in[THREAD + %d];\n",
                    dtype_name(reals[r]), SAMPLES, 2 * SAMPLES);
        for (size_t p = 0; p < COUNT_OF(probes); p++) {
            text_printf(text, "out[THREAD + %zu] = ", row++ * SAMPLES);
            print_probe(launch, &probes[p], reals[r]);
            text_append_string(text, ";\n");
        }
        text_append_string(text, "}\n");
    }
    text_append_string(text, "}\n");
}

static void compute_on_cpu(double *out, const BitsProbe *probe, DType real, const Array *samples) {
    const Kernels *kernels = kernels_for(real);
    void *x = scratch(samples->count, sizeof(double)), *y = scratch(SAMPLES, sizeof(double));
    kernels->load(x, array_read(samples), F64, samples->count);
    Stream in[OPERANDS];
    for (size_t i = 0; i < OPERANDS; i++)
        in[i] = (Stream){.data = element_address(x, real, i * SAMPLES)};
    kernels->map[probe->first](y, in, 1, SAMPLES);
    if (probe->operand)
        kernels->map[probe->second](y, (Stream[]){{.data = y}, in[probe->operand - 1]}, 1, SAMPLES);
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
    print_kernel(launch);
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
