#include "base/pages.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/cgroup.h"
#include "base/fork_lock.h"
#include "base/stack.h"

enum {
    HUGE_PAGE = 2 << 20,
    LEAST_MAPPING = 4 * HUGE_PAGE,
    MOST_SPANS = 4096,
    SLACK = 32 << 20,    /* idle bytes that are never worth giving back */
    UNCOUNTED = 8 << 20, /* the binary, the workers' stacks and the C library's own */
};

typedef struct {
    char *start;
    size_t size;
} FreeSpan;

static struct {
    FreeSpan spans[MOST_SPANS]; /* by address; no two touch */
    size_t count;
    size_t idle, used, peak, requested;
    size_t elsewhere; /* what pages_count() was told of */
} pages;

/* Every runtime takes its large blocks from here. */
FORK_SAFE_MUTEX(lock)

static size_t page_size(void) {
    return (size_t)sysconf(_SC_PAGESIZE);
}

/* The system kills a cgroup that reaches its limit, so a margin is left for what is not counted. */
static size_t usable_bytes(void) {
    size_t machine = (size_t)sysconf(_SC_PHYS_PAGES) * page_size(), limit = cgroup_bytes(OWN_PROC);
    return limit < machine ? limit - min_size(limit / 16 + UNCOUNTED, limit / 2) : machine;
}

/* Asking takes system calls. Threads that ask at once store the same answer. */
size_t pages_installed(void) {
    static atomic_size_t installed;
    if (!installed)
        installed = usable_bytes();
    return installed;
}

size_t pages_requested(void) {
    pthread_mutex_lock(&lock);
    size_t requested = pages.requested;
    pthread_mutex_unlock(&lock);
    return requested;
}

static void remove_span(FreeSpan *span) {
    memmove(span, span + 1, (size_t)(pages.spans + --pages.count - span) * sizeof *span);
}

static void add_span(FreeSpan span) {
    FreeSpan *next = pages.spans, *end = pages.spans + pages.count;
    while (next < end && (uintptr_t)next->start < (uintptr_t)span.start)
        next++;
    bool joins_previous = next > pages.spans && next[-1].start + next[-1].size == span.start;
    bool joins_next = next < end && span.start + span.size == next->start;
    if (joins_previous) {
        next[-1].size += span.size + (joins_next ? next->size : 0);
        if (joins_next)
            remove_span(next);
    } else if (joins_next) {
        *next = (FreeSpan){.start = span.start, .size = span.size + next->size};
    } else if (pages.count < MOST_SPANS) {
        memmove(next + 1, next, (size_t)(end - next) * sizeof *next);
        *next = span;
        pages.count++;
    } else {
        munmap(span.start, span.size);
        return;
    }
    pages.idle += span.size;
}

/* Gives spans back to the system, the largest first, until no more than this is idle. */
static void keep_at_most(size_t bytes) {
    while (pages.idle > bytes) {
        FreeSpan *largest = pages.spans;
        for (FreeSpan *span = pages.spans; span < pages.spans + pages.count; span++)
            if (span->size > largest->size)
                largest = span;
        munmap(largest->start, largest->size);
        pages.idle -= largest->size;
        remove_span(largest);
    }
}

/* What the limit would leave for idle spans if so much more were in use; 0 if that does not fit. */
static size_t room_after(size_t size) {
    size_t taken = pages.used + pages.elsewhere + stack_in_use() + size;
    return pages_installed() - min_size(taken, pages_installed());
}

static FreeSpan *best_fit(size_t size) {
    FreeSpan *best = NULL;
    for (FreeSpan *span = pages.spans; span < pages.spans + pages.count; span++)
        if (span->size >= size && (!best || span->size <= best->size))
            best = span;
    return best;
}

/* Blocks come from the top of a span. The system maps downward, so what is left at the bottom
 * tends to join the next mapping. */
static void *cut(FreeSpan *span, size_t size) {
    span->size -= size;
    pages.idle -= size;
    char *block = span->start + span->size;
    if (span->size == 0)
        remove_span(span);
    return block;
}

/* No idle span is large enough. Idle spans are kept only while they leave the process within a
 * quarter of its peak. */
static FreeSpan *map_more(size_t size) {
    size_t peak = max_size(pages.peak, pages.used + size);
    keep_at_most(min_size(SLACK + peak + peak / 4 - pages.used - size, room_after(size)));
    size_t mapped = round_up(max_size(size, LEAST_MAPPING), HUGE_PAGE);
    char *start = mmap(NULL, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
#ifdef MADV_HUGEPAGE
    madvise(start, mapped, MADV_HUGEPAGE);
#endif
    pages.requested += mapped;
    if (pages.count == MOST_SPANS)
        keep_at_most(pages.idle - 1);
    add_span((FreeSpan){.start = start, .size = mapped});
    return best_fit(size);
}

static void *take(size_t size) {
    if (room_after(size) == 0)
        return NULL;
    FreeSpan *span = best_fit(size);
    if (!span && !(span = map_more(size)))
        return NULL;
    pages.used += size;
    pages.peak = max_size(pages.peak, pages.used);
    return cut(span, size);
}

void *pages_alloc(size_t size) {
    pthread_mutex_lock(&lock);
    void *block = take(round_up(size, page_size()));
    pthread_mutex_unlock(&lock);
    return block;
}

void pages_free(void *block, size_t size) {
    size = round_up(size, page_size());
    pthread_mutex_lock(&lock);
    pages.used -= size;
    add_span((FreeSpan){.start = block, .size = size});
    keep_at_most(pages_installed() / 4);
    pthread_mutex_unlock(&lock);
}

bool pages_count(size_t size) {
    pthread_mutex_lock(&lock);
    bool fits = room_after(size) > 0;
    if (fits) {
        pages.elsewhere += size;
        keep_at_most(room_after(0));
    }
    pthread_mutex_unlock(&lock);
    return fits;
}

void pages_uncount(size_t size) {
    pthread_mutex_lock(&lock);
    pages.elsewhere -= size;
    pthread_mutex_unlock(&lock);
}
