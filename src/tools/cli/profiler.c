#include "tools/cli/profiler.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "base/clock.h"
#include "gpu/gpu.h"
#include "gpu/tally.h"
#include "tools/cli/profile_report.h"
#include "tools/cli/signals.h"

enum { PERIOD_NS = 1000 * 1000 };

/* The lock guards the rest, and the report's verdicts. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Profile *profile; /* NULL once it has been reported */
static uint64_t sampled_at;
static CompileMode mode;

/* A sample weighs as much as the time since the last, since a busy machine wakes a thread late. */
static void sample(void) {
    uint64_t before = sampled_at;
    sampled_at = clock_nanoseconds();
    profile_tick(profile, sampled_at - before);
}

static void *sample_regularly(UNUSED void *data) {
    for (;;) {
        nanosleep(&(struct timespec){.tv_nsec = PERIOD_NS}, NULL);
        pthread_mutex_lock(&lock);
        if (profile)
            sample();
        pthread_mutex_unlock(&lock);
    }
    return NULL;
}

static void hear_verdict(const Span *at, const char *verdict) {
    if (!at)
        at = profile_site()->statement->at;
    pthread_mutex_lock(&lock);
    if (at)
        profile_report_verdict(at, verdict);
    pthread_mutex_unlock(&lock);
}

void profiler_start(void) {
    profile = profile_start();
    mode = runtime()->compiling.mode;
    runtime()->compiling.listener = hear_verdict;
    if (gpu_is_chosen())
        tally_start();
    sampled_at = clock_nanoseconds();
    start_helper_thread(sample_regularly);
    atexit(profiler_finish);
}

/* Standard error is locked first, as it is by a thread that reports a Ctrl-C. */
void profiler_finish(void) {
    flockfile(stderr);
    pthread_mutex_lock(&lock);
    if (profile) {
        sample();
        profile_report(profile, mode);
        tally_report(stderr);
        profile = NULL;
    }
    pthread_mutex_unlock(&lock);
    funlockfile(stderr);
}
