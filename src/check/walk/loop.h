/* loop.h: the turns of a loop, and their fixed point. */
#ifndef TWILL_CHECK_WALK_LOOP_H
#define TWILL_CHECK_WALK_LOOP_H

#include "check/domain/analysis.h"

typedef struct LoopWalk {
    const Node *node;
    Merge exit, next_turn;

    /* Of a `for` */
    const AbstractValue *sequence;
    Dim length;
} LoopWalk;

/* Walks the sequence of a `for` and begins the loop's exit, which the caller finishes. */
void begin_for(Checker *c, LoopWalk *loop, const Node *node);

/* One turn of that LoopWalk. */
TurnFn take_for_turn;

void walk_loop_body(Checker *c, LoopWalk *loop, const Node *body);

/* Where a `break` or a `continue` goes. NULL, after a diagnostic, outside any loop. */
Merge *jump_target(Checker *c, const Node *jump);

/* Takes turns until the state reaches a fixed point, which is true after any number of turns. */
void repeat_to_fixed_point(Checker *c, const Node *cause, TurnFn *turn, void *loop);

#endif
