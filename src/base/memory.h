/* memory.h: a runtime's heap: segregated free lists in front of the system's allocator.
 *
 * A training step frees and asks again for the same few sizes, and the system
 * would hand each large one back as fresh pages to be faulted in and zeroed.
 * The caller remembers a block's size, so a block carries no header.
 *
 * Blocks are not zeroed. Those of more than SMALL_BLOCK bytes start on a cache
 * line, the others on a word. Pieces of pool work must not allocate. */
#ifndef TWILL_BASE_MEMORY_H
#define TWILL_BASE_MEMORY_H

#include "base/common.h"

enum { SMALL_BLOCK = 256, CACHE_LINE = 64 };

/* Fails, rather than return NULL, if the machine cannot hold that much. */
void *memory_alloc(size_t size) __attribute__((returns_nonnull));

/* Fails as memory_alloc would if the machine had nothing else to hold. */
void memory_check_size(size_t size);

/* size is what the block was allocated with. NULL is ignored. */
void memory_free(void *block, size_t size);

/* Grows an array, by doubling, until *capacity is at least `needed` items. */
void *memory_reserve(void *items, size_t *capacity, size_t needed, size_t item_size);

/* count * size, which fails if it overflows. */
size_t memory_bytes(size_t count, size_t size);

typedef struct {
    size_t allocations; /* ever made */
    size_t allocated;   /* bytes, ever */
    size_t live;        /* bytes, now */
} MemoryUse;

/* Of this runtime. */
MemoryUse memory_use(void);

/* Zeroed memory that is freed only with the runtime, and is not counted as in use. */
void *memory_alloc_lasting(size_t size) __attribute__((returns_nonnull));

/* For tests: acts as if the machine had only so many bytes. 0 brings back the true number. */
void memory_pretend_installed(size_t bytes);

/* For tests: refuses one allocation, the one after so many more have been made. */
void memory_refuse_after(size_t allocations);

/* Small blocks come in multiples of a word. Medium ones come in 2^HEAP_STEP_BITS sizes between a
 * power of two and the next. Those of 2^HEAP_LARGE_BITS bytes or more are whole pages. */
enum { HEAP_WORD = 8, HEAP_STEP_BITS = 3, HEAP_LARGE_BITS = 17 };

/* A runtime's free lists. All zeros is an empty heap. */
typedef struct {
    struct FreeBlock *small[SMALL_BLOCK / HEAP_WORD + 1];
    MemoryUse use;
    size_t refused; /* the number of the allocation that is to fail, from 1; or 0 */
    struct FreeBlock *medium[(HEAP_LARGE_BITS << HEAP_STEP_BITS) + 1];
    struct FreeBlock *lasting; /* the slabs, and what memory_alloc_lasting() gave */
    char *slab;
    size_t slab_left;
    size_t cached;    /* bytes in the medium lists */
    size_t pretended; /* bytes in the machine, or 0 for the true number */
} Heap;

/* Gives the system back all that the heap has kept. */
void heap_free(Heap *heap);

#endif
