/* random.h: draws from a generator, which each advances by one position for each number.
 *
 * A draw depends only on its kind and on the seed, the stream and the position (kernel/draw.h).
 * So a tensor holds the numbers that as many single draws would give. */
#ifndef TWILL_RANDOM_RANDOM_H
#define TWILL_RANDOM_RANDOM_H

#include "ops/draw.h"
#include "random/members.h"

/* Also initialises a Random. */
static inline void random_set_state(Random *random, RandomState state) {
    random->state = state;
    random->recorded_start = NULL;
    random->birth = ++runtime()->transforms.clock;
    random->uniform.first = random->uniform.count = 0;
    random->normal.first = random->normal.count = 0;
}

/* Refills the lookahead, so that it holds the draw at that state. */
void random_look_ahead(Lookahead *ahead, DrawKind kind, RandomState state);

/* In these two, kind is DRAW_UNIFORM or DRAW_NORMAL. This one is not for a generator that a vmap
 * splits (members.h), nor for a call that is being recorded. */
ALWAYS_INLINE double random_number(Random *random, DrawKind kind) {
    Lookahead *ahead = kind == DRAW_UNIFORM ? &random->uniform : &random->normal;
    if (UNLIKELY(random->state.position - ahead->first >= ahead->count))
        random_look_ahead(ahead, kind, random->state);
    return ahead->draws[random->state.position++ - ahead->first];
}

Array *random_array(Random *random, DrawKind kind, DType dtype, Shape shape);

/* As in ops/draw.h. */
Array *random_integers(Random *random, IntegerRange range, DType dtype, Shape shape);
Array *random_permutation(Random *random, Dim count);

#endif
