/* memory.h: all heap memory, through a cache of freed blocks sorted by size.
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

MemoryUse memory_use(void);

/* For tests: acts as if the machine had only so many bytes. 0 brings back the true number. */
void memory_pretend_installed(size_t bytes);

/* For tests: refuses one allocation, the one after so many more have been made. */
void memory_refuse_after(size_t allocations);

#endif
