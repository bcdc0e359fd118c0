/* dataflow.h: the graph IR: calls of primitives on inputs and constants, in SSA form.
 *
 * A node is one array, and comes after its operands. A write is a call that gives the changed
 * array. A call that repeats a recent one is that same node (value numbering). A guard is a node
 * that gives nothing, and stops a run unless its operand has the elements that it had when the
 * graph was made. */
#ifndef TWILL_SCHEDULE_DATAFLOW_H
#define TWILL_SCHEDULE_DATAFLOW_H

#include <stdio.h>

#include "base/growing.h"
#include "base/word_map.h"
#include "ops/op.h"

enum { RECENT_NODES = 1 << 12, MAX_FLOW_NODES = 150000, MAX_CONSTANT_BYTES = 4 << 20 };

typedef uint32_t FlowId;

typedef enum __attribute__((packed)) {
    FLOW_INPUT,
    FLOW_CONSTANT,
    FLOW_CALL,   /* its first result */
    FLOW_RESULT, /* each later result follows the call, which is its one operand */
    FLOW_GUARD,  /* of its first operand against the second, a constant */
} FlowKind;

typedef struct {
    const Op *op;
    Array *array; /* a constant itself; for any other node, a hollow array of its form */
    uint32_t first_operand, count;
    uint32_t first_word, word_count; /* of the attributes */
    uint32_t uses;                   /* by live nodes and outputs, after dataflow_count_uses() */
    FlowKind kind;
    bool is_live;    /* likewise */
    bool is_written; /* likewise: it is the target of a write */
} FlowNode;

typedef struct {
    Object object;
    GROWING(FlowNode) nodes;
    GROWING(FlowId) operands;
    GROWING(uint64_t) words;
    GROWING(FlowId) inputs, outputs;
    GROWING(Array *) arrays; /* owned: the constants, and one hollow array of each form */
    WordMap constants_by_hash, forms_by_hash;
    FlowId *recent; /* calls and guards, by hash: a cache of RECENT_NODES */
    size_t constant_bytes;
    bool keeps_repeats; /* every call from now on is a new node */
} Dataflow;

/* A temporary. Adding to it fails at either of the limits above. */
Dataflow *dataflow_new(void);

/* Each gives the node. The arrays are not traced, and only a constant's elements matter. */
FlowId dataflow_input(Dataflow *flow, const Array *x);
FlowId dataflow_constant(Dataflow *flow, Array *x);
FlowId dataflow_call(Dataflow *flow, const OpCall *call, const FlowId *operands,
                     Array *const *results);

void dataflow_guard(Dataflow *flow, FlowId node, Array *expected);

/* Gives its place among the outputs. */
uint32_t dataflow_output(Dataflow *flow, FlowId node);

static inline FlowNode *flow_node(const Dataflow *flow, FlowId id) {
    return &flow->nodes.items[id];
}

static inline const FlowId *flow_operands(const Dataflow *flow, const FlowNode *node) {
    return &flow->operands.items[node->first_operand];
}

/* The node's call, on arrays that have its operands' forms. `in` has room for them. */
OpCall flow_call(const Dataflow *flow, const FlowNode *node, Array **in);

/* Finds the live nodes: those that an output or a guard needs, and those that can fail. */
void dataflow_count_uses(Dataflow *flow);

/* The live nodes, one on each line. */
void dataflow_dump(const Dataflow *flow, FILE *file);

#endif
