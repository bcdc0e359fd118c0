#include "transforms/trace.h"

#include "base/memory.h"
#include "ops/elementwise.h"

static void detach(Traced *traced) {
    *traced->link = traced->next;
    if (traced->next)
        traced->next->link = traced->link;
    traced->level = NULL;
    release_if_any(traced->derivative);
    traced->derivative = NULL;
}

static void destroy_level(Object *object) {
    Level *level = (Level *)object;
    while (level->traced)
        detach(level->traced);
    for (size_t i = 0; i < COUNT_OF(level->constants); i++)
        release_if_any(level->constants[i]);
    for (size_t i = 0; i < COUNT_OF(level->hollows); i++)
        release_if_any(level->hollows[i]);
    memory_free(level, sizeof *level);
}

static const Class level_class = {destroy_level};

/* A level lies on the stack of temporaries above every level that it is inside of, so its
 * height there orders it. */
Level *level_begin(TraceMode mode) {
    Level *level = object_new(&level_class, sizeof *level);
    *level = (Level){.object = level->object, .mode = mode, .depth = temporaries_mark()};
    return temporary(level);
}

static void destroy_traced(Object *object) {
    Traced *traced = (Traced *)object;
    if (traced->level)
        detach(traced);
    release(traced->array.owner);
    memory_free(traced, sizeof *traced);
}

static const Class traced_class = {destroy_traced};

void trace_refresh(Traced *traced) {
    const Array *primal = traced->array.owner;
    traced->array.shape = primal->shape;
    traced->array.stored = primal->stored;
    traced->array.hollow = primal->hollow;
}

static Traced *new_traced(Level *level, Array *primal, void *derivative) {
    Traced *traced = object_new(&traced_class, sizeof *traced);
    traced->array.owner = retain(primal);
    traced->array.count = primal->count;
    traced->array.dtype = primal->dtype;
    traced->array.traced = true;
    traced->array.borrowed = traced->array.swapped = false;
    trace_refresh(traced);

    traced->level = level;
    traced->derivative = retain_if_any(derivative);
    traced->next = level->traced;
    traced->link = &level->traced;
    if (traced->next)
        traced->next->link = &traced->next;
    level->traced = traced;
    return traced;
}

Array *trace_dual(Level *level, Array *primal, Array *tangent) {
    assert(level->mode == FORWARD && shape_equal(primal->shape, tangent->shape));
    return temporary(new_traced(level, primal, tensor_cast(tangent, dtype_real(primal->dtype))));
}

Array *trace_result(Level *level, Array *primal, struct GraphNode *node) {
    assert(level->mode == REVERSE);
    return temporary(new_traced(level, primal, node));
}

Array *zero_derivative(const Array *x) {
    return array_filled(dtype_real(x->dtype), x->shape, 0);
}

Array *trace_tangent(const Level *level, Array *x) {
    Traced *traced = traced_at(level, x);
    return traced ? traced->tangent : zero_derivative(x);
}

Traced *trace_unshare(Level *level, Array **slot) {
    Traced *old = traced_at(level, *slot);
    if (old == (Traced *)*slot && is_unshared(old))
        return old;
    Traced *own = new_traced(level, trace_primal(level, *slot), old ? old->derivative : NULL);
    release(*slot);
    *slot = &own->array;
    return own;
}

bool array_is_differentiated(const Array *x) {
    for (; x->traced; x = x->owner)
        if (((const Traced *)x)->level)
            return true;
    return false;
}
