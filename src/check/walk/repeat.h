/* repeat.h: walks a loop without taking all of its turns. */
#ifndef TWILL_CHECK_WALK_REPEAT_H
#define TWILL_CHECK_WALK_REPEAT_H

#include "check/domain/flow.h"

/* One turn of a loop. The index is OPEN if it stands for any turn. */
typedef void TurnFn(Checker *c, void *loop, Dim index);

/* Takes turns until another would teach nothing. The state is then true after any number. */
void repeat_any_number(Checker *c, const Node *cause, TurnFn *turn, void *loop);

/* Takes `count` turns, one by one as far as that is worth its cost. The count may be OPEN. */
void repeat(Checker *c, const Node *cause, Dim count, TurnFn *turn, void *loop);

/* A loop may take this many steps turn by turn. */
enum { STEPS_OF_A_LOOP = 8000 };

#endif
