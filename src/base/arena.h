/* arena.h: memory for many small things that all die together, such as a syntax tree. */
#ifndef TWILL_BASE_ARENA_H
#define TWILL_BASE_ARENA_H

#include "base/object.h"

/* All zeros is an empty arena. */
typedef struct {
    struct Chunk *chunks;
    char *next;
    size_t left;
} Arena;

/* For arena_alloc(), when the present chunk is too full. */
void *arena_alloc_slowly(Arena *arena, size_t size) __attribute__((returns_nonnull));

/* Zeroed, and aligned for a pointer or a double. */
static inline void *arena_alloc(Arena *arena, size_t size) {
    size = round_up(max_size(size, 1), sizeof(double));
    if (UNLIKELY(size > arena->left))
        return arena_alloc_slowly(arena, size);
    arena->next += size;
    arena->left -= size;
    return arena->next - size;
}

void arena_free(Arena *arena);

/* An empty arena that is freed as a temporary is. */
Arena *scratch_arena(void);

#endif
