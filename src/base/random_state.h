/* random_state.h: what a generator of random numbers holds. random/random.h draws from one. */
#ifndef TWILL_BASE_RANDOM_STATE_H
#define TWILL_BASE_RANDOM_STATE_H

#include "base/common.h"

/* Decides the next draw, and all that follow it. */
typedef struct {
    uint64_t seed, stream;
    uint64_t position; /* the count of draws so far */
} RandomState;

enum { DEFAULT_SEED = 1, LOOKAHEAD = 32 };

/* The draws at the positions from `first` on, computed before they were asked for. */
typedef struct {
    uint64_t first, count;
    double draws[LOOKAHEAD];
} Lookahead;

/* The lookaheads only save time: they change no draw. */
typedef struct {
    RandomState state;
    uint64_t birth; /* when its state was last set, on the clock of TransformState */
    Lookahead uniform, normal;

    /* Only in a call that is being recorded: the state at its start, as an input of the graph. */
    struct Array *recorded_start;
} Random;

#endif
