#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "base/error.h"
#include "base/pages.h"
#include "base/runtime.h"

enum {
    SLAB = 64 << 10, /* small blocks are carved from these */
    STEPS = 1 << HEAP_STEP_BITS,
    LARGE_BLOCK = 1 << HEAP_LARGE_BITS,
    MALLOC_OVERHEAD = CACHE_LINE, /* a header, and the padding that aligns a block */
    MOST_CACHED = 64 << 20,       /* bytes of medium blocks, beyond as many as are in use */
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

static Heap *own_heap(void) {
    return &runtime()->heap;
}

static void *pop_block(FreeBlock **list) {
    FreeBlock *block = *list;
    *list = block->next;
    return block;
}

static void push_block(FreeBlock **list, void *block) {
    ((FreeBlock *)block)->next = *list;
    *list = block;
}

static void system_free(void *block, size_t size) {
    free(block);
    pages_uncount(size + MALLOC_OVERHEAD);
}

static void empty_medium_lists(Heap *heap) {
    size_t blocks = 0;
    for (size_t i = 0; i < COUNT_OF(heap->medium); i++)
        for (; heap->medium[i]; blocks++)
            free(pop_block(&heap->medium[i]));
    pages_uncount(heap->cached + blocks * MALLOC_OVERHEAD);
    heap->cached = 0;
}

/* The first cache line of a lasting block. */
typedef struct {
    FreeBlock link;
    size_t size;
} LastingHeader;

void heap_free(Heap *heap) {
    empty_medium_lists(heap);
    while (heap->lasting) {
        LastingHeader *header = pop_block(&heap->lasting);
        system_free(header, header->size);
    }
}

static _Noreturn void out_of_memory(size_t size) {
    fail("out of memory: cannot allocate %zu bytes with %zu in use", size, own_heap()->use.live);
}

static size_t installed_bytes(void) {
    return own_heap()->pretended ? own_heap()->pretended : pages_installed();
}

void memory_check_size(size_t size) {
    if (size > installed_bytes())
        out_of_memory(size);
}

/* The system promises memory that it does not have, and kills the process that
 * touches it, so the limit is enforced here. */
static void require_room(size_t size) {
    memory_check_size(size);
    if (own_heap()->use.live > installed_bytes() - size)
        out_of_memory(size);
}

/* Makes room for a second try at an allocation. */
static void shed_cache(void) {
    empty_medium_lists(own_heap());
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

static void *try_system_alloc(size_t size) {
    void *block;
    if (!pages_count(size + MALLOC_OVERHEAD))
        return NULL;
    if (posix_memalign(&block, CACHE_LINE, size) == 0)
        return block;
    pages_uncount(size + MALLOC_OVERHEAD);
    return NULL;
}

static void *alloc_from(void *(*source)(size_t size), size_t size) {
    require_room(size);
    void *block = source(size);
    if (!block) {
        shed_cache();
        block = source(size);
    }
    if (!block)
        out_of_memory(size);
    return block;
}

static void *system_alloc(size_t size) {
    return alloc_from(try_system_alloc, size);
}

static void *alloc_lasting(size_t size) {
    LastingHeader *header = system_alloc(CACHE_LINE + size);
    header->size = CACHE_LINE + size;
    push_block(&own_heap()->lasting, header);
    return (char *)header + CACHE_LINE;
}

void *memory_alloc_lasting(size_t size) {
    return memset(alloc_lasting(size), 0, size);
}

static size_t small_words(size_t size) {
    return ceil_div(size, HEAP_WORD);
}

/* Even an empty block has room for the link of its list. */
static NO_INLINE void *carve_small(size_t words) {
    size_t size = max_size(words, 1) * HEAP_WORD;
    if (own_heap()->slab_left < size) {
        own_heap()->slab = alloc_lasting(SLAB);
        own_heap()->slab_left = SLAB;
    }
    own_heap()->slab += size;
    own_heap()->slab_left -= size;
    return own_heap()->slab - size;
}

typedef struct {
    FreeBlock **list;
    size_t size;
} SizeClass;

static SizeClass medium_class(size_t size) {
    int shift = 63 - __builtin_clzll(size - 1) - HEAP_STEP_BITS;
    size_t steps = ((size - 1) >> shift) + 1;
    return (SizeClass){.list = &own_heap()->medium[(size_t)shift * STEPS + steps - STEPS],
                       .size = steps << shift};
}

static NO_INLINE void *alloc_beyond_small(size_t size) {
    if (size >= LARGE_BLOCK)
        return alloc_from(pages_alloc, size);
    SizeClass class = medium_class(size);
    if (!*class.list)
        return system_alloc(class.size);
    own_heap()->cached -= class.size;
    return pop_block(class.list);
}

/* When the lists are full, they are mostly full of sizes that nobody is asking for. */
static NO_INLINE void free_beyond_small(void *block, size_t size) {
    if (size >= LARGE_BLOCK) {
        pages_free(block, size);
        return;
    }
    SizeClass class = medium_class(size);
    if (own_heap()->cached > MOST_CACHED + own_heap()->use.live)
        empty_medium_lists(own_heap());
    own_heap()->cached += class.size;
    push_block(class.list, block);
}

static void *counted(Heap *heap, void *block, size_t size) {
    heap->use.allocations++;
    heap->use.allocated += size;
    heap->use.live += size;
    return block;
}

static bool is_refused(const Heap *heap) {
    return heap->use.allocations + 1 == heap->refused;
}

static NO_INLINE void *alloc_slowly(size_t size) {
    Heap *heap = own_heap();
    if (is_refused(heap)) {
        heap->use.allocations++;
        out_of_memory(size);
    }
    if (!RECYCLE)
        return counted(heap, system_alloc(size), size);
    void *block = size > SMALL_BLOCK ? alloc_beyond_small(size) : carve_small(small_words(size));
    return counted(heap, block, size);
}

void *memory_alloc(size_t size) {
    Heap *heap = own_heap();
    if (UNLIKELY(size > SMALL_BLOCK || !heap->small[small_words(size)] || is_refused(heap)))
        return alloc_slowly(size);
    return counted(heap, pop_block(&heap->small[small_words(size)]), size);
}

void memory_free(void *block, size_t size) {
    if (!block)
        return;
    Heap *heap = own_heap();
    heap->use.live -= size;
    if (!RECYCLE)
        system_free(block, size);
    else if (size > SMALL_BLOCK)
        free_beyond_small(block, size);
    else
        push_block(&heap->small[small_words(size)], block);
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
    return own_heap()->use;
}

void memory_pretend_installed(size_t bytes) {
    own_heap()->pretended = bytes;
}

void memory_refuse_after(size_t allocations) {
    own_heap()->refused = own_heap()->use.allocations + allocations + 1;
}
