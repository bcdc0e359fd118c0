/* trace.h: arrays that a running derivative depends on.
 *
 * Each running transform has a level. A traced array wraps a primal with what
 * one level knows of it: a tangent in forward mode, a graph node in reverse
 * mode. The primal and the tangent may be traced in their turn, but only at
 * levels further out, so nested transforms cannot confuse their variables.
 *
 * When a level ends it takes its tangent or node from every array that it
 * traced. From then on such an array reads as its primal, and a value that
 * outlives a transform pins no graph. */
#ifndef TWILL_TRANSFORMS_TRACE_H
#define TWILL_TRANSFORMS_TRACE_H

#include "tensor/array.h"

typedef enum { FORWARD, REVERSE } TraceMode;

enum { CONSTANT_BITS = 4 };

typedef struct Level {
    Object object;
    TraceMode mode;
    size_t depth; /* greater for a level further in */
    struct Traced *traced;
    uint64_t node_count;
    Array *constants[1 << CONSTANT_BITS]; /* numbers that its nodes have lately kept, by hash */
    Array *hollows[7];                    /* likewise the forms of arrays that they have not kept */
} Level;

typedef struct Traced {
    Array array;  /* its owner is the primal */
    Level *level; /* NULL once that has ended */
    union {
        Object *derivative;
        Array *tangent;
        struct GraphNode *node;
    };
    struct Traced *next, **link; /* the level's list */
} Traced;

/* The level is a temporary, and ends when it is released. */
Level *level_begin(TraceMode mode);

/* primal with a tangent of its shape, which is converted to its derivative dtype. */
Array *trace_dual(Level *level, Array *primal, Array *tangent);

/* primal as the result of a graph node. */
Array *trace_result(Level *level, Array *primal, struct GraphNode *node);

/* x without the wrappers of levels that have ended. */
static inline Array *trace_live(Array *x) {
    while (x->traced && !((Traced *)x)->level)
        x = x->owner;
    return x;
}

/* x's wrapper for a level that nothing in progress is inside of, or NULL if it has none. */
static inline Traced *traced_at(const Level *level, Array *x) {
    x = trace_live(x);
    return x->traced && ((Traced *)x)->level == level ? (Traced *)x : NULL;
}

/* x as the levels outside this one see it. */
static inline Array *trace_primal(const Level *level, Array *x) {
    Traced *traced = traced_at(level, x);
    return traced ? traced->array.owner : trace_live(x);
}

/* Whichever is further in: `level`, which may be NULL, or that of the live array x. */
static inline Level *inner_level(Level *level, const Array *x) {
    Level *own = x->traced ? ((const Traced *)x)->level : NULL;
    return own && (!level || own->depth > level->depth) ? own : level;
}

/* Zeros of the shape and dtype that a derivative of x has. */
Array *zero_derivative(const Array *x);

/* x's tangent at a forward level: zeros if it does not depend on that level. */
Array *trace_tangent(const Level *level, Array *x);

/* Makes *slot a wrapper for this level that nothing else holds, so that its primal and its
 * derivative can be replaced. The derivative is NULL if x had none. After replacing the
 * primal, call trace_refresh. */
Traced *trace_unshare(Level *level, Array **slot);
void trace_refresh(Traced *traced);

#endif
