/* A fork-join pool with work stealing. Each thread starts on its own share of a job's pieces and
 * then takes from the others'. An idle worker spins, then yields, and then sleeps. */
#include "base/pool.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/cgroup.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/thread.h"

enum {
    SPINS_BEFORE_YIELD = 1 << 8,
    SPINS_FOR_LAST_PIECE = 1 << 12, /* a caller that yields may lose its core for a long time */
    SPINS_BEFORE_SLEEP = 1 << 10,
    RANGE_COST = 1 << 14, /* the least work in one range of pool_for */
    RANGES_PER_THREAD = 32,
};

/* The pieces that one thread starts on. Others take from it once they run dry. */
typedef struct {
    _Alignas(CACHE_LINE) atomic_size_t next;
    size_t end;
} Share;

static struct {
    Share share[MAX_THREADS];

    /* Odd while a job is open. A worker joins by raising `joined` and then
     * seeing the epoch unchanged, so the caller never waits for a sleeper. */
    atomic_size_t epoch;
    PieceFn *fn;
    void *job;
    size_t sharers;

    atomic_size_t threads; /* 0 until it is needed */
    size_t workers;        /* started so far */
    atomic_bool is_taken;  /* by one caller, who alone may write the fields above */

    _Alignas(CACHE_LINE) atomic_size_t joined;
    atomic_size_t sleepers;
} pool;

static _Thread_local size_t own_limit;

static pthread_mutex_t sleep_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t job_opened = PTHREAD_COND_INITIALIZER;

/* Yielding lets the thread that is waited for run, if it shares this core. */
static void relax(bool yields) {
    if (yields) {
        sched_yield();
        return;
    }
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static void run_pieces(size_t thread) {
    context.is_in_piece = true;
    for (size_t turn = 0; turn < pool.sharers; turn++) {
        Share *share = &pool.share[(thread + turn) % pool.sharers];
        size_t piece;
        while ((piece = atomic_fetch_add(&share->next, 1)) < share->end)
            pool.fn(pool.job, piece);
    }
    context.is_in_piece = false;
}

static size_t await_epoch_after(size_t seen) {
    size_t epoch;
    for (size_t spins = 0; spins < SPINS_BEFORE_SLEEP; spins++) {
        if ((epoch = atomic_load(&pool.epoch)) != seen)
            return epoch;
        relax(spins > SPINS_BEFORE_YIELD);
    }
    pthread_mutex_lock(&sleep_lock);
    atomic_fetch_add(&pool.sleepers, 1);
    while ((epoch = atomic_load(&pool.epoch)) == seen)
        pthread_cond_wait(&job_opened, &sleep_lock);
    atomic_fetch_sub(&pool.sleepers, 1);
    pthread_mutex_unlock(&sleep_lock);
    return epoch;
}

static void *work(void *own_share) {
    size_t thread = (size_t)((Share *)own_share - pool.share);
    for (size_t epoch = 0;;) {
        epoch = await_epoch_after(epoch);
        if (epoch % 2 == 0)
            continue;
        atomic_fetch_add(&pool.joined, 1);
        if (atomic_load(&pool.epoch) == epoch && thread < pool.sharers)
            run_pieces(thread);
        atomic_fetch_sub(&pool.joined, 1);
    }
    return NULL;
}

/* A worker that the system refuses is not missed: its share is taken by the others. */
static void start_workers(size_t count) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 2 * PIECE_STACK);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    while (pool.workers < count) {
        pthread_t worker;
        thread_start(&worker, &attributes, work, &pool.share[++pool.workers]);
    }
    pthread_attr_destroy(&attributes);
}

/* The child of a fork has no workers, and no job that another thread had open. */
static void forget_workers(void) {
    pool.epoch = pool.joined = pool.sleepers = 0;
    pool.workers = 0;
    pool.is_taken = false;
    pthread_mutex_init(&sleep_lock, NULL);
    pthread_cond_init(&job_opened, NULL);
}

