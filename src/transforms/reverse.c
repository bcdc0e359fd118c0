#include "transforms/reverse.h"

#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "ops/elementwise.h"
#include "ops/pending.h"
#include "ops/reduce.h"
#include "transforms/trap.h"

struct GraphNode {
    Object object;
    const Op *op; /* NULL for a variable */
    uint64_t age; /* its place in the order of creation */
    Array *cotangent;
    Array *out;
    uint32_t count, options_size;
    Array *in[]; /* count operands; then count parents, NULL for a constant; then the options */
};

static GraphNode **parents_of(GraphNode *node) {
    return (GraphNode **)(node->in + node->count);
}

static void *options_of(GraphNode *node) {
    return parents_of(node) + node->count;
}

static size_t node_bytes(size_t count, size_t options_size) {
    size_t bytes =
        sizeof(GraphNode) + count * (sizeof(Array *) + sizeof(GraphNode *)) + options_size;
    return nan_trap.is_set ? round_up(bytes, _Alignof(Culprit)) + sizeof(Culprit) : bytes;
}

/* Only under the NaN trap, a node ends with its culprit. */
static Culprit *culprit_of(GraphNode *node) {
    return (Culprit *)((char *)node + node_bytes(node->count, node->options_size)) - 1;
}

static void drop_edges(GraphNode *node) {
    if (!node->out)
        return;
    for (size_t i = 0; i < node->count; i++) {
        release_if_any(node->in[i]);
        release_if_any(parents_of(node)[i]);
    }
    if (node->op->options_hold_object)
        release(*(Object **)options_of(node));
    release(node->out);
    node->out = NULL;
}

static void destroy_node(Object *object) {
    GraphNode *node = (GraphNode *)object;
    drop_edges(node);
    release_if_any(node->cotangent);
    memory_free(node, node_bytes(node->count, node->options_size));
}

static const Class node_class = {destroy_node};

static GraphNode *new_node(Level *level, const OpCall *call) {
    GraphNode *node = object_new(&node_class, node_bytes(call->count, call->options_size));
    node->op = call->op;
    node->age = level->node_count++;
    node->cotangent = node->out = NULL;
    node->count = (uint32_t)call->count;
    node->options_size = (uint32_t)call->options_size;
    if (call->options_size)
        memcpy(options_of(node), call->options, call->options_size);
    if (nan_trap.is_set)
        *culprit_of(node) = nan_trap.running;
    return temporary(node);
}

Array *graph_variable(Level *level, Array *x) {
    return trace_result(level, trace_live(x), new_node(level, &(OpCall){0}));
}

/* Neighbouring nodes mostly have the same few forms, and share the hollow arrays for them. */
static Array *shared_hollow(Level *level, const Array *x) {
    Array **known = &level->hollows[(x->count + (size_t)x->shape.rank) % COUNT_OF(level->hollows)];
    if (!*known || (*known)->dtype != x->dtype || !shape_equal((*known)->shape, x->shape)) {
        Array *hollow = retain(array_hollow(x->dtype, x->shape));
        release_if_any(*known);
        *known = hollow;
    }
    return *known;
}

/* What a node keeps of x. */
static Array *kept(Level *level, Array *x, bool is_read) {
    if (!is_read)
        return retain(shared_hollow(level, x));
    array_expect_read(x, DEMAND_CERTAIN);
    return retain(x);
}

/* A loop meets the same few constants on every turn, and its nodes can share them. */
static Array *shared_constant(Level *level, Array *x) {
    if (!array_is_number(x) || x->traced || array_is_hollow(x))
        return x;
    uint64_t bits;
    memcpy(&bits, array_data(x), sizeof bits);
    Array **known = &level->constants[bits * 0x9e3779b97f4a7c15 >> (64 - CONSTANT_BITS)];
    if (!*known || memcmp(array_data(*known), &bits, sizeof bits) != 0) {
        release_if_any(*known);
        *known = retain(x);
    }
    return *known;
}

/* Making a hollow array can fail, so by then the node must be fit to destroy. */
GraphNode *graph_record(Level *level, const OpCall *call, Array *const *traced) {
    GraphNode *node = new_node(level, call);
    unsigned reads = 0;
    for (size_t i = 0; i < call->count; i++) {
        Traced *operand = traced_at(level, traced[i]);
        node->in[i] = NULL;
        parents_of(node)[i] = operand ? retain(operand->node) : NULL;
        if (operand && i < NAMED_OPERANDS)
            reads |= call->op->reads[i];
    }
    node->out = retain(call->out);
    if (call->op->options_hold_object)
        retain(*(Object **)options_of(node));

    for (size_t i = 0; i < call->count; i++) {
        bool is_read = i < NAMED_OPERANDS && (reads >> i & 1);
        Array *x = call->in[i];
        node->in[i] =
            kept(level, is_read && !parents_of(node)[i] ? shared_constant(level, x) : x, is_read);
    }
    node->out = kept(level, call->out, reads & OUT);
    release(call->out);
    return node;
}

void cotangent_add(Array **total, Array *share) {
    Array *sum = retain(add_if_any(*total, share));
    release_if_any(*total);
    *total = sum;
}

/* The nodes that have a cotangent and wait for their turn: a heap with the newest on top.
 * Every use of a value is newer than the value, so the top node's cotangent is complete. */
