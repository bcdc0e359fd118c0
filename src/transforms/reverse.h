/* reverse.h: reverse-mode differentiation: a graph behind each traced array, and the sweep back.
 *
 * There is no tape, but for runs of plain numbers (tape.h). A wrapper's state is a graph node,
 * which holds its parents and only those arrays whose elements its rule will read. So the graph of
 * a value that is dropped goes with it. The sweep visits the nodes that have a cotangent, newest
 * first, and that fixes the order in which cotangents are added. */
#ifndef TWILL_TRANSFORMS_REVERSE_H
#define TWILL_TRANSFORMS_REVERSE_H

#include "ops/trace.h"

extern const Transform reverse_mode;

/* x as an independent variable of a reverse level. */
Array *graph_variable(Level *level, Array *x);

typedef enum { FREE_GRAPH, KEEP_GRAPH } SweepKind;

/* Backpropagates a cotangent for each output to the variables. FREE_GRAPH lets go of each node's
 * arrays once it is past them, so the graph cannot be swept again. */
void graph_sweep(Level *level, Array *const *outputs, Array *const *cotangents, size_t count,
                 SweepKind kind);

/* Takes the cotangent that the last sweep left at a variable: zeros if it did not get there. */
Array *graph_gradient(Array *variable);

#endif
