/* record.h: recording (tracing), which runs operations as usual and also adds them to a graph.
 *
 * The level is outermost, even if others are running, so it sees the work of every other transform
 * as plain operations. To the rest of the code its wrappers are not traced: their elements may be
 * read. Each such read adds a guard, so whatever the host does with the elements holds for any run
 * that passes the guards. */
#ifndef TWILL_TRANSFORMS_RECORD_H
#define TWILL_TRANSFORMS_RECORD_H

#include "base/runtime.h"
#include "ops/trace.h"
#include "schedule/dataflow.h"

/* The most elements that a guard compares. */
enum { MAX_GUARDED = 256 };

typedef struct RecordLevel {
    Level level;
    Dataflow *flow; /* owned */

    /* An index into a tensor is an operand of the graph. Otherwise it is guarded, which gives
     * faster code if it does not change. */
    bool follows_indices;

    bool is_under_vmap; /* one that began before it did */
} RecordLevel;

/* The level that is running, or NULL. There is at most one. */
static inline RecordLevel *recorder(void) {
    return runtime()->transforms.recorder;
}

/* The level is a temporary. */
RecordLevel *record_begin(bool follows_indices);

/* Wrappers for an untraced array: as the graph's next input, and as a constant, so that work on it
 * is recorded and not done once for all. */
Array *record_input(Array *x);
Array *record_constant(Array *x);

/* The node of an array that no other running transform follows. */
FlowId record_node(Array *x);

/* Call before doing what a graph cannot repeat, as in "calls print". It ends any recording, by
 * failing. Both texts must last. */
void record_effect(const char *verb, const char *object);

#endif
