/* pages.h: the large blocks of memory.h, cut from memory that is mapped once and kept.
 *
 * Freed neighbours merge, and a block is cut from the smallest free span that
 * holds it. So memory that served one size serves any other, and a loop soon stops
 * asking the system for more, while holding little beyond what it uses at once. */
#ifndef TWILL_BASE_PAGES_H
#define TWILL_BASE_PAGES_H

#include "base/common.h"

/* Starts on a page. Returns NULL if the system refuses, or if the runtimes together would hold
 * more than pages_installed(). */
void *pages_alloc(size_t size);

void pages_free(void *block, size_t size);

/* Counts memory that comes from elsewhere against the same limit, or returns false if it does not
 * fit. */
bool pages_count(size_t size);
void pages_uncount(size_t size);

/* The most bytes that the runtimes may hold: the machine's memory, or most of the cgroup's limit.
 */
size_t pages_installed(void);

/* The bytes that have ever been asked of the system. */
size_t pages_requested(void);

#endif
