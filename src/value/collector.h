/* collector.h: reclaims the cycles that reference counts cannot, by trial deletion.
 *
 * A new object can only hold older ones, so every cycle runs through a container
 * that was given another container after it was made. Only those are listed, as
 * candidates. A collection counts the references that come from inside what the
 * candidates reach. An object with no others, and out of reach of any that has
 * some, is garbage. So the collector needs no roots and may run at any store. */
#ifndef TWILL_VALUE_COLLECTOR_H
#define TWILL_VALUE_COLLECTOR_H

#include "value/value.h"

/* The first member of every object that can hold values. */
typedef struct Container {
    Object object;
    uint32_t candidate; /* its place in the list of candidates, from 1; or 0 */
    uint32_t tally;     /* a collection's working count, and otherwise 0 */
} Container;

typedef struct Visitor Visitor;

typedef struct {
    Class class;
    /* Shows the visitor each counted reference that may lead to a container. */
    void (*traverse)(Container *container, Visitor *visitor);
    /* Releases those references. Only containers that can become candidates need it. */
    void (*clear)(Container *container);
} ContainerClass;

static inline bool is_container(Value value) {
    return value.kind >= KIND_LIST;
}

/* As object_new(): the caller owns the one reference. */
static inline void *container_new(const ContainerClass *class, size_t size) {
    Container *container = object_new(&class->class, size);
    container->candidate = container->tally = 0;
    return container;
}

void collector_add_candidate(Container *container);
void collector_remove_candidate(Container *container);

/* Call before storing a value in a container that others may already hold. It may collect. */
static inline void container_will_hold(Container *container, Value value) {
    if (is_container(value) && !container->candidate)
        collector_add_candidate(container);
}

/* Call on destroying a container that can become a candidate. */
static inline void container_forget(Container *container) {
    if (container->candidate)
        collector_remove_candidate(container);
}

/* For traverse(). A NULL container is ignored. */
void visit_container(Visitor *visitor, void *container);
void visit_values(Visitor *visitor, const Value *values, size_t count);

/* Collects now. It otherwise happens by itself, as the bytes in use grow. */
void collect_cycles(void);

#endif
