/* arena.h: memory for many small things that all die together, such as a syntax tree. */
#ifndef TWILL_ARENA_H
#define TWILL_ARENA_H

#include "base/text.h"

/* All zeros is an empty arena. */
typedef struct {
    struct Chunk *chunks;
    char *next;
    size_t left;
} Arena;

/* Zeroed, and aligned for a pointer or a double. */
void *arena_alloc(Arena *arena, size_t size) __attribute__((returns_nonnull));

/* A copy with a final NUL, which the length does not count. */
Chars arena_copy(Arena *arena, Chars chars);

void arena_free(Arena *arena);

/* An empty arena that is freed as a temporary is. */
Arena *scratch_arena(void);

#endif
