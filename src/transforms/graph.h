/* graph.h: the nodes of reverse mode's graph, which reverse.c records and sweep.c visits. */
#ifndef TWILL_TRANSFORMS_GRAPH_H
#define TWILL_TRANSFORMS_GRAPH_H

#include "base/runtime.h"
#include "ops/op.h"

typedef struct GraphNode GraphNode;

/* What the node of a call with several results knows of them. Each result's wrapper has a small
 * projection node, which shares this, and whose one parent is the call's node. A projection's
 * attribute is the index of its result. */
typedef struct {
    Object object;
    const GraphNode *call_node; /* not owned */
    size_t count;
    Array **cotangents; /* each is owned, or NULL */
    Array *out[];       /* then the cotangents */
} NodeResults;

struct GraphNode {
    Object object;
    const Op *op; /* NULL for a variable */
    uint64_t age; /* its place in the order of creation */
    Array *cotangent;
    union { /* NULL for a variable, and once the edges are dropped */
        Array *out;
        NodeResults *results; /* if the Op has several */
        Object *made;
    };
    uint32_t count, attribute_bytes;
    Array *in[]; /* count operands; count parents, NULL for a constant; then the attributes */
};

static inline GraphNode **node_parents(GraphNode *node) {
    return (GraphNode **)(node->in + node->count);
}

static inline void *node_attributes(GraphNode *node) {
    return node_parents(node) + node->count;
}

/* Only while the NaN trap is set, a node ends with its culprit. */
static inline Culprit *node_culprit(GraphNode *node) {
    return (Culprit *)((char *)node_attributes(node) + node->attribute_bytes);
}

/* Releases the node's arrays and its parents. */
void node_drop_edges(GraphNode *node);

#endif
