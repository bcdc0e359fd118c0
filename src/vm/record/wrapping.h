/* wrapping.h: recording code that runs under transforms, so that its tensors have wrappers.
 *
 * The graph takes and gives the plain arrays inside them: primals, tangents, and the members of a
 * batch. The code is recorded with its inputs wrapped again, by the levels that are running, so the
 * graph holds the work of their rules. A replay checks that its tensors are wrapped in the same
 * way, by levels of the same kinds in the same order, and wraps the outputs.
 *
 * Reverse mode keeps a graph of its own, and needs transforms/pullback.h. One such level may take
 * part, if it is the outermost. */
#ifndef TWILL_VM_RECORD_WRAPPING_H
#define TWILL_VM_RECORD_WRAPPING_H

#include "transforms/pullback.h"

enum { MOST_LEVELS = 4, NO_LEVEL = MOST_LEVELS };

typedef struct {
    const Transform *transform;
    size_t depth;   /* when it was recorded */
    Level *running; /* while it is recorded or replayed: the level itself; or else NULL */
} LevelRole;

/* One wrapper or plain array of an input. After a wrapper come its primal, and any tangent. */
typedef struct {
    uint32_t role; /* or NO_LEVEL, for a plain array */
    uint32_t input;
    Array *form; /* of a plain array; owned */
} Layer;

/* Puts a wrapper on output `primal`, in its place. */
typedef struct {
    uint32_t role, primal, tangent;
} Rewrap;

typedef struct {
    LevelRole roles[MOST_LEVELS];
    uint32_t role_count;
    GROWING(Layer) layers;
    GROWING(Rewrap) rewraps;
    Pullback *pullback; /* owned, or NULL */
    Level *stand_in;    /* owned, while it is recorded; or NULL */
} Wrapping;

/* Recording */

/* What the code gets in place of a followed x, whose layers are added. */
Array *wrapping_input(Wrapping *wrapping, Array *x);

/* Makes x an output, whether it is followed or not, and gives its place among those. */
uint32_t wrapping_output(Wrapping *wrapping, Array *x);

/* Call before the recorder ends, whether the recording has failed or not. */
void wrapping_end(Wrapping *wrapping);

/* Replaying */

void wrapping_begin_replay(Wrapping *wrapping);

/* Whether x has the layers from `first` on. It fills in their inputs, which keep the wrappers of
 * reverse mode. */
bool wrapping_unwrap(Wrapping *wrapping, uint32_t first, Array *x, Array **inputs);

/* Whether the levels that have been met lie in the recorded order. */
bool wrapping_is_in_order(const Wrapping *wrapping);

void wrapping_rewrap(const Wrapping *wrapping, Array *const *inputs, Array **outputs);

void wrapping_free(Wrapping *wrapping);

#endif
