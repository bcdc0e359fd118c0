/* trace.h: transforms, which intercept operations by wrapping arrays (tracers).
 *
 * A Transform is a table of functions, and a Level is one run of it. A traced array
 * wraps a primal with what one level knows of it, such as a tangent or a graph node.
 * The primal and that state may be traced in their turn, but only at levels further
 * out, so nested transforms cannot confuse their variables.
 *
 * When a level ends it takes its state from every array that it wrapped. From then
 * on such an array reads as its primal, and a value that outlives a transform pins
 * no graph. A wrapper with a shape of its own cannot, so using it is an error. */
#ifndef TWILL_OPS_TRACE_H
#define TWILL_OPS_TRACE_H

#include "ops/op.h"

typedef struct Level Level;

typedef struct Traced {
    Array array;  /* its owner is the primal */
    Level *level; /* NULL once that has ended */
    union {       /* what the level knows: an object that it owns, or NULL */
        Object *state;
        Array *companion; /* where that is an array, such as a tangent */
    };
    uint32_t number;             /* more that it knows, such as a place in the state */
    struct Traced *next, **link; /* the level's list */
} Traced;

/* In apply and write, the call's operands have this level's wrappers taken off. wrappers[i] is the
 * one that operand i had, or NULL, and at least one is not NULL. */
typedef struct {
    /* Gives the call's op_result_count() results, usually by applying the call and wrapping them.
     */
    void (*apply)(Level *level, OpCall *call, Traced *const *wrappers, Array **results);

    /* Does op_write(). *slot still has its wrapper. */
    void (*write)(Level *level, Array **slot, OpCall *call, Traced *const *wrappers);

    /* Optional: gives the elements, or fails, whenever the host reads a wrapper. Without it a
     * wrapper reads as its primal. */
    const void *(*read)(Traced *traced);

    /* Optional: releases what the level holds. It must not fail. */
    void (*end)(Level *level);

    /* The size of its levels, which start with a Level and are otherwise zeros at first. */
    size_t level_bytes;

    /* The wrappers of a derivative are dropped from constant operands, and by
     * tensor_stop_gradient(). */
    Tracing tracing;
} Transform;

struct Level {
    Object object;
    const Transform *transform;
    size_t depth; /* greater for a level further in */
    Traced *traced;
};

/* The level is a temporary, and ends when it is released. */
Level *level_begin(const Transform *transform);

bool is_derivative_running(void);

/* A wrapper with the primal's form. It retains the state, which may be NULL. */
Array *trace_wrap(Level *level, Array *primal, void *state);

/* The same with another shape, for a transform that has a `read`. */
Array *trace_wrap_as(Level *level, Array *primal, Shape shape, void *state);

/* x without the wrappers of levels that have ended. */
static inline Array *trace_live(Array *x) {
    while (x->traced && !((Traced *)x)->level)
        x = x->owner;
    return x;
}

/* x's wrapper for the innermost running level, or NULL if it has none. */
static inline Traced *traced_at(const Level *level, Array *x) {
    x = trace_live(x);
    return x->traced && ((Traced *)x)->level == level ? (Traced *)x : NULL;
}

/* x as the levels outside this one see it. */
static inline Array *trace_primal(const Level *level, Array *x) {
    Traced *traced = traced_at(level, x);
    return traced ? traced->array.owner : trace_live(x);
}

/* x without the wrappers of this level and of any further in. A rule that runs a program's code
 * may get those from a variable that the code has captured. */
Array *trace_outside(const Level *level, Array *x);

/* For a write: makes *slot a wrapper for this level that nothing else holds, so that its state and
 * its primal can be changed. The state is NULL if the slot had no such wrapper. */
Traced *trace_unshare(Level *level, Array **slot);

/* Applies a write to the primal of such a wrapper. */
void trace_write_primal(Traced *traced, const OpCall *call);

#endif
