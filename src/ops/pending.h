/* pending.h: arrays whose elements are yet to be computed.
 *
 * On a large array an elementwise operation only records its step. Steps whose
 * operands are pending form an expression, which plan.h runs as one program when
 * something needs the elements. Arrays are immutable, so it does not matter when
 * that is: a write to an operand finds it shared, and copies it first.
 *
 * Nothing outside tensor/ can tell the difference, since array_data() computes a
 * pending array before it gives the elements. docs/fusion.md has the whole story. */
#ifndef TWILL_OPS_PENDING_H
#define TWILL_OPS_PENDING_H

#include "ir/tile_program.h"
#include "ops/op.h"

/* What is known about later reads of a pending array, beyond its count of references. */
typedef enum { DEMAND_UNKNOWN, DEMAND_LIKELY, DEMAND_CERTAIN } Demand;

typedef struct Pending {
    Array array; /* once it is stored, the rest means nothing */
    Step step;   /* it holds its operands, and those that it broadcasts are stored */
    size_t size; /* no fewer than the steps and stored operands in its expression */
    Demand demand;
    struct Pending *older, **link; /* the list of all that are pending */
    Dim dim[];
} Pending;

/* The array that has x's elements, if x is only another shape or a traced form of it. */
static inline Array *array_source(Array *x) {
    while (x->owner)
        x = x->owner;
    return x;
}

/* What will compute x's elements, or NULL if they are stored, or x is hollow or swapped. */
static inline Pending *pending_of(Array *x) {
    if (x->stored || x->hollow)
        return NULL;
    x = array_source(x);
    return x->stored || x->swapped ? NULL : (Pending *)x;
}

/* Whether an elementwise result of this many elements is left pending. */
bool fusion_defers(size_t count);

/* Sets the least such count, which is taken as at least MIN_PENDING. SIZE_MAX turns fusion off. */
enum { MIN_PENDING = INLINE_BYTES + 1 };
void fusion_set_threshold(size_t count);

/* Obeys TWILL_FUSE, and fails if it is neither 0 nor 1. */
void fusion_read_environment(void);

/* The step's result. Its operands are constants, and those that it broadcasts are stored. It
 * fails as array_new would if no memory could hold the result, which could take days to read. */
Array *pending_new(Step step, Form form);

/* Takes the elements of `computed`, which nothing may read again, and lets go of the operands. */
void pending_settle(Pending *pending, Array *computed);

/* Says that x may be read again after its next use. That only ever changes the speed. */
static inline void array_expect_read(Array *x, Demand demand) {
    Pending *pending = pending_of(x);
    if (pending && pending->demand < demand)
        pending->demand = demand;
}

/* To be called before `bytes` more are allocated. If that would be a new peak, it computes the
 * pending arrays that keep more memory alive than they would take. */
void pending_make_room(size_t bytes);

#endif
