/* graph.h: the nodes of reverse mode's graph, which reverse.c records and sweep.c visits. */
#ifndef TWILL_TRANSFORMS_GRAPH_H
#define TWILL_TRANSFORMS_GRAPH_H

#include "base/profile.h"
#include "ops/trace.h"

typedef struct GraphNode GraphNode;
typedef struct GraphRegion GraphRegion;

enum { CONSTANT_BITS = 4 };

typedef struct ReverseLevel {
    Level level;
    uint64_t node_count;
    Array *constants[1 << CONSTANT_BITS]; /* numbers that its nodes have lately kept, by hash */
    Array *hollows[7];                    /* likewise the forms of arrays that they have not kept */
    GraphNode *tape;                      /* owned: the newest of tape.h's, or NULL */
    GraphRegion *regions;                 /* owned: the newest of checkpoint.h's, or NULL */
    bool is_in_checkpoint;                /* that one is still being recorded */
} ReverseLevel;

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
    const Op *op; /* NULL for a variable, and for the nodes of tape.h */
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

/* Only while there is a profile, the attributes are followed by the site that made the node. */
static inline ProfileSite **node_site(GraphNode *node) {
    return (ProfileSite **)((char *)node_attributes(node) + node->attribute_bytes);
}

/* Only while the NaN trap is set, a node ends with its culprit. */
static inline Culprit *node_culprit(GraphNode *node) {
    return (Culprit *)(node_site(node) + is_profiling());
}

/* The call that the node recorded, on the arrays that it has kept. */
static inline OpCall node_call(GraphNode *node) {
    return (OpCall){.op = node->op,
                    .in = node->in,
                    .count = node->count,
                    .attributes = node_attributes(node),
                    .attribute_bytes = node->attribute_bytes};
}

/* The set of arrays that the node's vjp will read. */
static inline unsigned node_reads(GraphNode *node) {
    unsigned reads = 0;
    for (size_t i = 0; i < node->count && i < NAMED_OPERANDS; i++)
        reads |= node_parents(node)[i] ? node->op->reads[i] : 0;
    return reads;
}

/* What a node keeps of x, as a reference for it to own: x if it is read, and else a hollow array.
 */
Array *node_keep(ReverseLevel *level, Array *x, bool is_read);

/* The hollow array that it would give, borrowed, if that needs no allocation; or NULL. */
Array *node_known_form(ReverseLevel *level, const Array *x);

/* Releases the node's arrays and its parents. */
void node_drop_edges(GraphNode *node);

#endif
