/* Philox4x32-10 against its published answers, and every draw against a naive version of
 * docs/random.md, bit for bit, on each instruction set and several counts of threads. */
#include "random/random.h"

#include <math.h>
#include <string.h>

#include "../harness/check.h"
#include "base/pool.h"
#include "kernel/kernel.h"

#define REAL_BITS 64
#include "kernel/math/coefficients.h"

typedef struct {
    uint32_t part[4];
} Block;

static Block naive_philox(Block x, uint32_t key0, uint32_t key1) {
    for (int round = 0; round < 10; round++, key0 += 0x9e3779b9, key1 += 0xbb67ae85) {
        uint64_t a = 0xd2511f53ULL * x.part[0], b = 0xcd9e8d57ULL * x.part[2];
        x = (Block){{(uint32_t)(b >> 32) ^ x.part[1] ^ key0, (uint32_t)b,
                     (uint32_t)(a >> 32) ^ x.part[3] ^ key1, (uint32_t)a}};
    }
    return x;
}

static uint64_t naive_word(RandomState state, DrawKind kind, uint64_t block, size_t which) {
    uint64_t number = block % (1ULL << 62) | (uint64_t)kind << 62;
    Block counter = {{(uint32_t)number, (uint32_t)(number >> 32), (uint32_t)state.stream,
                      (uint32_t)(state.stream >> 32)}};
    Block x = naive_philox(counter, (uint32_t)state.seed, (uint32_t)(state.seed >> 32));
    return x.part[2 * which] | (uint64_t)x.part[2 * which + 1] << 32;
}

static double fraction_of(uint64_t word) {
    return (double)(word >> 11) * 0x1p-53;
}

static double naive_polynomial(double x, const double *terms, size_t count) {
    return count == 1 ? terms[0] : fma(naive_polynomial(x, terms + 1, count - 1), x, terms[0]);
}

static double naive_sine(double rest, uint64_t quarters) {
    double z = rest * rest;
    double sine = fma(rest * z, naive_polynomial(z, SIN_TERMS, COUNT_OF(SIN_TERMS)), rest);
    double cosine = fma(naive_polynomial(z, COS_TERMS, COUNT_OF(COS_TERMS)), z, 1);
    return (quarters % 4 < 2 ? 1 : -1) * (quarters % 2 ? cosine : sine);
}

static double naive_draw(RandomState state, DrawKind kind, size_t i) {
    uint64_t position = state.position + i, block = position / 2;
    if (kind == DRAW_UNIFORM)
        return fraction_of(naive_word(state, kind, block, position % 2));
    uint64_t first = naive_word(state, kind, block, 0), second = naive_word(state, kind, block, 1);
    double u = (double)(2 * (__uint128_t)first + 1) * 0x1p-65;
    double rest = (fraction_of(second) - 0.5) * M_PI_2;
    return sqrt(-2 * map_number(MAP_LOG, u, 0)) * naive_sine(rest, second + 1 - position % 2);
}

/* Long multiplication of the block, as a fraction of four 32-bit digits, by the limit. */
static uint64_t naive_below(RandomState state, size_t i, uint64_t limit) {
    __uint128_t carry = 0;
    for (size_t which = 2; which-- > 0;) {
        uint64_t word = naive_word(state, DRAW_WORD, state.position + i, which);
        carry = (carry + (__uint128_t)limit * (uint32_t)word) >> 32;
        carry = (carry + (__uint128_t)limit * (word >> 32)) >> 32;
    }
    return (uint64_t)carry;
}

/* The three vectors that Random123 publishes for philox4x32 with 10 rounds. */
static void published_answers(void) {
    static const struct {
        Block counter, answer;
        uint32_t key[2];
    } vectors[] = {
        {.answer = {{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}}},
        {.counter = {{0xffffffff, 0xffffffff, 0xffffffff, 0xffffffff}},
         .key = {0xffffffff, 0xffffffff},
         .answer = {{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}}},
        {.counter = {{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}},
         .key = {0xa4093822, 0x299f31d0},
         .answer = {{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}}},
    };
    for (size_t i = 0; i < COUNT_OF(vectors); i++) {
        Block found = naive_philox(vectors[i].counter, vectors[i].key[0], vectors[i].key[1]);
        CHECK(memcmp(&found, &vectors[i].answer, sizeof found) == 0, "vector %zu", i);
    }

    /* The third counter lies among those of DRAW_WORD, so the kernel itself can be asked. */
    RandomState state = {.seed = 0x299f31d0a4093822,
                         .stream = 0x0370734413198a2e,
                         .position = 2 * 0x05a308d3243f6a88ULL};
    for (size_t isa = 0; kernel_isa_available(isa); isa++) {
        kernel_pick_isa(kernel_isa_available(isa));
        Block found;
        draw_values(&found, DRAW_WORD, &state, 2);
        CHECK(memcmp(&found, &vectors[2].answer, sizeof found) == 0, "on %s", kernel_isa());
    }
}

/* Some runs cross a carry into the counter's second word, or its end. */
static Random any_generator(void) {
    static const uint64_t near[] = {0, (1ULL << 33) - 40, (1ULL << 63) - 40, UINT64_MAX - 40};
    RandomState state = {.seed = random_bits()};
    state.stream = random_bits();
    state.position = near[random_below(COUNT_OF(near))];
    state.position += random_below(9);
    Random random;
    random_set_state(&random, state);
    return random;
}

static double greatest_below_one(DType dtype) {
    double gap = 0x1p-53;
    while (element_round(dtype, 1 - gap) == 1)
        gap *= 2;
    return 1 - gap;
}

