/* induction.h: induction variables, which let a long loop be skipped to its last turn.
 *
 * A counter, or the length of a list or an axis, that has changed by d in one turn is supposed to
 * do so in every turn. The fixed point is found with the turn's index as a variable t, and each of
 * them as its formula in t. A supposition stands if the turn then leaves the formula for t + 1. */
#ifndef TWILL_CHECK_RUN_INDUCTION_H
#define TWILL_CHECK_RUN_INDUCTION_H

#include "check/domain/analysis.h"

typedef struct Progression {
    struct Progression *next;
    AbstractCell *cell;
    Dim item; /* the place among the cell's contents, or OPEN for its own value */
    int axis;
    int64_t start, step; /* at the start of turn `first`, and from one turn to the next */
    bool is_length, is_refuted;
} Progression;

typedef struct {
    const Node *cause;
    TurnFn *turn;
    void *loop;
    Dim first; /* the turns before it have been taken */
    Dim index; /* the variable of the turn in progress */
    Progression *progressions;
} Induction;

/* From the turn that made the writes from `first_write` on, in a loop that began at that time. */
Progression *progressions_in_turn(Checker *c, Time began, size_t first_write);

/* As repeat_to_fixed_point(), for the turns from `first` on. It leaves the progressions that hold.
 */
void repeat_by_induction(Checker *c, Induction *induction);

/* Makes each progression what it is at the start of that turn, which may be a formula. */
void skip_to_turn(Checker *c, const Induction *induction, Dim index);

/* Whether some turn may fail for a length, or give a list an item unlike the others. */
bool has_changing_shape(const Induction *induction);

#endif
