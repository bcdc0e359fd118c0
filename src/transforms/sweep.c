/* Backpropagation through the graph of reverse.c. A binary heap hands out the nodes that have a
 * cotangent, newest first, which is a reverse topological order. Each node's vjp rule then adds a
 * share to the cotangent of each of its parents. */
#include <string.h>

#include "base/error.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/reduce.h"
#include "ops/rule.h"
#include "transforms/checkpoint.h"
#include "transforms/pullback.h"
#include "transforms/reverse.h"
#include "transforms/tape.h"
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

static void frontier_add(Frontier *frontier, GraphNode *node) {
    if (frontier->count == frontier->capacity)
        frontier->heap = memory_reserve(frontier->heap, &frontier->capacity, frontier->count + 1,
                                        sizeof(GraphNode *));
    GraphNode **heap = frontier->heap;
    size_t hole = frontier->count++;
    for (; hole > 0 && heap[(hole - 1) / 2]->age < node->age; hole = (hole - 1) / 2)
        heap[hole] = heap[(hole - 1) / 2];
    heap[hole] = retain(node);
}

/* Adds a node that is about to get its first share. A variable has nothing to pass on, and an
 * outlet passes each share on at once. */
static void frontier_reach(Frontier *frontier, GraphNode *node) {
    if (!node->cotangent && node->op)
        frontier_add(frontier, node);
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

/* Tapes */

/* A share that is a number, or if that is traced, an array. */
typedef struct {
    double number;
    Array *array;
} TapeShare;

/* NULL if the entry's cotangent is a number. */
ALWAYS_INLINE Array *traced_sum(const Tape *tape, size_t entry) {
    return tape->traced_sums ? tape->traced_sums[entry] : NULL;
}

static NO_INLINE void add_traced_share(Tape *tape, size_t entry, TapeShare share) {
    size_t bytes = tape->entries.count * sizeof(Array *);
    if (!tape->traced_sums)
        tape->traced_sums = memset(memory_alloc(bytes), 0, bytes);
    Array **sum = &tape->traced_sums[entry];
    if (tape->is_reached[entry] && !*sum)
        *sum = retain(array_number(tape->sums[entry]));
    cotangent_add(sum, share.array ? share.array : array_number(share.number));
}

ALWAYS_INLINE void add_to_entry(Tape *tape, size_t entry, TapeShare share) {
    if (UNLIKELY(share.array || traced_sum(tape, entry)))
        add_traced_share(tape, entry, share);
    else
        tape->sums[entry] += share.number;
    tape->is_reached[entry] = true;
}

static NO_INLINE void add_to_element(Frontier *frontier, TapeSource source, TapeShare share) {
    Mark mark = temporaries_mark();
    frontier_reach(frontier, source.node);
    if (!source.node->cotangent)
        source.node->cotangent = owned_zeros(F64, source.form->shape);
    View *element = view_new(0);
    element->origin = (Dim)source.entry;
    scatter_add_into(&source.node->cotangent, (Selection){.view = element},
                     share.array ? share.array : array_number(share.number));
    temporaries_cut(mark);
}

/* If the source has a form, its `entry` here is the index of an element. */
ALWAYS_INLINE void add_to_source(Frontier *frontier, TapeSource source, TapeShare share) {
    Array *total = source.node->cotangent;
    if (is_tape(source.node)) {
        if (!tape_of(source.node)->sums) {
            tape_begin_sums(tape_of(source.node));
            frontier_add(frontier, source.node);
        }
        add_to_entry(tape_of(source.node), source.entry, share);
    } else if (!share.array && total && array_is_writable(total) && total->stored) {
        ((double *)array_write(total))[source.form ? source.entry : 0] += share.number;
    } else if (source.form) {
        add_to_element(frontier, source, share);
    } else {
        frontier_reach(frontier, source.node);
        cotangent_add(&source.node->cotangent,
                      share.array ? share.array : array_number(share.number));
    }
}

/* Call after adding a share to any node. */
ALWAYS_INLINE void drain_outlet(Frontier *frontier, GraphNode *node) {
    if (LIKELY(node->object.class != &tape_outlet_class))
        return;
    Array *g = temporary(node->cotangent);
    node->cotangent = NULL;
    add_to_source(frontier, *outlet_source(node),
                  g->traced ? (TapeShare){.array = g} : (TapeShare){.number = array_get(g, 0)});
}

ALWAYS_INLINE TapeShare share_of(TapeShare g, uint32_t edge, double slope) {
    if (edge & SHARE_ZERO)
        return (TapeShare){.number = 0};
    if (LIKELY(!g.array))
        return (TapeShare){.number = g.number == 0 && edge & SHARE_SCALED ? 0 : g.number * slope};
    if (edge & SHARE_SCALED)
        return (TapeShare){.array = tensor_binary(MAP_SCALE, g.array, array_number(slope))};
    return (TapeShare){.array = slope > 0 ? g.array : tensor_unary(MAP_NEG, g.array)};
}

static NO_INLINE void pull_back_edge(Frontier *frontier, Tape *tape, size_t at, int i) {
    const TapeEntry *entry = &tape->entries.items[at];
    uint32_t edge = entry->edge[i], parent = edge >> EDGE_SHIFT;
    TapeShare g = {.number = tape->sums[at], .array = traced_sum(tape, at)};
    TapeShare share = share_of(g, edge, entry->slope[i]);
    if (!(edge & EDGE_IS_SOURCE)) {
        add_to_entry(tape, parent, share);
        return;
    }
    TapeSource source = tape->sources.items[parent];
    if (edge & EDGE_IS_ELEMENT)
        source.entry = entry->element.index;
    add_to_source(frontier, source, share);
}

ALWAYS_INLINE void pull_back_entry(Frontier *frontier, Tape *tape, size_t at) {
    for (int i = 0; i < 2 && tape->is_reached[at]; i++)
        if (tape->entries.items[at].edge[i] & EDGE_EXISTS)
            pull_back_edge(frontier, tape, at, i);
}

/* Where plain shares can be added to a source that has had one, or NULL. */
static double *place_of_source(TapeSource source) {
    if (is_tape(source.node)) {
        Tape *tape = tape_of(source.node);
        return traced_sum(tape, source.entry) ? NULL : &tape->sums[source.entry];
    }
    Array *total = source.node->cotangent;
    return array_is_writable(total) ? (double *)total->stored : NULL;
}

/* The arrays of a tape whose cotangents are all numbers, where no store can change their addresses.
 */
typedef struct {
    const TapeEntry *entries;
    double *sums;
    bool *is_reached;
    double **places; /* of the sources */
} PlainTape;

/* For a cotangent g that is not 0, each rule but SHARE_ZERO multiplies it by the slope. */
ALWAYS_INLINE void pull_back_plain_edge(Frontier *frontier, Tape *tape, PlainTape plain, size_t at,
                                        int i, double g) {
    const TapeEntry *entry = &plain.entries[at];
    uint32_t edge = entry->edge[i], parent = edge >> EDGE_SHIFT;
    if (!(edge & EDGE_EXISTS))
        return;
    if (!(edge & (EDGE_IS_SOURCE | SHARE_ZERO))) {
        plain.sums[parent] += g * entry->slope[i];
        plain.is_reached[parent] = true;
    } else if (UNLIKELY(edge & SHARE_ZERO)) {
        pull_back_edge(frontier, tape, at, i);
    } else if (LIKELY(plain.places[parent])) {
        size_t index = i == 0 && edge & EDGE_IS_ELEMENT ? entry->element.index : 0;
        plain.places[parent][index] += g * entry->slope[i];
    } else {
        pull_back_edge(frontier, tape, at, i);
        plain.places[parent] = place_of_source(tape->sources.items[parent]);
    }
}

static NO_INLINE void pull_back_plain_tape(Frontier *frontier, Tape *tape) {
    PlainTape plain = {.entries = tape->entries.items,
                       .sums = tape->sums,
                       .is_reached = tape->is_reached,
                       .places = scratch(tape->sources.count, sizeof(double *))};
    for (size_t i = 0; i < tape->sources.count; i++)
        plain.places[i] = NULL;
    for (size_t at = tape->entries.count; at-- > 0;) {
        double g = plain.sums[at];
        if (UNLIKELY(g == 0)) {
            pull_back_entry(frontier, tape, at);
            continue;
        }
        pull_back_plain_edge(frontier, tape, plain, at, 0, g);
        pull_back_plain_edge(frontier, tape, plain, at, 1, g);
    }
}

static void pull_back_tape(Frontier *frontier, Tape *tape, SweepKind kind) {
    enum { SHORT_TAPE = 16 };
    if (!tape->traced_sums && tape->entries.count > SHORT_TAPE)
        pull_back_plain_tape(frontier, tape);
    else
        for (size_t at = tape->entries.count; at-- > 0;)
            pull_back_entry(frontier, tape, at);
    runtime()->transforms.operations += COUNT_OF(tape->entries.items->edge) * tape->entries.count;
    (kind == FREE_GRAPH ? tape_drop_edges : tape_drop_sums)(tape);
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
        drain_outlet(frontier, parent);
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

/* Recorded calls, which take a parent's cotangent so far and give it back with their shares added
 */

static bool is_outlet(const GraphNode *node) {
    return node->object.class == &tape_outlet_class;
}

static bool is_same_parent(GraphNode *a, GraphNode *b) {
    if (!is_outlet(a) || !is_outlet(b))
        return a == b;
    return outlet_source(a)->node == outlet_source(b)->node &&
           outlet_source(a)->entry == outlet_source(b)->entry;
}

static Array *total_of(GraphNode *node) {
    if (!is_outlet(node))
        return node->cotangent;
    const Tape *tape = tape_of(outlet_source(node)->node);
    size_t entry = outlet_source(node)->entry;
    if (!tape->sums || !tape->is_reached[entry])
        return NULL;
    return traced_sum(tape, entry) ? traced_sum(tape, entry) : array_number(tape->sums[entry]);
}

static void forget_shares(Tape *tape, size_t entry) {
    if (!tape->sums)
        return;
    tape->sums[entry] = -0.0;
    tape->is_reached[entry] = false;
    if (traced_sum(tape, entry)) {
        release(tape->traced_sums[entry]);
        tape->traced_sums[entry] = NULL;
    }
}

static void set_total(Frontier *frontier, GraphNode *node, Array *total) {
    frontier_reach(frontier, node);
    retain(total);
    release_if_any(node->cotangent);
    node->cotangent = total;
    if (is_outlet(node))
        forget_shares(tape_of(outlet_source(node)->node), outlet_source(node)->entry);
    drain_outlet(frontier, node);
}

static void pull_back_recorded(Frontier *frontier, GraphNode *node, const OpCall *call) {
    GraphNode **parents = node_parents(node);
    PullbackOperands operands;
    for (operands.count = 0; parents[operands.count]; operands.count++) {
        size_t i = operands.count, first = 0;
        while (!is_same_parent(parents[first], parents[i]))
            first++;
        operands.first_like[i] = (uint8_t)first;
        operands.totals[i] = first == i ? total_of(parents[i]) : NULL;
    }
    pullback_run(call, node->results->cotangents, &operands);
    for (size_t i = 0; parents[i]; i++)
        if (operands.totals[i])
            set_total(frontier, parents[i], operands.totals[i]);
}

static void pull_back_by_rule(const Level *level, Frontier *frontier, GraphNode *node,
                              const OpCall *call) {
    Array **shares = scratch(node->count, sizeof(Array *));
    for (size_t i = 0; i < node->count; i++)
        shares[i] = NULL;
    call->op->several->vjp(call, node->results->out, node->results->cotangents, shares);
    for (size_t i = 0; i < node->count; i++) {
        GraphNode *parent = node_parents(node)[i];
        if (parent && shares[i]) {
            frontier_reach(frontier, parent);
            add_share(node, i, temporaries_mark(), trace_outside(level, shares[i]));
            drain_outlet(frontier, parent);
        }
    }
}

static NO_INLINE void pull_back_several(const Level *level, Frontier *frontier, GraphNode *node) {
    NodeResults *results = node->results;
    if (node != results->call_node) {
        pull_back_projection(frontier, node);
        return;
    }
    OpCall call = resume_call(node, results->out[0]);
    if (node->op == &pullback_op)
        pull_back_recorded(frontier, node, &call);
    else
        pull_back_by_rule(level, frontier, node, &call);
    for (size_t i = 0; i < results->count; i++) {
        release_if_any(results->cotangents[i]);
        results->cotangents[i] = NULL;
    }
}

void graph_sweep(Level *level, Array *const *outputs, Array *const *cotangents, size_t count,
                 SweepKind kind) {
    Mark start = temporaries_mark();
    Frontier *frontier = new_frontier();
    ((ReverseLevel *)level)->node_count++; /* which ends any tape */
    for (size_t i = 0; i < count; i++) {
        Traced *output = traced_at(level, outputs[i]);
        if (!output)
            continue;
        GraphNode *node = temporary(parent_node(output));
        frontier_reach(frontier, node);
        cotangent_add(&node->cotangent, tensor_cast(cotangents[i], dtype_real(outputs[i]->dtype)));
        drain_outlet(frontier, node);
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
        if (is_tape(node))
            pull_back_tape(frontier, tape_of(node), kind);
        else if (UNLIKELY(node->op->several))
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
