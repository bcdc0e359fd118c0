/* thread.h: starting a thread that works for runtimes, in a process that may be a host's. */
#ifndef TWILL_BASE_THREAD_H
#define TWILL_BASE_THREAD_H

#include <pthread.h>

/* As pthread_create(). The thread takes no signal but those that its own faults raise, and has the
 * C locale, so that the C library reads and writes numbers with a point. */
int thread_start(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *),
                 void *data);

#endif
