#include "base/stack.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "base/runtime.h"
#include "base/stack_size.h"
#include "base/thread.h"

typedef struct {
    ProtectedFn *body;
    void *data;
    size_t size;
    bool is_worker; /* or else it stands in for the thread that starts it */
} Task;

_Thread_local uintptr_t stack_top;

size_t stack_in_use(void) {
    return stack_top ? stack_top - (uintptr_t)__builtin_frame_address(0) : 0;
}

static void *run_task(void *argument) {
    Task task = *(Task *)argument;
    free(argument);
    stack_top = (uintptr_t)__builtin_frame_address(0);
    context.stack_limit = stack_top - task.size + STACK_MARGIN;
    task.body(task.data);
    return NULL;
}

static int start_task(pthread_t *thread, Task task) {
    Task *handed = malloc(sizeof *handed);
    if (!handed)
        return ENOMEM;
    *handed = task;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, task.size);
    int error =
        (task.is_worker ? thread_start : pthread_create)(thread, &attributes, run_task, handed);
    pthread_attr_destroy(&attributes);
    if (error)
        free(handed);
    return error;
}

int start_on_large_stack(pthread_t *thread, ProtectedFn *body, void *data) {
    return start_task(
        thread, (Task){.body = body, .data = data, .size = large_stack_size(), .is_worker = true});
}

typedef struct {
    ProtectedFn *body;
    void *data;
    Runtime *runtime;
} Visit;

static void run_in_runtime(void *data) {
    const Visit *visit = data;
    runtime_enter(visit->runtime);
    visit->body(visit->data);
    runtime_leave();
}

void run_on_large_stack(ProtectedFn *body, void *data) {
#ifdef __GLIBC__
    /* A second thread would get a heap of its own, which grows by a system call a page. */
    mallopt(M_ARENA_MAX, 1);
#endif
    Visit visit = {.body = body, .data = data, .runtime = runtime()};
    Task task = {.body = run_in_runtime, .data = &visit, .size = large_stack_size()};
    pthread_t thread;
    int error;
    /* A limit on address space may refuse the full size. */
    while ((error = start_task(&thread, task)) != 0) {
        task.size /= 4;
        if (task.size <= STACK_MARGIN)
            fail("cannot make a stack for the program: %s", strerror(error));
    }
    pthread_join(thread, NULL);
}
