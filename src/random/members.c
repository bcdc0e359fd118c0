#include "random/members.h"

#include "ops/draw.h"
#include "transforms/record.h"

/* What one vmap knows of one generator. */
typedef struct Split {
    Object object;
    struct Split *next; /* owned */
    uint64_t birth;     /* which identifies the generator */
    Array *keys;        /* owned and not traced: an axis for each vmap further out that splits it */
    uint64_t position;  /* in every member's stream */
} Split;

static void destroy_split(Object *object) {
    Split *split = (Split *)object;
    release_if_any(split->next);
    release(split->keys);
    memory_free(split, sizeof *split);
}

static bool splits(const BatchLevel *level, const Random *random) {
    return level && random->birth < level->birth;
}

static Array *draw_unwrapped(BatchLevel *level, Random *random, Distribution distribution,
                             Form form);

static Array *new_keys(BatchLevel *outer, Random *random) {
    IntegerRange range = {.low = 0, .high = INT64_MAX};
    if (splits(outer, random))
        return draw_unwrapped(outer, random, (Distribution){.kind = DRAW_WORD, .range = range},
                              (Form){.shape = SCALAR_SHAPE, .dtype = I64});
    Array *key = tensor_draw_integers(random->state, range, I64, SCALAR_SHAPE);
    random->state.position++;
    return key;
}

static Split *split_for(BatchLevel *level, Random *random) {
    static const Class split_class = {.destroy = destroy_split};
    for (Split *split = (Split *)level->splits; split; split = split->next)
        if (split->birth == random->birth)
            return split;
    Array *keys = new_keys(level->outer, random);
    Split *split = object_new(&split_class, sizeof *split);
    *split = (Split){.object = split->object,
                     .next = (Split *)level->splits,
                     .birth = random->birth,
                     .keys = retain(keys)};
    level->splits = &split->object;
    return split;
}

/* The result has an axis for each vmap that splits the generator, the outermost first. */
static Array *draw_unwrapped(BatchLevel *level, Random *random, Distribution distribution,
                             Form form) {
    Split *split = split_for(level, random);
    Shape members = shape_join(split->keys->shape, SHAPE(level->size));
    Array *out = array_new(form.dtype, shape_join(members, form.shape));
    draw_streams(out, distribution, split->keys, (size_t)level->size, split->position);
    split->position += shape_count(form.shape);
    return out;
}

static Array *wrap_for(BatchLevel *level, const Random *random, Array *draws) {
    if (!splits(level, random))
        return draws;
    return batch_wrap(level, wrap_for(level->outer, random, draws));
}

void random_split(Random *random) {
    if (recorder() && recorder()->is_under_vmap)
        record_effect("draws under", "vmap");
    split_for(level_that_splits(random), random);
}

Array *random_for_members(Random *random, Distribution distribution, Form form) {
    record_effect("draws under", "vmap");
    BatchLevel *level = level_that_splits(random);
    return wrap_for(level, random, draw_unwrapped(level, random, distribution, form));
}
