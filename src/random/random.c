#include "random/random.h"

#include <math.h>

#include "kernel/kernel.h"

enum { SHORT_LAG = 273, LAYERS = 128, SEED_MODULUS = INT32_MAX, DRAWS_AT_ONCE = 1024 };

#include "random/tables.inc"

static uint64_t next_seed(uint64_t *z) {
    *z = *z * 48271 % SEED_MODULUS;
    return *z;
}

void random_seed(Random *random, int64_t seed) {
    enum { ZERO_SEED = 89482311, WARM_UP = 20, FIRST_PLACE = RANDOM_LAG - SHORT_LAG - 1 };
    uint64_t z = (uint64_t)((seed % SEED_MODULUS + SEED_MODULUS) % SEED_MODULUS);
    if (z == 0)
        z = ZERO_SEED;
    for (int i = 0; i < WARM_UP; i++)
        next_seed(&z);
    for (int i = 0; i < RANDOM_LAG; i++) {
        uint64_t word = next_seed(&z) << 40;
        word ^= next_seed(&z) << 20;
        word ^= next_seed(&z);
        random->words[(FIRST_PLACE - i + RANDOM_LAG) % RANDOM_LAG] = word ^ seed_mask[i];
    }
    random->used = RANDOM_LAG;
}

/* y[n] = y[n - RANDOM_LAG] + y[n - SHORT_LAG], for a whole state's worth of n in place. */
static NO_INLINE void advance(Random *random) {
    uint64_t *words = random->words;
#pragma GCC unroll 8
    for (int i = 0; i < SHORT_LAG; i++)
        words[i] += words[i + RANDOM_LAG - SHORT_LAG];
#pragma GCC unroll 8
    for (int i = SHORT_LAG; i < RANDOM_LAG; i++)
        words[i] += words[i - SHORT_LAG];
    random->used = 0;
}

uint64_t random_word(Random *random) {
    if (UNLIKELY(random->used == RANDOM_LAG))
        advance(random);
    return random->words[random->used++] & INT64_MAX;
}

ALWAYS_INLINE double uniform(Random *random) {
    for (;;) {
        double u = (double)(int64_t)random_word(random) * 0x1p-63;
        if (LIKELY(u < 1))
            return u;
    }
}

/* The logarithm that Go's generator uses. Its last bit reaches the draws from the tail,
 * so the kernels' logarithm will not do. u is in [0, 1). */
static double tail_log(double u) {
    static const double ln2_high = 0x1.62e42fee00000p-1, ln2_low = 0x1.a39ef35793c76p-33;
    static const double c[] = {
        0x1.5555555555593p-1, 0x1.999999997fa04p-2, 0x1.2492494229359p-2, 0x1.c71c51d8e78afp-3,
        0x1.7466496cb03dep-3, 0x1.39a09d078c69fp-3, 0x1.2f112df3e5244p-3,
    };
    if (u == 0)
        return -INFINITY;
    int e;
    double m = frexp(u, &e);
    if (m <= M_SQRT1_2) {
        m *= 2;
        e--;
    }
    double d = m - 1, t = d / (2 + d), t2 = t * t, t4 = t2 * t2, half_square = 0.5 * d * d;
    double series =
        t2 * (c[0] + t4 * (c[2] + t4 * (c[4] + t4 * c[6]))) + t4 * (c[1] + t4 * (c[3] + t4 * c[5]));
    return e * ln2_high - ((half_square - (t * (half_square + series) + e * ln2_low)) - d);
}

static NO_INLINE double normal_tail(Random *random) {
    static const double start = 3.442619855899, start_inverse = 0.29047645161474317;
    for (;;) {
        double a = -tail_log(uniform(random)) * start_inverse;
        double b = -tail_log(uniform(random));
        if (b + b >= a * a)
            return start + a;
    }
}

static NO_INLINE bool is_under_curve(Random *random, size_t layer, double x) {
    float low = layer_density[layer], high = layer_density[layer - 1];
    float height = low + (float)uniform(random) * (high - low);
    return height < (float)map_number(MAP_EXP, -0.5 * x * x, 0);
}

/* The ziggurat method: most draws fall in the rectangular core of their layer. */
ALWAYS_INLINE double normal(Random *random) {
    for (;;) {
        int64_t draw = (int32_t)(random_word(random) >> 31);
        size_t layer = (size_t)draw % LAYERS;
        double x = (double)draw * layer_scale[layer];
        if (LIKELY((draw < 0 ? -draw : draw) < layer_core[layer]))
            return x;
        if (layer == 0)
            return copysign(normal_tail(random), x);
        if (is_under_curve(random, layer, x))
            return x;
    }
}

static void fill(Random *random, Distribution distribution, double *out, size_t count) {
    if (distribution == UNIFORM)
        for (size_t i = 0; i < count; i++)
            out[i] = uniform(random);
    else
        for (size_t i = 0; i < count; i++)
            out[i] = normal(random);
}

double random_draw(Random *random, Distribution distribution) {
    return distribution == UNIFORM ? uniform(random) : normal(random);
}

Array *random_array(Random *random, Distribution distribution, DType dtype, Shape shape) {
    Array *x = array_new(dtype, shape);
    if (dtype == F64) {
        fill(random, distribution, array_write(x), x->count);
        return x;
    }
    for (size_t done = 0; done < x->count; done += DRAWS_AT_ONCE) {
        double draws[DRAWS_AT_ONCE];
        size_t count = min_size(DRAWS_AT_ONCE, x->count - done);
        fill(random, distribution, draws, count);
        kernels_for(F64)->store((char *)array_write(x) + done * dtype_size(dtype), dtype, draws,
                                count);
    }
    return x;
}

/* Rejection sampling: a draw from the last, incomplete run of `limit` values would favour small
 * results. */
static uint32_t below(Random *random, uint32_t limit) {
    for (;;) {
        uint32_t draw = (uint32_t)(random_word(random) >> 32), result = draw % limit;
        if (draw - result + limit <= 1U << 31)
            return result;
    }
}

/* The inside-out Fisher-Yates shuffle. */
void random_permutation(Random *random, uint32_t *out, size_t count) {
    for (uint32_t i = 0; i < count; i++) {
        uint32_t j = below(random, i + 1);
        out[i] = j < i ? out[j] : i;
        out[j] = i;
    }
}
