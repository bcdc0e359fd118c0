/* random.c: advances generators. A draw takes one of two paths, which give the same bits:
 *
 * - a number or a tiny tensor comes from the lookahead, since the kernel takes about as long for
 *   one value as for a whole batch;
 * - anything else is a primitive of ops/draw.h.
 *
 * While a call is recorded, a draw is a primitive on the state that the generator had at its start.
 */
#include "random/random.h"

#include "base/error.h"
#include "ops/index.h"
#include "ops/layout.h"
#include "transforms/record.h"

enum { TINY_COUNT = LOOKAHEAD / 2 };

void random_look_ahead(Lookahead *ahead, DrawKind kind, RandomState state) {
    state.position -= state.position % 2; /* the kernel is quickest from the start of a block */
    draw_values(ahead->draws, kind, &state, LOOKAHEAD);
    ahead->first = state.position;
    ahead->count = LOOKAHEAD;
}

/* The product is of doubles, because the shape has not been checked yet. */
static bool is_tiny(Shape shape) {
    double count = 1;
    for (int i = 0; i < shape.rank; i++)
        count *= (double)shape.dim[i];
    return count <= TINY_COUNT;
}

static Array *tiny_array(Random *random, DrawKind kind, DType dtype, Shape shape) {
    Array *out = array_new(dtype, shape);
    double buffer[TINY_COUNT], *draws = dtype == F64 ? array_write(out) : buffer;
    for (size_t i = 0; i < out->count; i++)
        draws[i] = random_number(random, kind);
    if (dtype != F64)
        store_draws(array_write(out), dtype, kind, draws, out->count);
    return out;
}

static Array *advance_past(Random *random, Array *drawn) {
    random->state.position += drawn->count;
    return drawn;
}

/* Tiny draws are slices of a block, which neighbouring ones share, as they do the lookahead. */
static Array *recorded_draw(Random *random, Distribution distribution, Form form) {
    Array *start = random->recorded_start;
    if (!start)
        fail("it draws from a stream of rng_open");
    uint64_t done = random->state.position - (uint64_t)array_get_i64(start->owner, 2);
    Dim first = (Dim)(done % LOOKAHEAD), end = first + (Dim)shape_count(form.shape);
    if (end > LOOKAHEAD)
        return advance_past(random, tensor_draw_after(start, done, distribution, form));
    Form whole = {.shape = SHAPE(LOOKAHEAD), .dtype = form.dtype};
    Array *block = tensor_draw_after(start, done - (uint64_t)first, distribution, whole);
    return advance_past(random, tensor_reshape(tensor_slice(block, 0, first, end), form.shape));
}

Array *random_array(Random *random, DrawKind kind, DType dtype, Shape shape) {
    if (level_that_splits(random))
        return random_for_members(random, (Distribution){.kind = kind},
                                  (Form){.shape = shape, .dtype = dtype});
    if (recorder())
        return recorded_draw(random, (Distribution){.kind = kind},
                             (Form){.shape = shape, .dtype = dtype});
    if (is_tiny(shape))
        return tiny_array(random, kind, dtype, shape);
    return advance_past(random, tensor_draw(random->state, kind, dtype, shape));
}

Array *random_integers(Random *random, IntegerRange range, DType dtype, Shape shape) {
    if (level_that_splits(random))
        return random_for_members(random, (Distribution){.kind = DRAW_WORD, .range = range},
                                  (Form){.shape = shape, .dtype = dtype});
    if (recorder())
        return recorded_draw(random, (Distribution){.kind = DRAW_WORD, .range = range},
                             (Form){.shape = shape, .dtype = dtype});
    return advance_past(random, tensor_draw_integers(random->state, range, dtype, shape));
}

Array *random_permutation(Random *random, Dim count) {
    if (level_that_splits(random))
        return random_for_members(random, (Distribution){.kind = DRAW_WORD},
                                  (Form){.shape = SHAPE(count), .dtype = I32});
    return advance_past(random, tensor_draw_permutation(random->state, count));
}
