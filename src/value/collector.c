#include "value/collector.h"

#include "base/error.h"
#include "base/memory.h"

/* A collection is due when the bytes in use have grown by an allowance. That is set in
 * proportion to the last collection's work, which is so repaid, but never above the bytes
 * that were then in use, so that garbage at most doubles them. */
enum { LEAST_ALLOWANCE = 8 << 20, BYTES_PER_VISIT = 256 };

typedef struct {
    Container **items;
    size_t count, capacity;
} Pile;

/* Like the cache of memory.h, this belongs to the heap and not to any one program. */
static struct {
    Pile suspects;
    size_t low_water; /* the fewest bytes seen in use since the last collection */
    size_t allowance;
} heap;

/* While counting, a tally is one more than the references not yet explained. */
enum { UNSEEN = 0, ALL_EXPLAINED = 1 };

struct Visitor {
    void (*visit)(Visitor *visitor, Container *container);
    Pile *pile;
    size_t visits;
};

static void pile_grow(void *data) {
    Pile *pile = data;
    pile->items =
        memory_reserve(pile->items, &pile->capacity, pile->count + 64, sizeof(Container *));
}

static void pile_push(Pile *pile, Container *container) {
    if (pile->count == pile->capacity)
        pile_grow(pile);
    pile->items[pile->count++] = container;
}

static void pile_free(Pile *pile) {
    memory_free(pile->items, pile->capacity * sizeof(Container *));
    *pile = (Pile){0};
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

static void discover(Pile *reached, Container *container) {
    if (container->tally == UNSEEN) {
        pile_push(reached, container);
        container->tally = (uint32_t)container->object.references + ALL_EXPLAINED;
    }
}

static void explain_reference(Visitor *visitor, Container *container) {
    discover(visitor->pile, container);
    container->tally--;
}

/* Lists all that the suspects reach, and returns how much work that was. */
static size_t count_references(Pile *reached) {
    Visitor visitor = {explain_reference, reached, 0};
    for (size_t i = 0; i < heap.suspects.count; i++)
        discover(reached, heap.suspects.items[i]);
    for (size_t i = 0; i < reached->count; i++)
        class_of(reached->items[i])->traverse(reached->items[i], &visitor);
    return visitor.visits + reached->count;
}

static void spare(Visitor *visitor, Container *container) {
    if (container->tally != UNSEEN) {
        container->tally = UNSEEN;
        pile_push(visitor->pile, container);
    }
}

/* Leaves a tally only on garbage. */
static void spare_the_living(const Pile *reached, Pile *pending) {
    Visitor visitor = {spare, pending, 0};
    for (size_t i = 0; i < reached->count; i++) {
        if (reached->items[i]->tally > ALL_EXPLAINED)
            spare(&visitor, reached->items[i]);
        while (pending->count) {
            Container *container = pending->items[--pending->count];
            class_of(container)->traverse(container, &visitor);
        }
    }
}

typedef struct {
    Pile reached, pending;
    size_t work;
} Search;

static void find_garbage(void *data) {
    Search *search = data;
    search->work = count_references(&search->reached);
    spare_the_living(&search->reached, &search->pending);
}

/* The collector never fails, since frames that are being unwound call it too. */
static bool finds_memory(ProtectedFn *body, void *data) {
    const struct Span *at = context.at;
    bool succeeded = protect(body, ignore_failure, data);
    context.at = at;
    return succeeded;
}

/* A search that runs out of memory finds nothing, since its tallies are only partly made. */
static void search_safely(Search *search) {
    if (!finds_memory(find_garbage, search))
        for (size_t i = 0; i < search->reached.count; i++)
            search->reached.items[i]->tally = UNSEEN;
}

/* Emptying the suspects among the garbage breaks every cycle, and the counts do the rest. */
static void break_cycles(Pile *reached) {
    size_t guilty = 0;
    for (size_t i = 0; i < reached->count; i++) {
        Container *container = reached->items[i];
        if (container->tally != UNSEEN && container->suspect)
            reached->items[guilty++] = retain(container);
        container->tally = UNSEEN;
    }
    for (size_t i = 0; i < guilty; i++) {
        class_of(reached->items[i])->clear(reached->items[i]);
        release(reached->items[i]);
    }
}

void collect_cycles(void) {
    Search search = {0};
    search_safely(&search);
    break_cycles(&search.reached);
    pile_free(&search.reached);
    pile_free(&search.pending);
    if (heap.suspects.count == 0)
        pile_free(&heap.suspects);
    heap.low_water = memory_use().live;
    heap.allowance = min_size(search.work * BYTES_PER_VISIT, heap.low_water);
}

void collector_suspect(Container *container) {
    size_t live = memory_use().live;
    heap.low_water = min_size(heap.low_water, live);
    if (live - heap.low_water > max_size(heap.allowance, LEAST_ALLOWANCE))
        collect_cycles();
    /* With no memory to list it, the worst is that a cycle is never reclaimed. */
    if (heap.suspects.count == heap.suspects.capacity && !finds_memory(pile_grow, &heap.suspects))
        return;
    pile_push(&heap.suspects, container);
    container->suspect = (uint32_t)heap.suspects.count;
}

void collector_acquit(Container *container) {
    Container *last = heap.suspects.items[--heap.suspects.count];
    heap.suspects.items[container->suspect - 1] = last;
    last->suspect = container->suspect;
}
