/* pullback.h: a recorded call as one node of reverse mode's graph.
 *
 * While such a call is recorded, a stand-in for the running reverse level notes which operands of
 * which operations it follows. A replay then runs on the primals, and adds one node. When the sweep
 * comes to that, it applies the recorded operations again under a level of their own, and sweeps
 * those, starting from the cotangents that the operands have collected so far. So every share is
 * added in the order that separate nodes would give. That work is recorded in its turn, once for
 * each pattern of cotangents that are present. */
#ifndef TWILL_TRANSFORMS_PULLBACK_H
#define TWILL_TRANSFORMS_PULLBACK_H

#include "ops/trace.h"
#include "schedule/dataflow.h"

/* The most inputs that the level may follow, and the most outputs. */
enum { MOST_FOLLOWED = 32 };

typedef struct Pullback Pullback;

/* Recording. The recorder is running. */

/* A temporary, as is the stand-in, which takes the depth of the real level. */
Pullback *pullback_new(void);
Level *pullback_stand_in(Pullback *pullback, const Level *reverse);

/* The graph's next input, as the stand-in follows it. */
Array *pullback_input(Level *stand_in, Array *primal);

/* Makes x, which the stand-in follows, an output of the graph, and gives its place among those. */
uint32_t pullback_output(Level *stand_in, Traced *x);

/* After dataflow_count_uses(). It fails if one node would be slower than the separate ones. */
void pullback_finish(Pullback *pullback);

/* Replaying */

/* Puts wrappers on the outputs that need them. `inputs` still have those of the reverse level. */
void pullback_attach(Pullback *pullback, Array *const *inputs, Array **outputs);

/* For the sweep */

/* The operands that the level follows come first. */
extern const Op pullback_op;

typedef struct {
    size_t count;
    uint8_t first_like[MOST_FOLLOWED]; /* the first operand that has the same parent */
    Array *totals[MOST_FOLLOWED]; /* its parent's cotangent so far, or NULL; only if it is first */
} PullbackOperands;

/* Adds the node's shares to the totals, as temporaries. g[i] is NULL if none reached result i. */
void pullback_run(const OpCall *call, Array *const *g, PullbackOperands *operands);

#endif
