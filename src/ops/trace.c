#include "ops/trace.h"

#include <string.h>

#include "base/error.h"

/* A wrapper with a shape of its own. */
typedef struct {
    Traced traced;
    Dim dim[];
} ShapedWrapper;

static const ArrayClass shaped_class;

static bool has_own_shape(const Traced *traced) {
    return traced->array.object.class == &shaped_class.base;
}

/* Wrappers that outlive their level */

static _Noreturn void fail_escaped(void) {
    fail("this tensor has no value outside the transformed function that made it");
}

static void escaped_apply(UNUSED Level *level, UNUSED OpCall *call, UNUSED Traced *const *wrappers,
                          UNUSED Array **results) {
    fail_escaped();
}

static void escaped_write(UNUSED Level *level, UNUSED Array **slot, UNUSED OpCall *call,
                          UNUSED Traced *const *wrappers) {
    fail_escaped();
}

static const void *escaped_read(UNUSED Traced *traced) {
    fail_escaped();
}

static const Transform escaped_transform = {
    .apply = escaped_apply, .write = escaped_write, .read = escaped_read};

/* Takes over the wrappers that cannot read as their primals. It lists none, so it never changes. */
static const Level escaped_level = {.transform = &escaped_transform, .depth = SIZE_MAX};

/* Levels */

ALWAYS_INLINE void unlink_wrapper(Traced *traced) {
    *traced->link = traced->next;
    if (traced->next)
        traced->next->link = traced->link;
    release_if_any(traced->state);
}

static void end_wrapper(Traced *traced) {
    unlink_wrapper(traced);
    traced->link = NULL;
    traced->state = NULL;
    traced->level = has_own_shape(traced) ? (Level *)&escaped_level : NULL;
    traced->array.tracing = traced->level ? TRACING_BATCH : NOT_TRACING;
}

static void destroy_level(Object *object) {
    Level *level = (Level *)object;
    while (level->traced) {
        assert(level->traced->link == &level->traced);
        end_wrapper(level->traced);
    }
    if (level->transform->end)
        level->transform->end(level);
    memory_free(level, level->transform->level_bytes);
}

static const Class level_class = {.destroy = destroy_level};

/* A level lies on the stack of temporaries above every level that encloses it, so its height on
 * that stack serves as its depth. Depth 0 is kept for the recorder. */
Level *level_begin(const Transform *transform) {
    assert(transform->tracing != NOT_TRACING);
    Level *level = memset(memory_alloc(transform->level_bytes), 0, transform->level_bytes);
    *level = (Level){.object = {.class = &level_class, .references = 1},
                     .transform = transform,
                     .depth = temporaries_mark() + 1};
    return temporary(level);
}

bool is_derivative_running(void) {
    for (Mark i = temporaries_mark(); i-- > 0;) {
        const Object *object = context.temporaries[i];
        if (object->class == &level_class &&
            ((const Level *)object)->transform->tracing == TRACING_DERIVATIVE)
            return true;
    }
    return false;
}

/* Wrappers */

ALWAYS_INLINE void free_wrapper(Traced *traced, size_t bytes) {
    if (traced->link)
        unlink_wrapper(traced);
    release(traced->array.owner);
    memory_free(traced, bytes);
}

static void destroy_wrapper(Object *object) {
    free_wrapper((Traced *)object, sizeof(Traced));
}

static size_t shaped_bytes(int rank) {
    return sizeof(ShapedWrapper) + (size_t)rank * sizeof(Dim);
}

static void destroy_shaped(Object *object) {
    free_wrapper((Traced *)object, shaped_bytes(((Array *)object)->shape.rank));
}

/* `stored` stays NULL at and above a wrapper whose transform must see every read. */
static const void *wrapper_elements(Array *x) {
    Traced *traced = (Traced *)x;
    if (traced->level && traced->level->transform->read)
        return traced->level->transform->read(traced);
    const void *elements = array_read(x->owner);
    x->stored = x->owner->stored;
    return elements;
}

static const ArrayClass wrapper_class = {.base.destroy = destroy_wrapper,
                                         .elements = wrapper_elements};
static const ArrayClass shaped_class = {.base.destroy = destroy_shaped,
                                        .elements = wrapper_elements};

/* Copies what a wrapper caches of its primal, but for the shape. */
ALWAYS_INLINE void follow_primal(Traced *traced) {
    const Array *primal = traced->array.owner;
    traced->array.stored = traced->level->transform->read ? NULL : primal->stored;
    traced->array.hollow = primal->hollow;
}

/* Fills in all but the shape and the count. */
ALWAYS_INLINE void init_wrapper(Traced *traced, Level *level, Array *primal, void *state) {
    Array *x = &traced->array;
    x->owner = retain(primal);
    x->buffer = NULL;
    x->dtype = primal->dtype;
    x->traced = true;
    x->tracing = level->transform->tracing;
    x->swapped = false;
    traced->level = level;
    traced->number = 0;
    traced->state = retain_if_any(state);
    follow_primal(traced);

    traced->next = level->traced;
    traced->link = &level->traced;
    if (traced->next)
        traced->next->link = &traced->next;
    level->traced = traced;
}

ALWAYS_INLINE Traced *new_wrapper(Level *level, Array *primal, void *state) {
    Traced *traced = object_new(&wrapper_class.base, sizeof *traced);
    traced->array.shape = primal->shape;
    traced->array.count = primal->count;
    init_wrapper(traced, level, primal, state);
    return traced;
}

static Traced *new_shaped(Level *level, Array *primal, Shape shape, void *state) {
    assert(level->transform->read);
    size_t count = shape_count(shape);
    ShapedWrapper *shaped = object_new(&shaped_class.base, shaped_bytes(shape.rank));
    for (int i = 0; i < shape.rank; i++)
        shaped->dim[i] = shape.dim[i];
    shaped->traced.array.shape = (Shape){.dim = shaped->dim, .rank = shape.rank};
    shaped->traced.array.count = count;
    init_wrapper(&shaped->traced, level, primal, state);
    return &shaped->traced;
}

Array *trace_wrap(Level *level, Array *primal, void *state) {
    return temporary(new_wrapper(level, primal, state));
}

Array *trace_wrap_as(Level *level, Array *primal, Shape shape, void *state) {
    return temporary(new_shaped(level, primal, shape, state));
}

Array *trace_outside(const Level *level, Array *x) {
    for (x = trace_live(x); x->traced && ((Traced *)x)->level->depth >= level->depth;) {
        if (has_own_shape((Traced *)x))
            fail_escaped();
        x = trace_live(x->owner);
    }
    return x;
}

Traced *trace_unshare(Level *level, Array **slot) {
    Traced *old = traced_at(level, *slot), *own;
    if (old == (Traced *)*slot && is_unshared(old))
        return old;
    if (old && has_own_shape(old))
        own = new_shaped(level, old->array.owner, old->array.shape, old->state);
    else
        own = new_wrapper(level, trace_primal(level, *slot), old ? old->state : NULL);
    own->number = old ? old->number : 0;
    release(*slot);
    *slot = &own->array;
    return own;
}

/* The write may replace the primal, whose sizes the wrapper borrows. */
void trace_write_primal(Traced *traced, const OpCall *call) {
    op_write(&traced->array.owner, call);
    if (!has_own_shape(traced))
        traced->array.shape = traced->array.owner->shape;
    follow_primal(traced);
}
