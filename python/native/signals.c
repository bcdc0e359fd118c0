/* signals.c: the thread that has twill ask Python about signals. It sleeps while there are no
 * calls, so a call costs no system call, and an idle process no wake-up. */
#include "native.h"

#include <pthread.h>
#include <signal.h>
#include <time.h>

enum { PERIOD_NS = 50 * 1000 * 1000 };

unsigned fork_count;

static unsigned long main_thread;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t needed = PTHREAD_COND_INITIALIZER;
static twill_runtime *watched;
static bool has_started, is_asleep, was_needed;

static void *keep_watch(void *Py_UNUSED(argument)) {
    pthread_mutex_lock(&lock);
    for (;;) {
        is_asleep = true;
        while (!watched && !was_needed)
            pthread_cond_wait(&needed, &lock);
        is_asleep = was_needed = false;
        pthread_mutex_unlock(&lock);
        nanosleep(&(struct timespec){.tv_nsec = PERIOD_NS}, NULL);
        pthread_mutex_lock(&lock);
        if (watched)
            twill_interrupt(watched);
    }
    return NULL;
}

static bool start_watcher(void) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    pthread_t thread;
    bool is_started = pthread_create(&thread, NULL, keep_watch, NULL) == 0;
    if (is_started)
        pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return is_started;
}

twill_runtime *signals_watch(twill_runtime *twill) {
    if (PyThread_get_thread_ident() != main_thread)
        return NULL;
    pthread_mutex_lock(&lock);
    twill_runtime *last = watched;
    watched = twill;
    was_needed = true;
    has_started = has_started || start_watcher();
    if (is_asleep)
        pthread_cond_signal(&needed);
    pthread_mutex_unlock(&lock);
    return last;
}

/* The thread that forked is the child's main one, and its only one. */
static void start_afresh(void) {
    fork_count++;
    main_thread = PyThread_get_thread_ident();
    pthread_mutex_init(&lock, NULL);
    pthread_cond_init(&needed, NULL);
    watched = NULL;
    has_started = is_asleep = false;
}

void signals_start(unsigned long main_ident) {
    main_thread = main_ident;
    pthread_atfork(NULL, NULL, start_afresh);
}
