/* checkpoint.h: rematerialisation, which saves reverse mode's memory by computing values twice.
 *
 * The nodes that are recorded during a checkpoint form a region. They keep the arrays that come
 * from outside it, constants and random draws included, and none that they make. When the sweep
 * reaches the region, its operations run again and the nodes get their arrays. No twill code runs
 * twice, and the graph is the same, so no bit changes.
 *
 * Only the outermost reverse level has regions, since the others' arrays are in its graph anyway.
 * A checkpoint within another adds nothing. */
#ifndef TWILL_TRANSFORMS_CHECKPOINT_H
#define TWILL_TRANSFORMS_CHECKPOINT_H

#include "transforms/graph.h"

/* The checkpoint lasts until the temporaries that this makes are released. */
void checkpoint_begin(void);

/* Adds a node that has just recorded this call to the level's open region. */
void checkpoint_add(ReverseLevel *level, GraphNode *node, const OpCall *call);

/* For the sweep, before it pulls back the node: restores the node's region, if it has one. `link`
 * leads to the newest region that the sweep has not passed, and the result to the next such. */
GraphRegion **checkpoint_reach(GraphRegion **link, const GraphNode *node);

#endif