static void check_reals(Random *random, DrawKind kind, DType dtype, Dim count) {
    RandomState from = random->state;
    Array *x = random_array(random, kind, dtype, SHAPE(count));
    double greatest = kind == DRAW_UNIFORM ? greatest_below_one(dtype) : INFINITY;
    size_t wrong = 0;
    for (size_t i = 0; i < x->count; i++)
        wrong += !same_bits(array_get(x, i),
                            fmin(element_round(dtype, naive_draw(from, kind, i)), greatest));
    CHECK(!wrong, "%zu of %zu, kind %d, %s, %s", wrong, x->count, kind, dtype_name(dtype),
          kernel_isa());
    CHECK(same_bits(random_number(random, kind), naive_draw(from, kind, x->count)), "the next");
}

static void check_integers(Random *random, IntegerRange range, DType dtype, Dim count) {
    RandomState from = random->state;
    Array *x = random_integers(random, range, dtype, SHAPE(count));
    size_t wrong = 0;
    for (size_t i = 0; i < x->count; i++)
        wrong += (int64_t)array_get(x, i) !=
                 range.low + (int64_t)naive_below(from, i, (uint64_t)(range.high - range.low));
    CHECK(!wrong, "%zu of %zu, %s, %s", wrong, x->count, dtype_name(dtype), kernel_isa());
    CHECK(random->state.position == from.position + x->count, "the position afterwards");
}

static void check_permutation(Random *random, Dim count) {
    RandomState from = random->state;
    int32_t *expected = scratch((size_t)count, sizeof *expected);
    for (size_t i = 0; i < (size_t)count; i++) {
        size_t j = naive_below(from, i, i + 1);
        expected[i] = 0;
        expected[i] = expected[j];
        expected[j] = (int32_t)i;
    }
    Array *order = random_permutation(random, count);
    CHECK(!count || memcmp(array_read(order), expected, array_bytes(order)) == 0, "of %zu, %s",
          order->count, kernel_isa());
}

/* One generator serves every kind in turn, so each finds the others' lookaheads out of date. */
static void check_every_kind(Dim count) {
    static const DType floats[] = {F64, F32, F16, BF16};
    Mark mark = temporaries_mark();
    Random random = any_generator();
    for (size_t i = 0; i < COUNT_OF(floats); i++) {
        check_reals(&random, DRAW_UNIFORM, floats[i], count);
        check_reals(&random, DRAW_NORMAL, floats[i], count);
    }
    check_integers(&random, (IntegerRange){.low = -(1LL << 53), .high = 3LL << 51}, F64, count);
    check_integers(&random, (IntegerRange){.low = -128, .high = 128}, I8, count);
    check_permutation(&random, count);
    temporaries_cut(mark);
}

static void draws_equal_the_naive_ones(void) {
    static const Dim counts[] = {0, 1, 2, 3, 15, 16, 17, 31, 33, 63, 64, 65, 511, 513, 1100};
    static const size_t threads[] = {1, 2, 7};
    for (size_t isa = 0; kernel_isa_available(isa); isa++) {
        kernel_pick_isa(kernel_isa_available(isa));
        for (size_t i = 0; i < COUNT_OF(counts); i++)
            check_every_kind(counts[i]);
        for (size_t i = 0; i < COUNT_OF(threads); i++) {
            pool_set_threads(threads[i]);
            check_every_kind(13001);
        }
    }
}

/* Against libm's long doubles, which do not depend on the kernels' polynomials. */
static void normals_are_accurate(void) {
    static const long double quarter_turn = 1.57079632679489661923132169163975144L;
    Random random = any_generator();
    random.state.position = 0;
    for (uint64_t i = 0; i < 20000; i++) {
        uint64_t first = naive_word(random.state, DRAW_NORMAL, i / 2, 0);
        uint64_t second = naive_word(random.state, DRAW_NORMAL, i / 2, 1);
        long double radius = sqrtl(-2 * logl((first + 0.5L) * 0x1p-64L));
        long double angle = (second % 4 + (fraction_of(second) - 0.5L)) * quarter_turn;
        long double error =
            random_number(&random, DRAW_NORMAL) - radius * (i % 2 ? sinl : cosl)(angle);

        /* Rounding the uniform costs most where the radius is small. */
        CHECK(fabsl(error) < 0x1p-51L * (radius + 1 / radius), "draw %d is off by %Lg", (int)i,
              error);
    }
}

static void dtypes_hold_ranges_up_to_their_limits(void) {
    static const struct {
        DType dtype;
        int64_t least, greatest;
    } limits[] = {{BOOL, 0, 1},
                  {I8, -128, 127},
                  {I32, INT32_MIN, INT32_MAX},
                  {F16, -2048, 2048},
                  {BF16, -256, 256},
                  {F32, -(1 << 24), 1 << 24},
                  {F64, -(1LL << 53), 1LL << 53}};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        DType dtype = limits[i].dtype;
        int64_t low = limits[i].least, high = limits[i].greatest + 1;
        CHECK(dtype_holds_range(dtype, (IntegerRange){.low = low, .high = high}) &&
                  !dtype_holds_range(dtype, (IntegerRange){.low = low - 1, .high = high}) &&
                  !dtype_holds_range(dtype, (IntegerRange){.low = low, .high = high + 1}),
              "%s", dtype_name(dtype));
    }
}

int main(void) {
    RUN(published_answers);
    RUN(draws_equal_the_naive_ones);
    RUN(normals_are_accurate);
    RUN(dtypes_hold_ranges_up_to_their_limits);
    return check_summary();
}
