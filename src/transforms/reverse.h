/* reverse.h: reverse mode: the graph behind a traced array, and the sweep back through it.
 *
 * There is no tape. A node holds its parents and only those arrays whose
 * elements its rule will read, so the graph of a value that is dropped goes
 * with it. The sweep visits the nodes that have a cotangent, newest first, and
 * that fixes the order in which cotangents are added. */
#ifndef TWILL_TRANSFORMS_REVERSE_H
#define TWILL_TRANSFORMS_REVERSE_H

#include "ops/op.h"
#include "transforms/trace.h"

typedef struct GraphNode GraphNode;

/* x as an independent variable of a reverse level. */
Array *graph_variable(Level *level, Array *x);

/* The node of a call on primals, as a temporary. traced are the operands that they came from. */
GraphNode *graph_record(Level *level, const OpCall *call, Array *const *traced);

typedef enum { FREE_GRAPH, KEEP_GRAPH } SweepKind;

/* Carries a cotangent for each output back to the variables. FREE_GRAPH lets go of each
 * node's arrays once it is past them, so the graph cannot be swept again. */
void graph_sweep(Level *level, Array *const *outputs, Array *const *cotangents, size_t count,
                 SweepKind kind);

/* Takes what the last sweep left at a variable: zeros if it did not get there. */
Array *graph_gradient(Array *variable);

/* Adds share to the cotangent in *total, which may be NULL. */
void cotangent_add(Array **total, Array *share);

#endif
