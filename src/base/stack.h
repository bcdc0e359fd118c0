/* stack.h: room for deep recursion. */
#ifndef TWILL_BASE_STACK_H
#define TWILL_BASE_STACK_H

#include <pthread.h>

#include "base/error.h"

/* Calls body on a very large stack, whose pages cost nothing until they are touched, and
 * waits for it. It works in the caller's runtime, with a Context of its own in which
 * check_stack() knows the limit. */
void run_on_large_stack(ProtectedFn *body, void *data);

/* As run_on_large_stack(), but it does not wait, and the body enters a runtime itself. The caller
 * joins the thread. Returns 0, or the system's error. */
int start_on_large_stack(pthread_t *thread, ProtectedFn *body, void *data);

/* Ask before taking a number of bytes that the program decides. */
ALWAYS_INLINE bool stack_has_room(size_t bytes) {
    return (uintptr_t)__builtin_frame_address(0) >= context.stack_limit + bytes;
}

/* In bytes, or 0 on any other stack. */
size_t stack_in_use(void);

#endif
