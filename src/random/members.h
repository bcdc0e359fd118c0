/* members.h: random draws under vmap, where each member needs numbers of its own.
 *
 * A generator that is older than a running vmap is split for it: it gives one key, and member i
 * then draws from stream i of that key. Under nested vmaps the key is itself such a draw. A
 * generator that is made or seeded inside is the same for every member, as it would be in a loop.
 */
#ifndef TWILL_RANDOM_MEMBERS_H
#define TWILL_RANDOM_MEMBERS_H

#include "base/runtime.h"
#include "cpu/draw.h"
#include "transforms/batch.h"

/* The innermost running vmap, if the generator is older; or else NULL. */
static inline BatchLevel *level_that_splits(const Random *random) {
    BatchLevel *level = runtime()->transforms.innermost_batch;
    return UNLIKELY(level) && random->birth < level->birth ? level : NULL;
}

/* Takes the key for the innermost vmap now, and not at the first draw. */
void random_split(Random *random);

/* A draw of this form for each member, from a generator that level_that_splits(). */
Array *random_for_members(Random *random, Distribution distribution, Form form);

#endif
