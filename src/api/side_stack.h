/* side_stack.h: a large stack that any thread can switch to.
 *
 * A host's thread may have a small stack, and handing each call to another thread would cost
 * microseconds. Switching costs a few instructions. Failures must not jump across a switch. */
#ifndef TWILL_API_SIDE_STACK_H
#define TWILL_API_SIDE_STACK_H

#include "base/error.h"

typedef struct {
    const void *bottom;
    size_t size;
} StackBounds;

typedef struct {
    char *bottom;
    size_t size;
    char *left_at;      /* where the thread's own stack ended, while it is away */
    StackBounds origin; /* of that stack, for AddressSanitizer */
} SideStack;

/* Its pages cost nothing until they are touched. Returns false if the system refuses them. */
bool side_stack_map(SideStack *stack);
void side_stack_unmap(SideStack *stack);

/* Gives back the pages that deep recursion has touched. No thread is on the stack. */
void side_stack_trim(SideStack *stack);

/* Calls body on the stack, and sets context.stack_limit for it. */
void side_stack_run(SideStack *stack, ProtectedFn *body, void *data);

/* From inside such a call, calls body back on the thread's own stack. */
void side_stack_run_outside(SideStack *stack, ProtectedFn *body, void *data);

#endif
