/* draw.c: runs of random values, computed a batch of Philox blocks at a time. Only the f64 targets
 * have this kernel. */
#include "kernel/draw.h"

#include "kernel/simd/transpose.h"

#if REAL_BITS == 64

#include "kernel/math/philox.h"

enum { BATCH_VALUES = 2 * BATCH * WIDTH };

/* Which block each lane computes. In this order, interleaving the lanes' first and second values
 * within slices leaves them in sequence. */
ALWAYS_INLINE Bits lane_blocks(void) {
    Bits blocks = {0};
    UNROLL for (size_t i = 0; i < WIDTH; i++) {
        blocks[i] = i / 2 + i % 2 * (WIDTH / 2);
    }
    return blocks;
}

ALWAYS_INLINE Vec value_from(DrawKind kind, SplitWord word) {
    return kind == DRAW_UNIFORM ? uniform_from(word) : (Vec)joined_word(word);
}

/* Writes BATCH_VALUES values. */
static NO_INLINE void draw_batch(Real *out, DrawKind kind, const RandomState *state,
                                 uint64_t first_block) {
    PhiloxBlock blocks[BATCH];
    Bits numbers = lane_blocks() + first_block;
    EACH(i) blocks[i] = philox_counters(numbers + (uint64_t)i * WIDTH, kind, state->stream);
    philox(blocks, state->seed);

    VecBatch first, second;
    if (kind == DRAW_NORMAL) {
        normals_from(blocks, &first, &second);
    } else {
        EACH(i) first.v[i] = value_from(kind, blocks[i].first);
        EACH(i) second.v[i] = value_from(kind, blocks[i].second);
    }
    EACH(i) {
        vec_store(out + 2 * i * WIDTH, zip_low(first.v[i], second.v[i]));
        vec_store(out + (2 * i + 1) * WIDTH, zip_high(first.v[i], second.v[i]));
    }
}

DrawKernel KERNEL(draw);

/* A run that starts inside a block, or ends inside a batch, takes that batch through a buffer. */
void KERNEL(draw)(void *out, DrawKind kind, const RandomState *from, size_t count) {
    Real buffer[BATCH_VALUES];
    for (size_t done = 0; done < count;) {
        uint64_t position = from->position + done;
        size_t skipped = position % 2, taken = min_size(BATCH_VALUES - skipped, count - done);
        Real *next = (Real *)out + done;
        draw_batch(taken == BATCH_VALUES ? next : buffer, kind, from, position / 2);
        if (taken < BATCH_VALUES)
            memcpy(next, buffer + skipped, taken * sizeof(Real));
        done += taken;
    }
}

#endif
