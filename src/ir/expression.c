#include "ir/expression.h"

#include <string.h>

#include "base/profile.h"

static void enlist(Pending *pending) {
    FusionState *fusion = &runtime()->fusion;
    pending->older = fusion->newest;
    pending->link = &fusion->newest;
    if (pending->older)
        pending->older->link = &pending->older;
    fusion->newest = pending;
}

/* Takes a node off the list, and releases its operands. */
static void retire(Pending *pending) {
    FusionState *fusion = &runtime()->fusion;
    if (fusion->unreviewed == pending)
        fusion->unreviewed = pending->older;
    *pending->link = pending->older;
    if (pending->older)
        pending->older->link = pending->link;
    pending->link = NULL;
    for (int i = 0; i < pending->step.count; i++)
        release(pending->step.in[i]);
}

static size_t pending_bytes(int rank) {
    return sizeof(Pending) + (size_t)rank * sizeof(Dim);
}

/* A step holds the source of an operand, not an alias, so that the source's count of references
 * tells the planner who else can read it. A broadcast operand is needed in its own shape. */
static Array *held_operand(Array *x, size_t count) {
    return retain(x->count == count ? array_source(x) : x);
}

Pending *pending_new(const ArrayClass *class, Step step, Form form) {
    size_t count = shape_count(form.shape);
    memory_check_size(count * dtype_size(form.dtype));
    Pending *pending = object_new(&class->base, pending_bytes(form.shape.rank));
    *pending = (Pending){.array = {.object = pending->array.object,
                                   .shape = {.dim = pending->dim, .rank = form.shape.rank},
                                   .count = count,
                                   .dtype = form.dtype}};
    memcpy(pending->dim, form.shape.dim, (size_t)form.shape.rank * sizeof(Dim));
    for (int i = 0; i < step.count; i++)
        step.in[i] = held_operand(step.in[i], count);
    pending->step = step;
    pending->site = profile_site();
    enlist(pending);
    return temporary(pending);
}

void pending_destroy(Object *object) {
    Pending *pending = (Pending *)object;
    if (pending->link)
        retire(pending);
    release_if_any(pending->array.buffer);
    memory_free(pending, pending_bytes(pending->array.shape.rank));
}

void pending_settle(Pending *pending, Array *computed) {
    assert(computed->buffer && computed->buffer->bytes == array_bytes(&pending->array));
    pending->array.buffer = retain(computed->buffer);
    pending->array.stored = computed->stored;
    retire(pending);
}
