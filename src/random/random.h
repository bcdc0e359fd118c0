/* random.h: draws from a generator, which each advances by one position for each number.
 *
 * A draw depends only on its kind and on the seed, the stream and the position (kernel/draw.h).
 * So a tensor holds the numbers that as many single draws would give. */
#ifndef TWILL_RANDOM_RANDOM_H
#define TWILL_RANDOM_RANDOM_H

#include "ops/draw.h"

/* Also initialises a Random. */
static inline void random_set_state(Random *random, RandomState state) {
    random->state = state;
    random->uniform.first = random->uniform.count = 0;
    random->normal.first = random->normal.count = 0;
}

/* In these, kind is DRAW_UNIFORM or DRAW_NORMAL. */
double random_number(Random *random, DrawKind kind);
Array *random_array(Random *random, DrawKind kind, Form form);

/* As in ops/draw.h. */
Array *random_integers(Random *random, IntegerRange range, Form form);
Array *random_permutation(Random *random, Dim count);

#endif
