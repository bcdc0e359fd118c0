#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/pages.h"

/* Small blocks are carved from slabs in multiples of a word. Medium ones are rounded up to one of
 * STEPS sizes between a power of two and the next. Large ones are whole pages. */
enum {
    WORD = 8,
    SLAB = 64 << 10,
    STEP_BITS = 3,
    STEPS = 1 << STEP_BITS,
    LARGE_BITS = 17,
    LARGE_BLOCK = 1 << LARGE_BITS,
    MOST_CACHED = 64 << 20, /* bytes of medium blocks, beyond as many as are in use */
};

/* A recycled block would hide a use after free from the sanitizer. */
#ifdef TWILL_SANITIZE
enum { RECYCLE = false };
#else
enum { RECYCLE = true };
#endif

typedef struct FreeBlock {
    struct FreeBlock *next;
} FreeBlock;

static struct {
    FreeBlock *small[SMALL_BLOCK / WORD + 1];
    FreeBlock *medium[LARGE_BITS * STEPS + 1];
    char *slab;
    size_t slab_left;
    size_t cached;    /* bytes in the medium lists */
    size_t pretended; /* bytes in the machine, or 0 for the true number */
    size_t refused;   /* the number of the allocation that is to fail, from 1; or 0 */
    MemoryUse use;
} cache;

static void *pop_block(FreeBlock **list) {
    FreeBlock *block = *list;
    *list = block->next;
    return block;
}

static void push_block(FreeBlock **list, void *block) {
    ((FreeBlock *)block)->next = *list;
    *list = block;
}

static void empty_medium_lists(void) {
    for (size_t i = 0; i < COUNT_OF(cache.medium); i++)
        while (cache.medium[i])
            free(pop_block(&cache.medium[i]));
    cache.cached = 0;
}

static _Noreturn void out_of_memory(size_t size) {
    fail("out of memory: cannot allocate %zu bytes with %zu in use", size, cache.use.live);
}

static size_t installed_bytes(void) {
    return cache.pretended ? cache.pretended : pages_installed();
}

void memory_check_size(size_t size) {
    if (size > installed_bytes())
        out_of_memory(size);
}

/* The system promises memory that it does not have, and kills the process that
 * touches it, so the limit is enforced here. */
static void require_room(size_t size) {
    memory_check_size(size);
    if (cache.use.live > installed_bytes() - size)
        out_of_memory(size);
}

static void *system_alloc(size_t size) {
    void *block;
    require_room(size);
    if (posix_memalign(&block, CACHE_LINE, size) != 0)
        out_of_memory(size);
    return block;
}

static size_t small_words(size_t size) {
    return ceil_div(size, WORD);
}

/* Even an empty block has room for the link of its list. */
static NO_INLINE void *carve_small(size_t words) {
    size_t size = max_size(words, 1) * WORD;
    if (cache.slab_left < size) {
        cache.slab = system_alloc(SLAB);
        cache.slab_left = SLAB;
    }
    cache.slab += size;
    cache.slab_left -= size;
    return cache.slab - size;
}

typedef struct {
    FreeBlock **list;
    size_t size;
} SizeClass;

static SizeClass medium_class(size_t size) {
    int shift = 63 - __builtin_clzll(size - 1) - STEP_BITS;
    size_t steps = ((size - 1) >> shift) + 1;
    return (SizeClass){&cache.medium[(size_t)shift * STEPS + steps - STEPS], steps << shift};
}

static void *alloc_large(size_t size) {
    require_room(size);
    void *block = pages_alloc(size);
    if (!block)
        out_of_memory(size);
    return block;
}

static NO_INLINE void *alloc_beyond_small(size_t size) {
    if (size >= LARGE_BLOCK)
        return alloc_large(size);
    SizeClass class = medium_class(size);
    if (!*class.list)
        return system_alloc(class.size);
    cache.cached -= class.size;
    return pop_block(class.list);
}

/* When the lists are full, they are mostly full of sizes that nobody is asking for. */
static NO_INLINE void free_beyond_small(void *block, size_t size) {
    if (size >= LARGE_BLOCK) {
        pages_free(block, size);
        return;
    }
    SizeClass class = medium_class(size);
    if (cache.cached > MOST_CACHED + cache.use.live)
        empty_medium_lists();
    cache.cached += class.size;
    push_block(class.list, block);
}

static void *counted(void *block, size_t size) {
    cache.use.allocations++;
    cache.use.allocated += size;
    cache.use.live += size;
    return block;
}

static bool is_refused(void) {
    return cache.use.allocations + 1 == cache.refused;
}

static NO_INLINE void *alloc_slowly(size_t size) {
    if (is_refused()) {
        cache.use.allocations++;
        out_of_memory(size);
    }
    if (!RECYCLE)
        return counted(system_alloc(size), size);
    return counted(size > SMALL_BLOCK ? alloc_beyond_small(size) : carve_small(small_words(size)),
                   size);
}

void *memory_alloc(size_t size) {
    if (UNLIKELY(size > SMALL_BLOCK || !cache.small[small_words(size)] || is_refused()))
        return alloc_slowly(size);
    return counted(pop_block(&cache.small[small_words(size)]), size);
}

void memory_free(void *block, size_t size) {
    if (!block)
        return;
    cache.use.live -= size;
    if (!RECYCLE)
        free(block);
    else if (size > SMALL_BLOCK)
        free_beyond_small(block, size);
    else
        push_block(&cache.small[small_words(size)], block);
}

void *memory_reserve(void *items, size_t *capacity, size_t needed, size_t item_size) {
    if (needed <= *capacity)
        return items;
    size_t larger = max_size(needed, 2 * *capacity), size = *capacity * item_size;
    void *moved = memory_alloc(memory_bytes(larger, item_size));
    if (items)
        memcpy(moved, items, size);
    memory_free(items, size);
    *capacity = larger;
    return moved;
}

size_t memory_bytes(size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        fail("out of memory: cannot allocate %zu items of %zu bytes", count, size);
    return bytes;
}

MemoryUse memory_use(void) {
    return cache.use;
}

void memory_pretend_installed(size_t bytes) {
    cache.pretended = bytes;
}

void memory_refuse_after(size_t allocations) {
    cache.refused = cache.use.allocations + allocations + 1;
}
