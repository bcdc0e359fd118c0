#include "base/pages.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    HUGE_PAGE = 2 << 20,
    LEAST_MAPPING = 4 * HUGE_PAGE,
    MOST_SPANS = 4096,
    SLACK = 32 << 20, /* idle bytes that are never worth giving back */
};

typedef struct {
    char *start;
    size_t size;
} FreeSpan;

static struct {
    FreeSpan spans[MOST_SPANS]; /* by address; no two touch */
    size_t count;
    size_t idle, used, peak, requested;
    size_t page, installed; /* 0 until they are needed */
} heap;

static size_t page_size(void) {
    if (!heap.page)
        heap.page = (size_t)sysconf(_SC_PAGESIZE);
    return heap.page;
}

size_t pages_installed(void) {
    if (!heap.installed)
        heap.installed = (size_t)sysconf(_SC_PHYS_PAGES) * page_size();
    return heap.installed;
}

size_t pages_requested(void) {
    return heap.requested;
}

static void remove_span(FreeSpan *span) {
    memmove(span, span + 1, (size_t)(heap.spans + --heap.count - span) * sizeof *span);
}

static void add_span(FreeSpan span) {
    FreeSpan *next = heap.spans, *end = heap.spans + heap.count;
    while (next < end && (uintptr_t)next->start < (uintptr_t)span.start)
        next++;
    bool joins_previous = next > heap.spans && next[-1].start + next[-1].size == span.start;
    bool joins_next = next < end && span.start + span.size == next->start;
    if (joins_previous) {
        next[-1].size += span.size + (joins_next ? next->size : 0);
        if (joins_next)
            remove_span(next);
    } else if (joins_next) {
        *next = (FreeSpan){span.start, span.size + next->size};
    } else if (heap.count < MOST_SPANS) {
        memmove(next + 1, next, (size_t)(end - next) * sizeof *next);
        *next = span;
        heap.count++;
    } else {
        munmap(span.start, span.size);
        return;
    }
    heap.idle += span.size;
}

/* Gives spans back to the system, the largest first, until no more than this is idle. */
static void keep_at_most(size_t bytes) {
    while (heap.idle > bytes) {
        FreeSpan *largest = heap.spans;
        for (FreeSpan *span = heap.spans; span < heap.spans + heap.count; span++)
            if (span->size > largest->size)
                largest = span;
        munmap(largest->start, largest->size);
        heap.idle -= largest->size;
        remove_span(largest);
    }
}

static FreeSpan *best_fit(size_t size) {
    FreeSpan *best = NULL;
    for (FreeSpan *span = heap.spans; span < heap.spans + heap.count; span++)
        if (span->size >= size && (!best || span->size <= best->size))
            best = span;
    return best;
}

/* Blocks come from the top of a span. The system maps downward, so what is left at the bottom
 * tends to join the next mapping. */
static void *cut(FreeSpan *span, size_t size) {
    span->size -= size;
    heap.idle -= size;
    char *block = span->start + span->size;
    if (span->size == 0)
        remove_span(span);
    return block;
}

/* No idle span is large enough, and they may stay only as a quarter more than the peak. */
static FreeSpan *map_more(size_t size) {
    size_t peak = max_size(heap.peak, heap.used + size);
    keep_at_most(SLACK + peak + peak / 4 - heap.used - size);
    size_t mapped = round_up(max_size(size, LEAST_MAPPING), HUGE_PAGE);
    char *start = mmap(NULL, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
#ifdef MADV_HUGEPAGE
    madvise(start, mapped, MADV_HUGEPAGE);
#endif
    heap.requested += mapped;
    if (heap.count == MOST_SPANS)
        keep_at_most(heap.idle - 1);
    add_span((FreeSpan){start, mapped});
    return best_fit(size);
}

void *pages_alloc(size_t size) {
    size = round_up(size, page_size());
    FreeSpan *span = best_fit(size);
    if (!span && !(span = map_more(size)))
        return NULL;
    heap.used += size;
    heap.peak = max_size(heap.peak, heap.used);
    return cut(span, size);
}

void pages_free(void *block, size_t size) {
    size = round_up(size, page_size());
    heap.used -= size;
    add_span((FreeSpan){block, size});
    keep_at_most(pages_installed() / 4);
}
