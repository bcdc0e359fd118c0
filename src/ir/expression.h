/* expression.h: the expression graph of elementwise steps that have yet to run.
 *
 * A node is a pending array: the result of one step, whose operands are stored
 * arrays or other nodes. plan.h schedules and runs the graph beneath a node. Once
 * a node has its elements it lets go of its operands, and is a stored array. */
#ifndef TWILL_IR_EXPRESSION_H
#define TWILL_IR_EXPRESSION_H

#include "ir/tile_program.h"

/* What is known about later reads of a pending array, beyond its count of references. */
typedef enum { DEMAND_UNKNOWN, DEMAND_LIKELY, DEMAND_CERTAIN } Demand;

typedef struct Pending {
    Array array; /* once it is stored, the other fields are unused */
    Step step;   /* it holds its operands, and those that it broadcasts are stored */
    size_t size; /* an upper bound on the steps and stored operands in its expression */
    Demand demand;
    bool is_for_device;
    struct ProfileSite *site;      /* which asked for it, if there is a profile */
    struct Pending *older, **link; /* the runtime's list of all that are pending */
    Dim dim[];
} Pending;

/* The node that will compute x's elements, or NULL if they are stored, or x is hollow or swapped.
 */
static inline Pending *pending_of(Array *x) {
    if (x->stored || x->hollow)
        return NULL;
    x = array_source(x);
    return array_is_lazy(x) && !x->swapped ? (Pending *)x : NULL;
}

/* A temporary node. The class says how it is computed, and its destructor is pending_destroy. */
Pending *pending_new(const ArrayClass *class, Step step, Form form);
void pending_destroy(Object *object);

/* Takes the buffer of `computed`, which nothing may read again, and lets go of the operands. */
void pending_settle(Pending *pending, Array *computed);

#endif
