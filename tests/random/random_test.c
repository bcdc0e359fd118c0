/* The generator against values that Go's math/rand gives. */
#include "random/random.h"

#include <string.h>

#include "../harness/check.h"

enum { MILLION = 1000000 };

static Random seeded(int64_t seed) {
    Random random;
    random_seed(&random, seed);
    return random;
}

static uint64_t xor_of_patterns(const Array *x) {
    uint64_t total = 0;
    for (size_t i = 0; i < x->count; i++) {
        uint64_t pattern;
        memcpy(&pattern, (const double *)array_read(x) + i, sizeof pattern);
        total ^= pattern;
    }
    return total;
}

static void first_words(void) {
    static const uint64_t words[] = {5577006791947779410, 8674665223082153551, 6129484611666145821};
    Random random = seeded(1);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        CHECK(random_word(&random) == words[i], "word %zu", i);
}

static void first_draws(void) {
    static const struct {
        int64_t seed;
        Distribution distribution;
        size_t index;
        double value;
    } draws[] = {
        {1, UNIFORM, 0, 0.6046602879796196},  {1, UNIFORM, 1, 0.9405090880450124},
        {0, UNIFORM, 0, 0.9451961492941164},  {42, NORMAL, 0, 1.5536305584564762},
        {42, NORMAL, 1, 0.12525608682704692}, {42, NORMAL, 5306, 0x1.ecdc502014622p+1},
    };
    for (size_t i = 0; i < COUNT_OF(draws); i++) {
        Random random = seeded(draws[i].seed);
        for (size_t skipped = 0; skipped < draws[i].index; skipped++)
            random_draw(&random, draws[i].distribution);
        double value = random_draw(&random, draws[i].distribution);
        CHECK(value == draws[i].value, "draw %zu is %a", i, value);
    }
}

static void seeds_are_taken_modulo_a_prime(void) {
    static const int64_t alike[][2] = {
        {1, (int64_t)INT32_MAX + 1}, {-1, INT32_MAX - 1}, {0, 89482311}, {INT64_MIN, -2}};
    for (size_t i = 0; i < COUNT_OF(alike); i++) {
        Random a = seeded(alike[i][0]), b = seeded(alike[i][1]);
        CHECK(random_word(&a) == random_word(&b), "pair %zu", i);
    }
}

static void a_permutation(void) {
    static const uint32_t expected[] = {2, 0, 5, 3, 1, 6, 9, 8, 4, 7};
    uint32_t order[COUNT_OF(expected)];
    Random random = seeded(7);
    random_permutation(&random, order, COUNT_OF(order));
    CHECK(memcmp(order, expected, sizeof order) == 0, "another order");
}

static void a_million_uniform_draws(void) {
    Random random = seeded(1);
    Array *x = random_array(&random, UNIFORM, F64, SHAPE(MILLION));
    CHECK(xor_of_patterns(x) == 0x01fb77c2f30b7169, "other draws");
}

static void a_million_normal_draws(void) {
    Random random = seeded(42), counted = seeded(42);
    Array *x = random_array(&random, NORMAL, F64, SHAPE(MILLION));
    CHECK(xor_of_patterns(x) == 0x7f0d8b4722668446, "other draws");

    size_t from_tail = 0;
    for (size_t i = 0; i < x->count; i++)
        from_tail += array_get(x, i) > 3.442619855899 || array_get(x, i) < -3.442619855899;
    CHECK(from_tail == 567, "%zu draws from the tail", from_tail);

    for (size_t i = 0; i < 1040323; i++)
        random_word(&counted);
    CHECK(random_word(&random) == random_word(&counted), "another count of words was used");
}

static void narrow_draws_are_rounded_once(void) {
    for (DType dtype = 0; dtype < DTYPE_COUNT; dtype++) {
        Random bulk = seeded(3), single = seeded(3);
        Array *x = random_array(&bulk, NORMAL, dtype, SHAPE(50, 51));
        for (size_t i = 0; i < x->count; i++)
            CHECK(array_get(x, i) == element_round(dtype, random_draw(&single, NORMAL)),
                  "element %zu of %s", i, dtype_name(dtype));
    }
}

int main(void) {
    RUN(first_words);
    RUN(first_draws);
    RUN(seeds_are_taken_modulo_a_prime);
    RUN(a_permutation);
    RUN(a_million_uniform_draws);
    RUN(a_million_normal_draws);
    RUN(narrow_draws_are_rounded_once);
    return check_summary();
}