__attribute__((constructor)) static void prepare_for_forks(void) {
    pthread_atfork(NULL, NULL, forget_workers);
}

static void open_job(PieceFn *fn, void *job, size_t count) {
    pool.fn = fn;
    pool.job = job;
    pool.sharers = min_size(pool_threads(), count);
    for (size_t i = 0; i < pool.sharers; i++) {
        atomic_store_explicit(&pool.share[i].next, count * i / pool.sharers, memory_order_relaxed);
        pool.share[i].end = count * (i + 1) / pool.sharers;
    }
    if (pool.workers < pool.sharers - 1)
        start_workers(pool.sharers - 1);
    atomic_fetch_add(&pool.epoch, 1);
    if (atomic_load(&pool.sleepers) > 0) {
        pthread_mutex_lock(&sleep_lock);
        pthread_cond_broadcast(&job_opened);
        pthread_mutex_unlock(&sleep_lock);
    }
}

static void close_job(void) {
    atomic_fetch_add(&pool.epoch, 1);
    for (size_t spins = 0; atomic_load(&pool.joined) > 0; spins++)
        relax(spins > SPINS_FOR_LAST_PIECE);
    pool.is_taken = false;
}

static bool take_pool(void) {
    return !context.is_in_piece && !atomic_exchange(&pool.is_taken, true);
}

void pool_run(PieceFn *fn, void *job, size_t count) {
    if (count < 2 || pool_threads() == 1 || !take_pool()) {
        for (size_t piece = 0; piece < count; piece++)
            fn(job, piece);
        return;
    }
    open_job(fn, job, count);
    run_pieces(0);
    close_job();
}

bool pool_is_busy(void) {
    return context.is_in_piece;
}

typedef struct {
    RangeFn *fn;
    void *job;
    size_t count, ranges;
} Ranges;

static void run_range(void *job, size_t piece) {
    const Ranges *all = job;
    size_t length = all->count / all->ranges, longer = all->count % all->ranges;
    size_t begin = piece * length + min_size(piece, longer);
    all->fn(all->job, begin, begin + length + (piece < longer));
}

/* Each thread gets as many ranges, so that it has the same part of the data whatever the cost. */
void pool_for(RangeFn *fn, void *job, size_t count, size_t cost) {
    size_t ranges = count * cost / RANGE_COST;
    if (ranges < 2) {
        fn(job, 0, count);
        return;
    }
    size_t threads = pool_threads();
    if (ranges > threads)
        ranges = min_size(ceil_div(ranges, 4 * threads), RANGES_PER_THREAD) * threads;
    ranges = min_size(ranges, count);
    pool_run(run_range, &(Ranges){.fn = fn, .job = job, .count = count, .ranges = ranges}, ranges);
}

static size_t usable_processors(void) {
#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return (size_t)CPU_COUNT(&allowed);
#endif
    return (size_t)sysconf(_SC_NPROCESSORS_ONLN);
}

size_t pool_limit_thread(size_t count) {
    size_t before = own_limit;
    own_limit = count;
    return before;
}

size_t pool_threads(void) {
    if (own_limit)
        return own_limit;
    if (!pool.threads)
        pool.threads =
            min_size(min_size(usable_processors(), cgroup_processors(OWN_PROC)), MAX_THREADS);
    return pool.threads;
}

void pool_set_threads(size_t count) {
    assert(count >= 1 && count <= MAX_THREADS);
    pool.threads = count;
}

void pool_read_environment(void) {
    const char *text = getenv("TWILL_THREADS");
    if (!text || !*text)
        return;
    char *end;
    long count = strtol(text, &end, 10);
    if (*end || count < 1 || count > MAX_THREADS)
        fail("TWILL_THREADS must be a whole number from 1 to %d, not '%s'", MAX_THREADS, text);
    pool_set_threads((size_t)count);
}
