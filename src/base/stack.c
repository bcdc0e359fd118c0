#include "base/stack.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "base/runtime.h"
#include "base/stack_size.h"

typedef struct {
    ProtectedFn *body;
    void *data;
    size_t size;
    Runtime *runtime;
} Task;

_Thread_local uintptr_t stack_top;

size_t stack_in_use(void) {
    return stack_top ? stack_top - (uintptr_t)__builtin_frame_address(0) : 0;
}

static void *run_task(void *argument) {
    Task *task = argument;
    stack_top = (uintptr_t)__builtin_frame_address(0);
    context.stack_limit = stack_top - task->size + STACK_MARGIN;
    runtime_enter(task->runtime);
    task->body(task->data);
    runtime_leave();
    return NULL;
}

static int start_task(pthread_t *thread, Task *task) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, task->size);
    int error = pthread_create(thread, &attributes, run_task, task);
    pthread_attr_destroy(&attributes);
    return error;
}

void run_on_large_stack(ProtectedFn *body, void *data) {
#ifdef __GLIBC__
    /* A second thread would get a heap of its own, which grows by a system call a page. */
    mallopt(M_ARENA_MAX, 1);
#endif
    Task task = {.body = body, .data = data, .size = large_stack_size(), .runtime = runtime()};
    pthread_t thread;
    int error;
    /* A limit on address space may refuse the full size. */
    while ((error = start_task(&thread, &task)) != 0) {
        task.size /= 4;
        if (task.size <= STACK_MARGIN)
            fail("cannot make a stack for the program: %s", strerror(error));
    }
    pthread_join(thread, NULL);
}
