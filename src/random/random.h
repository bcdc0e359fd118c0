/* random.h: the generator behind rand, randn and permutation.
 *
 * It is an additive lagged Fibonacci sequence, with a ziggurat for normal draws.
 * A seed gives the numbers that Go's math/rand gives, bit for bit, so the count
 * of words that each draw uses up is part of the interface. */
#ifndef TWILL_RANDOM_RANDOM_H
#define TWILL_RANDOM_RANDOM_H

#include "tensor/array.h"

enum { RANDOM_LAG = 607 };

typedef struct {
    uint64_t words[RANDOM_LAG]; /* consecutive terms of the sequence */
    size_t used;
} Random;

typedef enum { UNIFORM, NORMAL } Distribution;

void random_seed(Random *random, int64_t seed);

/* In [0, 2^63). */
uint64_t random_word(Random *random);

/* Uniform on [0, 1), or standard normal. */
double random_draw(Random *random, Distribution distribution);

/* One draw for each element in row-major order, made in f64 and then stored. */
Array *random_array(Random *random, Distribution distribution, DType dtype, Shape shape);

/* Writes 0 to count - 1 in a random order. count is at most INT32_MAX. */
void random_permutation(Random *random, uint32_t *out, size_t count);

#endif
