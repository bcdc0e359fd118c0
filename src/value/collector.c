/* Cycle collection by trial deletion, in three steps:
 *
 *   1. From the count of each container that the candidates reach, subtract the references that
 *      come from among those containers.
 *   2. Mark as live each container whose count is still positive, and all that it reaches.
 *   3. Empty the candidates that are left. Reference counting frees the rest. */
#include "value/collector.h"

#include "base/error.h"
#include "base/runtime.h"

/* A collection is due when the bytes in use have grown by an allowance. The allowance is
 * proportional to the last collection's work, which amortises that work. It is capped at the
 * bytes that were then in use, so garbage at most doubles them. */
enum { LEAST_ALLOWANCE = 8 << 20, BYTES_PER_VISIT = 256 };

/* While counting, a tally is one more than the references not yet subtracted. */
enum { UNSEEN = 0, NO_OUTSIDE_REFERENCE = 1 };

struct Visitor {
    void (*visit)(Visitor *visitor, Container *container);
    ContainerStack *stack;
    size_t visits;
};

static void stack_grow(void *data) {
    ContainerStack *stack = data;
    stack->items =
        memory_reserve(stack->items, &stack->capacity, stack->count + 64, sizeof(Container *));
}

static void stack_push(ContainerStack *stack, Container *container) {
    if (stack->count == stack->capacity)
        stack_grow(stack);
    stack->items[stack->count++] = container;
}

static void stack_free(ContainerStack *stack) {
    memory_free(stack->items, stack->capacity * sizeof(Container *));
    *stack = (ContainerStack){0};
}

static const ContainerClass *class_of(const Container *container) {
    return (const ContainerClass *)container->object.class;
}

void visit_container(Visitor *visitor, void *container) {
    visitor->visits++;
    if (container)
        visitor->visit(visitor, container);
}

void visit_values(Visitor *visitor, const Value *values, size_t count) {
    visitor->visits += count;
    for (size_t i = 0; i < count; i++)
        if (is_container(values[i]))
            visitor->visit(visitor, (Container *)values[i].object);
}

static void discover(ContainerStack *reached, Container *container) {
    if (container->tally == UNSEEN) {
        stack_push(reached, container);
        container->tally = (uint32_t)container->object.references + NO_OUTSIDE_REFERENCE;
    }
}

static void subtract_reference(Visitor *visitor, Container *container) {
    discover(visitor->stack, container);
    container->tally--;
}

/* Lists all that the candidates reach, and returns how much work that was. */
static size_t count_references(ContainerStack *reached) {
    Visitor visitor = {.visit = subtract_reference, .stack = reached};
    for (size_t i = 0; i < runtime()->collector.candidates.count; i++)
        discover(reached, runtime()->collector.candidates.items[i]);
    for (size_t i = 0; i < reached->count; i++)
        class_of(reached->items[i])->traverse(reached->items[i], &visitor);
    return visitor.visits + reached->count;
}

static void mark_live(Visitor *visitor, Container *container) {
    if (container->tally != UNSEEN) {
        container->tally = UNSEEN;
        stack_push(visitor->stack, container);
    }
}

/* Leaves a tally only on garbage. */
static void mark_the_living(const ContainerStack *reached, ContainerStack *pending) {
    Visitor visitor = {.visit = mark_live, .stack = pending};
    for (size_t i = 0; i < reached->count; i++) {
        if (reached->items[i]->tally > NO_OUTSIDE_REFERENCE)
            mark_live(&visitor, reached->items[i]);
        while (pending->count) {
            Container *container = pending->items[--pending->count];
            class_of(container)->traverse(container, &visitor);
        }
    }
}

typedef struct {
    ContainerStack reached, pending;
    size_t work;
} Collection;

static void find_garbage(void *data) {
    Collection *collection = data;
    collection->work = count_references(&collection->reached);
    mark_the_living(&collection->reached, &collection->pending);
}

/* The collector never fails, since frames that are being unwound call it too. */
static bool finds_memory(ProtectedFn *body, void *data) {
    const struct Span *at = context.at;
    bool succeeded = protect(body, ignore_failure, data);
    context.at = at;
    return succeeded;
}

/* A search that runs out of memory finds nothing, since its tallies are only partly made. */
static void find_garbage_safely(Collection *collection) {
    if (!finds_memory(find_garbage, collection))
        for (size_t i = 0; i < collection->reached.count; i++)
            collection->reached.items[i]->tally = UNSEEN;
}

/* Emptying the candidates among the garbage breaks every cycle, and the counts do the rest. */
static void break_cycles(ContainerStack *reached) {
    size_t dead = 0;
    for (size_t i = 0; i < reached->count; i++) {
        Container *container = reached->items[i];
        if (container->tally != UNSEEN && container->candidate)
            reached->items[dead++] = retain(container);
        container->tally = UNSEEN;
    }
    for (size_t i = 0; i < dead; i++) {
        class_of(reached->items[i])->clear(reached->items[i]);
        release(reached->items[i]);
    }
}

void collect_cycles(void) {
    Collection collection = {0};
    find_garbage_safely(&collection);
    break_cycles(&collection.reached);
    stack_free(&collection.reached);
    stack_free(&collection.pending);
    if (runtime()->collector.candidates.count == 0)
        stack_free(&runtime()->collector.candidates);
    runtime()->collector.low_water = memory_use().live;
    runtime()->collector.allowance =
        min_size(collection.work * BYTES_PER_VISIT, runtime()->collector.low_water);
}

void collector_add_candidate(Container *container) {
    size_t live = memory_use().live;
    runtime()->collector.low_water = min_size(runtime()->collector.low_water, live);
    if (live - runtime()->collector.low_water >
        max_size(runtime()->collector.allowance, LEAST_ALLOWANCE))
        collect_cycles();
    /* With no memory to list it, the worst is that a cycle is never reclaimed. */
    if (runtime()->collector.candidates.count == runtime()->collector.candidates.capacity &&
        !finds_memory(stack_grow, &runtime()->collector.candidates))
        return;
    stack_push(&runtime()->collector.candidates, container);
    container->candidate = (uint32_t)runtime()->collector.candidates.count;
}

void collector_remove_candidate(Container *container) {
    Container *last =
        runtime()->collector.candidates.items[--runtime()->collector.candidates.count];
    runtime()->collector.candidates.items[container->candidate - 1] = last;
    last->candidate = container->candidate;
}
