#include "tools/cli/signals.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/error.h"
#include "base/os/mapping.h"
#include "tools/cli/commands.h"

enum {
    FLUSH_PERIOD_NS = 200 * 1000 * 1000,
    LAST_FLUSH_S = 2, /* how long a reader that has stalled can put off the end */
    THREAD_STACK = 1 << 20,
    KILLED_BY_SIGNAL = 128,
};

static sigset_t watched;
static void (*interrupt_hook)(void);
static int fatal_signal;

bool signal_is_ignored(int number) {
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

static sigset_t set_of(int number) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

void die_of(int number) {
    sigset_t set = set_of(number);
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
    raise(number);
    _exit(KILLED_BY_SIGNAL + number);
}

static bool start_thread(void *(*body)(void *)) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_t thread;
    int error = pthread_create(&thread, &attributes, body, NULL);
    pthread_attr_destroy(&attributes);
    return error == 0;
}

void start_helper_thread(void *(*body)(void *)) {
    if (!start_thread(body))
        fail("cannot start a thread: the system is short of memory or processes");
}

/* Standard output */

/* A failed flush drops its bytes, and the program's next one might succeed. So the failure ends the
 * process here, with the lock held to keep the program from ending it first. */
static void *flush_regularly(UNUSED void *data) {
    for (;;) {
        nanosleep(&(struct timespec){.tv_nsec = FLUSH_PERIOD_NS}, NULL);
        flockfile(stdout);
        if (fflush(stdout) != 0) {
            dprintf(STDERR_FILENO, "twill: cannot write to standard output: %s\n", strerror(errno));
            _exit(STATUS_FAULT);
        }
        funlockfile(stdout);
    }
    return NULL;
}

/* With the lock held, the output ends where a write of the program's did. */
static void *flush_and_die(UNUSED void *data) {
    flockfile(stdout);
    fflush(stdout);
    die_of(fatal_signal);
}

static _Noreturn void terminate(int number) {
    fatal_signal = number;
    if (!start_thread(flush_and_die))
        flush_and_die(NULL);
    sleep(LAST_FLUSH_S);
    die_of(number);
}

/* Mapped files */

/* A bus error comes from a read of elements and never from inside stdio, so that is safe to use. */
static void end_for_loss(const char *name, const char *problem) {
    flockfile(stdout);
    fflush(stdout);
    dprintf(STDERR_FILENO, "twill: %s %s\n", name, problem);
    _exit(STATUS_FAULT);
}

static void on_bus_error(int number, siginfo_t *fault, UNUSED void *registers) {
    mappings_blame(fault->si_addr);
    signal(number, SIG_DFL);
    raise(number);
}

static void allow_mappings(void) {
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO},
              NULL);
    atexit(mappings_finish);
    mappings_allow(end_for_loss);
}

/* The watcher */

static void *watch(UNUSED void *data) {
    for (int number; sigwait(&watched, &number) == 0;) {
        if (number == SIGIO)
            mappings_yield();
        else if (number == SIGINT)
            interrupt_hook();
        else
            terminate(number);
    }
    return NULL;
}

/* A repeat that has come meanwhile is dropped: `timeout`, for one, sends its signal twice. */
void signals_give_up(void) {
    sigset_t interrupt = set_of(SIGINT), ending = watched;
    sigtimedwait(&interrupt, NULL, &(struct timespec){0});
    sigdelset(&ending, SIGIO);
    pthread_sigmask(SIG_UNBLOCK, &ending, NULL);
}

static void watch_unless_ignored(int number) {
    if (!signal_is_ignored(number))
        sigaddset(&watched, number);
}

/* Output to a terminal is not buffered, so there is nothing to write out. */
void signals_watch(void (*on_interrupt)(void)) {
    bool is_buffered = !isatty(STDOUT_FILENO);
    watched = set_of(SIGIO);
    interrupt_hook = on_interrupt;
    if (on_interrupt)
        watch_unless_ignored(SIGINT);
    if (is_buffered) {
        watch_unless_ignored(SIGTERM);
        watch_unless_ignored(SIGHUP);
    }
    pthread_sigmask(SIG_BLOCK, &watched, NULL);
    allow_mappings();
    start_helper_thread(watch);
    if (is_buffered)
        start_helper_thread(flush_regularly);
}
