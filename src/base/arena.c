#include "base/arena.h"

#include <string.h>

#include "base/memory.h"

enum { CHUNK_SIZE = 16 << 10 };

typedef struct Chunk {
    struct Chunk *next;
    size_t size;
} Chunk;

static void *add_chunk(Arena *arena, size_t room) {
    Chunk *chunk = memory_alloc(sizeof(Chunk) + room);
    *chunk = (Chunk){.next = arena->chunks, .size = sizeof(Chunk) + room};
    arena->chunks = chunk;
    return memset(chunk + 1, 0, room);
}

void *arena_alloc_slowly(Arena *arena, size_t size) {
    if (size > CHUNK_SIZE / 4)
        return add_chunk(arena, size);
    char *room = add_chunk(arena, CHUNK_SIZE - sizeof(Chunk));
    arena->next = room + size;
    arena->left = CHUNK_SIZE - sizeof(Chunk) - size;
    return room;
}

void arena_free(Arena *arena) {
    while (arena->chunks) {
        Chunk *chunk = arena->chunks;
        arena->chunks = chunk->next;
        memory_free(chunk, chunk->size);
    }
    *arena = (Arena){0};
}

typedef struct {
    Object object;
    Arena arena;
} ScratchArena;

static void destroy_scratch_arena(Object *object) {
    arena_free(&((ScratchArena *)object)->arena);
    memory_free(object, sizeof(ScratchArena));
}

Arena *scratch_arena(void) {
    static const Class class = {.destroy = destroy_scratch_arena};
    ScratchArena *holder = temporary(object_new(&class, sizeof *holder));
    holder->arena = (Arena){0};
    return &holder->arena;
}
