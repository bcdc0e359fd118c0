/* Backpropagation through the graph of reverse.c. A binary heap hands out the nodes that have a
 * cotangent, newest first, which is a reverse topological order. Each node's vjp rule then adds a
 * share to the cotangent of each of its parents. */
#include "base/error.h"
#include "ops/elementwise.h"
#include "ops/reduce.h"
#include "ops/rule.h"
#include "transforms/checkpoint.h"
#include "transforms/reverse.h"
#include "transforms/trap.h"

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

static const Class frontier_class = {.destroy = destroy_frontier};

static Frontier *new_frontier(void) {
    Frontier *frontier = object_new(&frontier_class, sizeof *frontier);
    *frontier = (Frontier){.object = frontier->object};
    return temporary(frontier);
}

/* Adds a node that is about to get its first share. A variable has nothing to pass on. */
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

/* The NaN trap */

static bool any_holds_nan(Array *const *arrays, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (array_holds_nan(arrays[i]))
            return true;
    return false;
}

static bool node_holds_nan(const GraphNode *node) {
    if (any_holds_nan(node->in, node->count))
        return true;
    if (node->op->several)
        return any_holds_nan(node->results->out, node->results->count) ||
               any_holds_nan(node->results->cotangents, node->results->count);
    return array_holds_nan(node->cotangent) || array_holds_nan(node->out);
}

/* Adds a share, and fails if that makes the first NaN. The node's own arrays are searched last,
 * because that takes as long as searching all its shares. */
static NO_INLINE void add_watched_share(GraphNode *node, Array **total, Array *share) {
    bool had_nan = array_holds_nan(*total);
    cotangent_add(total, share);
    if (had_nan || !array_holds_nan(*total) || node_holds_nan(node))
        return;
    context.at = node_culprit(node)->at;
    fail("the derivative of `%s` made a NaN from numbers that hold none", node_culprit(node)->name);
}

/* Pulling cotangents back */

/* Adds what a vjp gave for an operand. The rule's temporaries, those above the mark, are released
 * first: the fusion planner reads reference counts, and would store any array that still has a
 * second owner. */
ALWAYS_INLINE void add_share(GraphNode *node, size_t operand, Mark mark, Array *share) {
    const Array *x = node->in[operand];
    Array **total = &node_parents(node)[operand]->cotangent;
    share = tensor_sum_to(temporaries_keep(mark, share), x->shape);
    share = tensor_cast(share, dtype_real(x->dtype));
    if (UNLIKELY(nan_trap_state()->is_set))
        add_watched_share(node, total, share);
    else
        cotangent_add(total, share);
}

/* The call that the node recorded. Nodes that its rule makes at outer levels share its blame. */
ALWAYS_INLINE OpCall resume_call(GraphNode *node, Array *out) {
    if (UNLIKELY(nan_trap_state()->is_set) && !node->op->add_vjp)
        nan_trap_state()->running = *node_culprit(node);
    OpCall call = node_call(node);
    call.out = out;
    return call;
}

static void pull_back(Frontier *frontier, GraphNode *node) {
    OpCall call = resume_call(node, node->out);
    for (size_t i = 0; i < node->count; i++) {
        GraphNode *parent = node_parents(node)[i];
        if (!parent)
            continue;
        Mark mark = temporaries_mark();
        frontier_reach(frontier, parent);
        if (call.op->add_vjp)
            call.op->add_vjp(&call, &node->cotangent, i, &parent->cotangent);
        else
            add_share(node, i, mark, call.op->vjp(&call, node->cotangent, i));
        /* A hollow share means that a rule read an array that its Op does not list. */
        assert(!array_is_hollow(parent->cotangent) || array_is_hollow(node->cotangent));
        temporaries_cut(mark);
    }
    release(node->cotangent);
    node->cotangent = NULL;
}

/* Moves a projection's cotangent to the call's node, which joins the frontier with its first. */
static void pull_back_projection(Frontier *frontier, GraphNode *node) {
    NodeResults *results = node->results;
    bool is_first = true;
    for (size_t i = 0; i < results->count; i++)
        is_first &= !results->cotangents[i];
    if (is_first)
        frontier_reach(frontier, node_parents(node)[0]);
    results->cotangents[*(const uint64_t *)node_attributes(node)] = node->cotangent;
    node->cotangent = NULL;
}

static NO_INLINE void pull_back_several(const Level *level, Frontier *frontier, GraphNode *node) {
    NodeResults *results = node->results;
    if (node != results->call_node) {
        pull_back_projection(frontier, node);
        return;
    }
    OpCall call = resume_call(node, results->out[0]);
    Array **shares = scratch(node->count, sizeof(Array *));
    for (size_t i = 0; i < node->count; i++)
        shares[i] = NULL;
    call.op->several->vjp(&call, results->out, results->cotangents, shares);
    for (size_t i = 0; i < node->count; i++) {
        GraphNode *parent = node_parents(node)[i];
        if (parent && shares[i]) {
            frontier_reach(frontier, parent);
            add_share(node, i, temporaries_mark(), trace_outside(level, shares[i]));
        }
    }
    for (size_t i = 0; i < results->count; i++) {
        release_if_any(results->cotangents[i]);
        results->cotangents[i] = NULL;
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
        GraphNode *node = (GraphNode *)output->state;
        frontier_reach(frontier, node);
        cotangent_add(&node->cotangent, tensor_cast(cotangents[i], dtype_real(outputs[i]->dtype)));
    }
    GraphRegion **regions = &((ReverseLevel *)level)->regions;
    ProfileSite *caller = profile_site();
    while (frontier->count > 0) {
        Mark mark = temporaries_mark();
        GraphNode *node = frontier_take_newest(frontier);
        if (UNLIKELY(caller))
            profile_enter(*node_site(node), &backward_work);
        if (UNLIKELY(*regions))
            regions = checkpoint_reach(regions, node);
        if (UNLIKELY(node->op->several))
            pull_back_several(level, frontier, node);
        else
            pull_back(frontier, node);
        runtime()->transforms.operations++;
        if (kind == FREE_GRAPH)
            node_drop_edges(node);
        temporaries_cut(mark);
    }
    profile_resume(caller);
    temporaries_cut(start);
}

Array *graph_gradient(Array *variable) {
    GraphNode *node = (GraphNode *)((Traced *)variable)->state;
    Array *gradient = node->cotangent;
    node->cotangent = NULL;
    return gradient ? temporary(gradient) : zero_derivative(variable);
}
