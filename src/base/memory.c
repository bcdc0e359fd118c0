#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"

/* Small blocks are carved from slabs in multiples of a word. Larger ones are
 * rounded up to one of STEPS sizes between a power of two and the next. */
enum {
    WORD = 8,
    SLAB = 64 << 10,
    STEP_BITS = 3,
    STEPS = 1 << STEP_BITS,
    HUGE_PAGE = 2 << 20,
    CACHE_FLOOR = 32 << 20,
    CACHE_CEILING = 1 << 30,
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
    FreeBlock *large[64 * STEPS + 1];
    char *slab;
    size_t slab_left;
    size_t cached;    /* bytes in the large lists */
    size_t peak;      /* the most bytes that were live at once */
    size_t installed; /* in the machine; 0 until it is needed */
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

static void empty_large_lists(void) {
    for (size_t i = 0; i < COUNT_OF(cache.large); i++)
        while (cache.large[i])
            free(pop_block(&cache.large[i]));
    cache.cached = 0;
}

static _Noreturn void out_of_memory(size_t size) {
    fail("out of memory: cannot allocate %zu bytes with %zu in use", size, cache.use.live);
}

static size_t installed_bytes(void) {
    if (!cache.installed)
        cache.installed = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    return cache.installed;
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
    bool huge = size >= 2 * HUGE_PAGE;
    void *block;
    if (size >= SLAB)
        require_room(size);
    if (posix_memalign(&block, huge ? HUGE_PAGE : CACHE_LINE, size) != 0)
        out_of_memory(size);
#ifdef MADV_HUGEPAGE
    if (huge)
        madvise(block, size, MADV_HUGEPAGE);
#endif
    return block;
}

static size_t small_words(size_t size) {
    return size ? ceil_div(size, WORD) : 1;
}

static NO_INLINE void *carve_small(size_t size) {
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

static SizeClass large_class(size_t size) {
    int shift = 63 - __builtin_clzll(size - 1) - STEP_BITS;
    size_t steps = ((size - 1) >> shift) + 1;
    return (SizeClass){&cache.large[(size_t)shift * STEPS + steps - STEPS], steps << shift};
}

static NO_INLINE void *alloc_large(size_t size) {
    if (size > SIZE_MAX / 2)
        out_of_memory(size);
    SizeClass class = large_class(size);
    cache.peak = max_size(cache.peak, min_size(cache.use.live + size, CACHE_CEILING));
    if (!*class.list)
        return system_alloc(class.size);
    cache.cached -= class.size;
    return pop_block(class.list);
}

/* The cache may hold about as much as the program has ever used at once. When
 * it is full, it is full of sizes that nobody is asking for. */
static NO_INLINE void free_large(void *block, size_t size) {
    SizeClass class = large_class(size);
    size_t limit = CACHE_FLOOR + cache.peak + cache.peak / STEPS;
    if (class.size > limit) {
        free(block);
        return;
    }
    if (cache.cached + class.size > limit)
        empty_large_lists();
    cache.cached += class.size;
    push_block(class.list, block);
}

static void *counted(void *block, size_t size) {
    cache.use.allocations++;
    cache.use.allocated += size;
    cache.use.live += size;
    return block;
}

static NO_INLINE void *alloc_slowly(size_t size) {
    if (!RECYCLE)
        return counted(system_alloc(size), size);
    return counted(size > SMALL_BLOCK ? alloc_large(size) : carve_small(small_words(size) * WORD),
                   size);
}

void *memory_alloc(size_t size) {
    if (UNLIKELY(size > SMALL_BLOCK || !cache.small[small_words(size)]))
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
        free_large(block, size);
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
