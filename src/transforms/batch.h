/* batch.h: batching, the transform behind vmap, which runs one function for many members at once.
 *
 * A wrapper has the shape of one member, and its primal holds them all along a leading axis. An
 * operation gives the bits that it would give for each member alone: by its batching rule, or else
 * by a loop over the members. The host cannot read a wrapper, since it has no one value. */
#ifndef TWILL_TRANSFORMS_BATCH_H
#define TWILL_TRANSFORMS_BATCH_H

#include "ops/trace.h"

typedef struct BatchLevel {
    Level level;
    Dim size;
    struct BatchLevel *outer; /* the next one out that is running, or NULL */
    uint64_t birth;           /* on the runtime's clock */
    Object *splits;           /* owned, for random/members.c; or NULL */
} BatchLevel;

/* A temporary, as level_begin() gives. */
BatchLevel *batch_begin(Dim size);

/* The members that lie along the first axis of x, as one wrapper. */
Array *batch_wrap(BatchLevel *level, Array *x);

/* The inverse. An x that the members share is repeated. */
Array *batch_unwrap(BatchLevel *level, Array *x);

#endif
