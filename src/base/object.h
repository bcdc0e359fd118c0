/* object.h: reference-counted objects, and the stack of temporaries that owns new ones.
 *
 * Arguments are borrowed. A function that makes an object returns it as a
 * temporary: the stack holds its one reference until somebody further out cuts
 * the stack back. Only code that stores a pointer calls retain().
 *
 *     Mark mark = temporaries_mark();
 *     Array *y = tensor_unary(MAP_EXP, tensor_unary(MAP_NEG, x));
 *     return temporaries_keep(mark, y);      -x is freed here, and y lives on
 *
 * Destruction never recurses, however long a chain of objects dies at once. */
#ifndef TWILL_BASE_OBJECT_H
#define TWILL_BASE_OBJECT_H

#include "base/context.h"
#include "base/memory.h"

typedef struct Object Object;

typedef struct {
    /* Releases what the object holds and frees its memory. It must not fail. */
    void (*destroy)(Object *object);
} Class;

/* The first member of every counted struct. */
struct Object {
    const Class *class;
    union {
        size_t references;
        Object *next_dead;
    };
};

/* size bytes with one reference, which the caller owns. Only the header is set. */
static inline void *object_new(const Class *class, size_t size) {
    Object *object = memory_alloc(size);
    object->class = class;
    object->references = 1;
    return object;
}

void object_destroy(Object *object);

static inline void *retain(void *object) {
    ((Object *)object)->references++;
    return object;
}

static inline void release(void *object) {
    if (--((Object *)object)->references == 0)
        object_destroy(object);
}

static inline void *retain_if_any(void *object) {
    return object ? retain(object) : NULL;
}

static inline void release_if_any(void *object) {
    if (object)
        release(object);
}

static inline bool is_unshared(const void *object) {
    return ((const Object *)object)->references == 1;
}

typedef size_t Mark;

void temporaries_grow(void);
void temporaries_release(Mark mark);

/* Releases them all, and the stack itself. */
void temporaries_free(void);

/* Hands one of the caller's references to the stack. */
static inline void *temporary(void *object) {
    if (UNLIKELY(context.temporary_count == context.temporary_capacity))
        temporaries_grow();
    context.temporaries[context.temporary_count++] = object;
    return object;
}

static inline Mark temporaries_mark(void) {
    return context.temporary_count;
}

/* Releases the temporaries made since the mark, newest first. */
static inline void temporaries_cut(Mark mark) {
    if (context.temporary_count > mark)
        temporaries_release(mark);
}

/* Cuts back to the mark, and leaves survivor as the one new temporary. */
static inline void *temporaries_keep(Mark mark, void *survivor) {
    if (context.temporary_count == mark + 1 && context.temporaries[mark] == survivor)
        return survivor;
    retain(survivor);
    temporaries_cut(mark);
    return temporary(survivor);
}

/* Room for count items, not zeroed, that is freed as a temporary is. */
void *scratch(size_t count, size_t item_size) __attribute__((returns_nonnull));

/* sprintf into scratch memory. */
char *scratch_text(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((returns_nonnull));

#endif
