/* ending.c: how the ranks end together, with one message.
 *
 * A good end is a last meeting. A rank that fails sends rank 0 its *last words*, which are what it
 * would have shown, and waits. Most failures come on every rank, and rank 0 then shows its own. If
 * it does not soon fail too, it shows the other's. If any rank is still busy, the job is aborted.
 */
#include "parallel/ranks/world.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/runtime.h"
#include "vm/output.h"

enum { SUBJECT_OF_END = 1, WATCH_PERIOD_US = 100 * 1000, DRAIN_US = 20 * 1000 };

/* How long rank 0 gets to fail as another has, and how long the others get to stop once it has. */
static const double GRACE_OF_FIRST = 3, GRACE_OF_OTHERS = 0.5;

typedef struct {
    int status;
    char text[8192];
} LastWords;

static LastWords own_words;

/* On rank 0 */

static struct {
    pthread_mutex_t lock; /* whoever ends the job keeps it */
    bool *has_ended;      /* for each rank: its last words have come */
    LastWords first;      /* the first that came with a text, or else any */
    size_t first_rank;
} heard = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void wait_until_read(int descriptor, double start) {
    for (int unread; ioctl(descriptor, FIONREAD, &unread) == 0 && unread > 0 &&
                     clock_seconds() - start < GRACE_OF_OTHERS;)
        pause_since(start);
}

/* A launcher drops whatever output it has not passed on when it hears of the abort. */
static _Noreturn void abort_job(int status) {
    fflush(stdout);
    wait_until_read(STDOUT_FILENO, clock_seconds());
    wait_until_read(STDERR_FILENO, clock_seconds());
    usleep(DRAIN_US);
    mpi_abort(status);
}

/* With the lock. */
static void listen_to(size_t rank) {
    if (heard.has_ended[rank] || !mpi_has_message(rank, TAG_LAST_WORDS))
        return;
    LastWords words;
    wait_patiently(mpi_receive(&words, sizeof words, rank, TAG_LAST_WORDS));
    heard.has_ended[rank] = true;
    if (!heard.first.text[0]) {
        heard.first = words;
        heard.first_rank = rank;
    }
}

static void listen_to_all(void) {
    for (size_t rank = 1; rank < rank_count(); rank++)
        listen_to(rank);
}

static _Noreturn void show_first_and_abort(void) {
    fflush(stdout);
    dprintf(STDERR_FILENO, "twill: rank %zu has %s%s", heard.first_rank,
            heard.first.text[0] ? "failed:\n" : "ended before rank 0\n", heard.first.text);
    abort_job(heard.first.status);
}

void end_if_failed(size_t rank) {
    pthread_mutex_lock(&heard.lock);
    listen_to(rank);
    if (heard.has_ended[rank])
        show_first_and_abort();
    pthread_mutex_unlock(&heard.lock);
}

/* Rank 0 may compute for hours before its next meeting. */
static void *watch(UNUSED void *data) {
    for (double calm_until = clock_seconds();; usleep(WATCH_PERIOD_US)) {
        pthread_mutex_lock(&heard.lock);
        if (!heard.first.text[0])
            calm_until = clock_seconds();
        listen_to_all();
        if (clock_seconds() - calm_until > GRACE_OF_FIRST && heard.first.text[0])
            show_first_and_abort();
        pthread_mutex_unlock(&heard.lock);
    }
    return NULL;
}

/* Gives whether all agree. */
static bool hold_last_meeting(void) {
    for (size_t rank = 1; rank < rank_count(); rank++) {
        const char *problem = rank_try_to_hear(rank, SUBJECT_OF_END, &(Chars){0});
        if (problem) {
            dprintf(STDERR_FILENO, "twill: rank %zu %s\n", rank, problem);
            return false;
        }
    }
    return true;
}

static bool have_all_stopped(void) {
    bool have_all = true;
    listen_to_all();
    for (size_t rank = 1; rank < rank_count(); rank++)
        have_all &= heard.has_ended[rank] || rank_is_awaiting(rank);
    return have_all;
}

static void dismiss_the_others(void *status) {
    for (double start = clock_seconds(); !have_all_stopped(); pause_since(start))
        if (clock_seconds() - start > GRACE_OF_OTHERS)
            abort_job(*(int *)status);
    ranks_dismiss(*(int *)status);
}

static bool is_in_call;

void ranks_set_in_call(bool is_in) {
    is_in_call = is_in;
}

/* If an item has called exit(), the other ranks are in the middle of the call. */
static void end_first_rank(int status) {
    if (status == 0 && !is_in_call && !hold_last_meeting())
        abort_job(EXIT_FAILURE);
    pthread_mutex_lock(&heard.lock);
    if (!protect(dismiss_the_others, ignore_failure, &status))
        abort_job(status);
    fflush(stdout);
    mpi_finish();
}

/* On the others */

static void discard_output(UNUSED Chars chars, UNUSED bool is_error) {}

void ending_forget_diagnostics(void) {
    if (rank_index() == 0)
        return;
    rewind(runtime()->error.file);
    memset(own_words.text, 0, sizeof own_words.text);
}

static void keep_diagnostics(void) {
    FILE *file = fmemopen(own_words.text, sizeof own_words.text - 1, "w");
    if (!file)
        fail("out of memory");
    setbuf(file, NULL);
    runtime()->error = (OutputStream){.file = file};
    runtime()->compiling.dump = NULL;
    output_divert(discard_output);
}

static void end_other_rank(int status) {
    own_words.status = status;
    if (status == 0)
        rank_report(SUBJECT_OF_END, (Chars){0});
    else
        wait_patiently(mpi_send(&own_words, sizeof own_words, 0, TAG_LAST_WORDS));
    rank_await();
}

/* On all */

static void end_together(int status, UNUSED void *data) {
    (rank_index() == 0 ? end_first_rank : end_other_rank)(status);
}

void ending_prepare(void) {
    on_exit(end_together, NULL);
    if (rank_index() > 0) {
        keep_diagnostics();
        return;
    }
    pthread_t watcher;
    heard.has_ended = calloc(rank_count(), sizeof *heard.has_ended);
    if (!heard.has_ended || pthread_create(&watcher, NULL, watch, NULL) != 0)
        fail("cannot start a thread: the system is short of memory or processes");
}
