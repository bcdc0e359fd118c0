/* fork_lock.h: a mutex that a child process never finds held by a thread that it does not have. */
#ifndef TWILL_BASE_FORK_LOCK_H
#define TWILL_BASE_FORK_LOCK_H

#include <pthread.h>

/* Defines a static mutex, which fork() waits for. Never take one while holding another. */
#define FORK_SAFE_MUTEX(NAME)                                                                      \
    static pthread_mutex_t NAME = PTHREAD_MUTEX_INITIALIZER;                                       \
    static void take_##NAME(void) {                                                                \
        pthread_mutex_lock(&(NAME));                                                               \
    }                                                                                              \
    static void leave_##NAME(void) {                                                               \
        pthread_mutex_unlock(&(NAME));                                                             \
    }                                                                                              \
    __attribute__((constructor)) static void guard_##NAME(void) {                                  \
        pthread_atfork(take_##NAME, leave_##NAME, leave_##NAME);                                   \
    }

#endif
