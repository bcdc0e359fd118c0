#include "base/object.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/error.h"

/* What dies while another object is being destroyed waits in a list, which the
 * outermost call drains. */
void object_destroy(Object *object) {
    if (context.destroying) {
        object->next_dead = context.dead;
        context.dead = object;
        return;
    }
    context.destroying = true;
    object->class->destroy(object);
    while ((object = context.dead)) {
        context.dead = object->next_dead;
        object->class->destroy(object);
    }
    context.destroying = false;
}

void temporaries_grow(void) {
    context.temporaries = memory_reserve(context.temporaries, &context.temporary_capacity,
                                         context.temporary_count + 256, sizeof(Object *));
}

void temporaries_release(Mark mark) {
    while (context.temporary_count > mark)
        release(context.temporaries[--context.temporary_count]);
}

void temporaries_free(void) {
    temporaries_cut(0);
    memory_free(context.temporaries, context.temporary_capacity * sizeof(Object *));
    context.temporaries = NULL;
    context.temporary_capacity = 0;
}

typedef struct {
    Object object;
    size_t size;
} Scratch;

static void destroy_scratch(Object *object) {
    memory_free(object, ((Scratch *)object)->size);
}

static const Class scratch_class = {.destroy = destroy_scratch};

void *scratch(size_t count, size_t item_size) {
    size_t bytes = memory_bytes(count, item_size);
    /* A large block starts on a cache line, and so should what it holds. */
    size_t header = bytes > SMALL_BLOCK ? CACHE_LINE : sizeof(Scratch);
    Scratch *block = object_new(&scratch_class, header + bytes);
    block->size = header + bytes;
    return (char *)temporary(block) + header;
}

char *scratch_text(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (length < 0)
        fail("a message is too long to be written");

    char *text = scratch((size_t)length + 1, 1);
    va_start(arguments, format);
    vsnprintf(text, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return text;
}
