/* stack_size.h: what the two kinds of large stack share: a thread's (stack.h), and a side stack. */
#ifndef TWILL_BASE_STACK_SIZE_H
#define TWILL_BASE_STACK_SIZE_H

#include "base/pages.h"
#include "base/pool.h"

/* The margin is for what runs between two checks, a piece of pool work included. */
enum { LARGEST_STACK = 1 << 30, STACK_MARGIN = 2 * PIECE_STACK };

static inline size_t large_stack_size(void) {
    return min_size(LARGEST_STACK, round_up(pages_installed() / 2, STACK_MARGIN));
}

/* Of the large stack that this thread is on, or 0. */
extern _Thread_local uintptr_t stack_top;

#endif
