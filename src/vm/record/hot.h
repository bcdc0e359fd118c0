/* hot.h: recorded calls. Code that runs often, and spends its time between small tensor operations,
 * is recorded once as a graph, and from then on the graph is replayed in its place.
 *
 * The code is a function's body, a turn of a loop, or a call of a transformed function. It is
 * recorded on a copy of all that it can reach (mirror.h). A replay checks that the same things are
 * there (reading.h), runs the graph, and only then makes the results and stores (outcome.h). So a
 * failure of either kind has changed nothing, and the tree-walker runs the code as it would have.
 */
#ifndef TWILL_VM_RECORD_HOT_H
#define TWILL_VM_RECORD_HOT_H

#include "vm/builtin.h"
#include "vm/code.h"

/* A body, with the slots of its frame that it uses. */
typedef struct {
    Code *code;
    const Span *at;
    uint64_t used;    /* a set of the slots that may be bound as it starts */
    uint32_t lasting; /* the slots below this one outlive it */
} HotBody;

/* One run of such code. */
typedef struct {
    Machine *machine;
    const Span *at;
    const void *identity; /* of the frame's view, or of the builtin */
    Value head;           /* the frame's closure, or what the builtin has captured */
    Value *values;        /* the frame's slots, or the arguments */
    size_t count;

    /* Either these two, or the next two. */
    Frame *frame;
    const HotBody *body;
    const Args *args;
    BuiltinFn *function;
} HotRun;

/* Whether the settings allow it. */
bool may_record(void);

/* As run(). */
Value hot_body_run(HotSpot *spot, const HotBody *body, Frame *frame);

/* As function(args), for the body of a transformed function. */
Value hot_transform_run(const Args *args, BuiltinFn *function);

#endif
