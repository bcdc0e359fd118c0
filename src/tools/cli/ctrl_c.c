#include "tools/cli/ctrl_c.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "base/text/progress.h"

enum { PATIENCE_NS = 300 * 1000 * 1000, KILLED_BY_SIGNAL = 128 };

/* A signal belongs to the process, and may arrive on any thread. */
static Runtime *target;

static bool is_ignored(void) {
    struct sigaction action;
    return sigaction(SIGINT, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

static void request_interrupt(UNUSED int number) {
    interrupt_request(target);
}

/* A write that the signal cut short would lose its output, so calls are restarted. */
void ctrl_c_interrupts(void) {
    target = runtime();
    if (!is_ignored())
        sigaction(SIGINT,
                  &(struct sigaction){.sa_handler = request_interrupt, .sa_flags = SA_RESTART},
                  NULL);
}

void ctrl_c_end_line(void) {
    if (!interrupt_was_requested() || !isatty(STDERR_FILENO))
        return;
    progress_hide();
    fputc('\n', stderr);
    progress_follow(chars_of("\n"));
}

static sigset_t mask_signal(int how) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGINT);
    pthread_sigmask(how, &set, NULL);
    return set;
}

/* Whoever has the lock on standard error makes the report, and never lets go. */
void ctrl_c_claim_report(void) {
    flockfile(stderr);
}

void ctrl_c_exit(void) {
    fflush(stdout);
    mask_signal(SIG_UNBLOCK);
    raise(SIGINT);
    _exit(KILLED_BY_SIGNAL + SIGINT);
}

typedef struct {
    void (*last_words)(void *data);
    void *data;
} Watch;

static void *watch_for_signal(void *argument) {
    const Watch *watch = argument;
    sigset_t set = mask_signal(SIG_BLOCK);
    int number;
    sigwait(&set, &number);
    interrupt_request(target);
    nanosleep(&(struct timespec){.tv_nsec = PATIENCE_NS}, NULL);
    /* A repeat that has come meanwhile is dropped: `timeout`, for one, sends the signal twice. */
    sigtimedwait(&set, NULL, &(struct timespec){0});
    mask_signal(SIG_UNBLOCK);
    ctrl_c_claim_report();
    runtime_enter(target); /* its own thread is stalled inside one operation */
    watch->last_words(watch->data);
    ctrl_c_exit();
}

void ctrl_c_ends_program(void (*last_words)(void *data), void *data) {
    static Watch watch;
    if (is_ignored())
        return;
    target = runtime();
    watch = (Watch){.last_words = last_words, .data = data};
    mask_signal(SIG_BLOCK);
    pthread_t watcher;
    if (pthread_create(&watcher, NULL, watch_for_signal, &watch) == 0)
        pthread_detach(watcher);
    else
        mask_signal(SIG_UNBLOCK);
}
