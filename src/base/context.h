/* context.h: the state of the thread that runs a program.
 *
 * It lets any function fail, allocate or make a temporary without being handed a context to do
 * it in. error.h, object.h and runtime.h are the ways to use it. */
#ifndef TWILL_BASE_CONTEXT_H
#define TWILL_BASE_CONTEXT_H

#include "base/common.h"

typedef struct {
    struct Runtime *runtime; /* the one that the thread has entered, or NULL */
    struct Handler *handler; /* where fail() goes */
    const struct Span *at;   /* the place in the source that fail() blames, or NULL */
    uintptr_t stack_limit;   /* check_stack() fails below this address */

    struct Object **temporaries;
    size_t temporary_count, temporary_capacity;

    struct Object *dead; /* objects that wait their turn to be destroyed */
    bool destroying;
    bool is_in_piece; /* of a job that the pool has shared out */
} Context;

extern _Thread_local Context context;

#endif