typedef struct {
    Object object;
    GraphNode **heap;
    size_t count, capacity;
} Frontier;

static void destroy_frontier(Object *object) {
    Frontier *frontier = (Frontier *)object;
    for (size_t i = 0; i < frontier->count; i++)
        release(frontier->heap[i]);
    memory_free(frontier->heap, frontier->capacity * sizeof(GraphNode *));
    memory_free(frontier, sizeof *frontier);
}

static const Class frontier_class = {destroy_frontier};

static Frontier *new_frontier(void) {
    Frontier *frontier = object_new(&frontier_class, sizeof *frontier);
    *frontier = (Frontier){.object = frontier->object};
    return temporary(frontier);
}

/* To be called before a node is given a share. */
static void frontier_reach(Frontier *frontier, GraphNode *node) {
    if (node->cotangent || !node->op)
        return;
    if (frontier->count == frontier->capacity)
        frontier->heap = memory_reserve(frontier->heap, &frontier->capacity, frontier->count + 1,
                                        sizeof(GraphNode *));
    GraphNode **heap = frontier->heap;
    size_t hole = frontier->count++;
    for (; hole > 0 && heap[(hole - 1) / 2]->age < node->age; hole = (hole - 1) / 2)
        heap[hole] = heap[(hole - 1) / 2];
    heap[hole] = retain(node);
}

static GraphNode *frontier_take_newest(Frontier *frontier) {
    GraphNode **heap = frontier->heap;
    GraphNode *newest = heap[0], *last = heap[--frontier->count];
    size_t hole = 0;
    for (size_t child; (child = 2 * hole + 1) < frontier->count; hole = child) {
        if (child + 1 < frontier->count && heap[child + 1]->age > heap[child]->age)
            child++;
        if (heap[child]->age < last->age)
            break;
        heap[hole] = heap[child];
    }
    heap[hole] = last;
    return temporary(newest);
}

/* The rule's temporaries go first, or the sum would take them for values that are read again. */
static Array *share_of(const OpCall *call, Array *g, size_t operand) {
    const Array *x = call->in[operand];
    Mark mark = temporaries_mark();
    Array *share = temporaries_keep(mark, call->op->vjp(call, g, operand));
    return tensor_cast(tensor_sum_to(share, x->shape), dtype_real(x->dtype));
}

static bool node_holds_nan(const GraphNode *node) {
    bool found = array_holds_nan(node->cotangent) || array_holds_nan(node->out);
    for (size_t i = 0; i < node->count && !found; i++)
        found = array_holds_nan(node->in[i]);
    return found;
}

/* The node is searched last, since that takes as long as all its operands' shares together. */
static void add_watched_share(GraphNode *node, const OpCall *call, size_t operand, Array **total) {
    Culprit culprit = nan_trap.running = *culprit_of(node);
    bool had_nan = array_holds_nan(*total);
    cotangent_add(total, share_of(call, node->cotangent, operand));
    if (had_nan || !array_holds_nan(*total) || node_holds_nan(node))
        return;
    context.at = culprit.at;
    fail("the derivative of `%s` made a NaN from numbers that hold none", culprit.name);
}

static void pull_back(Frontier *frontier, GraphNode *node) {
    OpCall call = {node->op,         node->in,           node->count,
                   options_of(node), node->options_size, node->out};
    for (size_t i = 0; i < node->count; i++) {
        GraphNode *parent = parents_of(node)[i];
        if (!parent)
            continue;
        Mark mark = temporaries_mark();
        frontier_reach(frontier, parent);
        if (call.op->add_vjp)
            call.op->add_vjp(&call, &node->cotangent, i, &parent->cotangent);
        else if (nan_trap.is_set)
            add_watched_share(node, &call, i, &parent->cotangent);
        else
            cotangent_add(&parent->cotangent, share_of(&call, node->cotangent, i));
        /* A hollow share means that a rule read an array that its Op does not list. */
        assert(!array_is_hollow(parent->cotangent) || array_is_hollow(node->cotangent));
        temporaries_cut(mark);
    }
}

void graph_sweep(Level *level, Array *const *outputs, Array *const *cotangents, size_t count,
                 SweepKind kind) {
    Mark start = temporaries_mark();
    Frontier *frontier = new_frontier();
    for (size_t i = 0; i < count; i++) {
        Traced *output = traced_at(level, outputs[i]);
        if (!output)
            continue;
        frontier_reach(frontier, output->node);
        cotangent_add(&output->node->cotangent,
                      tensor_cast(cotangents[i], dtype_real(outputs[i]->dtype)));
    }
    while (frontier->count > 0) {
        Mark mark = temporaries_mark();
        GraphNode *node = frontier_take_newest(frontier);
        pull_back(frontier, node);
        release(node->cotangent);
        node->cotangent = NULL;
        if (kind == FREE_GRAPH)
            drop_edges(node);
        temporaries_cut(mark);
    }
    temporaries_cut(start);
}

Array *graph_gradient(Array *variable) {
    GraphNode *node = ((Traced *)variable)->node;
    Array *gradient = node->cotangent;
    node->cotangent = NULL;
    return gradient ? temporary(gradient) : zero_derivative(variable);
}
