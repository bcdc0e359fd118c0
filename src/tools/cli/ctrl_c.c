#include "tools/cli/ctrl_c.h"

#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "tools/cli/signals.h"

enum { PATIENCE_NS = 300 * 1000 * 1000 };

/* A signal belongs to the process, and may arrive on any thread. */
static Runtime *target;
static twill_runtime *_Atomic target_session;

static void request_interrupt(UNUSED int number) {
    twill_runtime *session = target_session;
    if (session)
        twill_interrupt(session);
}

/* A write that the signal cut short would lose its output, so calls are restarted. */
void ctrl_c_interrupts(twill_runtime *session) {
    target_session = session;
    if (!session)
        return;
    if (!signal_is_ignored(SIGINT))
        sigaction(SIGINT,
                  &(struct sigaction){.sa_handler = request_interrupt, .sa_flags = SA_RESTART},
                  NULL);
    signals_watch(NULL);
}

/* Whoever has the lock on standard error makes the report, and never lets go. */
void ctrl_c_claim_report(void) {
    flockfile(stderr);
}

void ctrl_c_exit(void) {
    fflush(stdout);
    die_of(SIGINT);
}

static struct {
    void (*last_words)(void *data);
    void *data;
} farewell;

static void end_program(void) {
    interrupt_request(target);
    nanosleep(&(struct timespec){.tv_nsec = PATIENCE_NS}, NULL);
    signals_give_up();
    ctrl_c_claim_report();
    runtime_enter(target); /* its own thread is stalled inside one operation */
    farewell.last_words(farewell.data);
    ctrl_c_exit();
}

void ctrl_c_ends_program(void (*last_words)(void *data), void *data) {
    target = runtime();
    farewell.last_words = last_words;
    farewell.data = data;
    signals_watch(end_program);
}
