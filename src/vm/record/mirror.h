/* mirror.h: a copy of all that some code can reach, for the tree-walker to run it on while it is
 * recorded. Each tensor and each number in the copy is an input of the graph.
 *
 * The run's own values are copied at once, and a variable of a Scope when it is first looked up.
 * Nothing in the copy leads back to anything that can change, so the run can be dropped at any
 * point, and comparing the copy with how it began shows every store. */
#ifndef TWILL_VM_RECORD_MIRROR_H
#define TWILL_VM_RECORD_MIRROR_H

#include "vm/record/reading.h"

enum { MAX_READINGS = 4096 };

/* What stands for one reading. */
typedef struct {
    Value first;        /* owned: the value that it began with */
    Array *array;       /* owned, or NULL: the input that it began with */
    Value *place;       /* of a slot, a variable or an upvalue; or NULL */
    Upvalue *upvalue;   /* owned, or NULL */
    Variable *variable; /* its value is owned; or NULL */
} Image;

typedef struct {
    ScopeMirror base;
    const HotRun *run;
    Readings *readings;
    Value *values; /* the copies of the run's, which the caller owns */
    Value head;
    GROWING(Image) images;
    GROWING(Value *) places;    /* of the originals */
    GROWING(ScopeView *) views; /* owned */
    WordMap by_place, by_object, by_copy, by_view;
    Random *generator; /* the program's */
    Random saved_generator;
    Array *generator_start; /* owned */
} Mirror;

/* A temporary, which adds to the readings. A recording has begun. `values` are all ABSENT, and get
 * the copies of those that the run uses. The program's generator is put back when it is released.
 */
Mirror *mirror_new(const HotRun *run, Readings *readings, Value *values);

/* The copy of a view, borrowed. */
ScopeView *mirror_view(Mirror *mirror, ScopeView *view);

/* What is now where the copy of a reading began. */
Value mirror_now(const Mirror *mirror, ReadingId id);

#endif
