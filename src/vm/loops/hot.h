/* hot.h: hot loops over scalars, run as machine code. docs/scalar-loops.md is the manual.
 *
 * The tree-walker counts the turns of each loop, and asks at the head of one whether machine code
 * will take over. That code either ends the loop, or stops before some statement with every
 * variable stored. The tree-walker then goes on from that statement. */
#ifndef TWILL_VM_LOOPS_HOT_H
#define TWILL_VM_LOOPS_HOT_H

#include "vm/code.h"

typedef struct {
    int64_t countdown; /* the turns until it is next worth asking */
    const Node *node;
    const Span *span;
    struct LoopHistory *history; /* NULL until it is hot. The machine owns it. */
} LoopHeat;

LoopHeat loop_heat_new(const Node *node, const Span *span);

static inline bool loop_is_due(LoopHeat *heat) {
    return UNLIKELY(--heat->countdown < 0);
}

/* How far a `for` has come. For the items of a sequence, the step is 1. */
typedef struct {
    int64_t at, stop, step;
    Value sequence; /* ABSENT in a range */
} LoopCursor;

/* One of the constructs around a statement: a loop, a block or an `if`; or the statement itself. */
typedef struct {
    const Node *node;
    Code *code;
    uint8_t level;      /* of a `for`: which cursor is its own */
    Kind sequence_kind; /* of a `for` */
} Waypoint;

enum { MOST_LOOP_LEVELS = 8 };

/* Where machine code stopped. All that this points at lasts as the temporaries do. */
typedef struct {
    /* From the loop that was entered, inwards. A loop's body has no waypoint of its own. */
    const Waypoint *first, *last;
    bool is_at_head; /* the last is a loop that is about to begin a turn, and not to start afresh */
    LoopCursor cursors[MOST_LOOP_LEVELS];
} LoopStop;

typedef enum { LOOP_NOT_ENTERED, LOOP_ENDED, LOOP_STOPPED } LoopOutcome;

/* For a loop that is due. The cursor is NULL for a `while`. Unless some statement has been run,
 * the loop is not due when next asked. It leaves temporaries. */
LoopOutcome loop_run_hot(LoopHeat *heat, Frame *frame, const LoopCursor *cursor, LoopStop *stop);

#endif
