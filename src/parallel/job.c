#include "parallel/job.h"

#include <stdlib.h>
#include <time.h>

#include "base/error.h"
#include "base/interrupt.h"

/* How often a thread that waits looks for an interrupt, and moves the progress bar. */
enum { LONGEST_WAIT_NS = 50 * 1000 * 1000, SECOND_NS = 1000 * 1000 * 1000 };

void job_open(PmapJob *job, size_t first, size_t end, size_t item_count) {
    job->first = job->next_item = first;
    job->end = end;
    job->wanted_end = end;
    job->last_block = &job->blocks;
    job->subtotals = (Subtotals){.item_count = item_count, .lock = &job->lock};
    pthread_mutex_init(&job->lock, NULL);
    pthread_cond_init(&job->changed, NULL);
}

static void drop_first_event(ItemBlock *block) {
    Event *event = block->events;
    block->events = event->next;
    if (!block->events)
        block->last_event = &block->events;
    blob_free(event->contents);
    free(event);
}

static void drop_first_block(PmapJob *job) {
    ItemBlock *block = job->blocks;
    job->blocks = block->next;
    if (!job->blocks)
        job->last_block = &job->blocks;
    while (block->events)
        drop_first_event(block);
    blob_free(block->answer);
    blob_free(block->failure);
    free(block);
}

void job_close(PmapJob *job) {
    while (job->blocks)
        drop_first_block(job);
    subtotal_free(job->subtotals.waiting);
    pthread_mutex_destroy(&job->lock);
    pthread_cond_destroy(&job->changed);
}

static void unlock_with_news(PmapJob *job) {
    job->news++;
    pthread_mutex_unlock(&job->lock);
    pthread_cond_broadcast(&job->changed);
}

/* Blocks shrink towards the end (guided self-scheduling), so that all finish together. */
ItemBlock *job_claim(PmapJob *job, size_t most) {
    ItemBlock *block = malloc(sizeof *block);
    if (!block)
        fail("out of memory");
    pthread_mutex_lock(&job->lock);
    size_t first = job->next_item, left = job->wanted_end - min_size(first, job->wanted_end);
    size_t count = min_size(most, ceil_div(left, 2 * job->sharers));
    if (count > 0) {
        *block = (ItemBlock){.first = first,
                             .end = first + count,
                             .runner = runtime(),
                             .last_event = &block->events};
        job->next_item = block->end;
        *job->last_block = block;
        job->last_block = &block->next;
    }
    pthread_mutex_unlock(&job->lock);
    if (count > 0)
        return block;
    free(block);
    return NULL;
}

void job_post(PmapJob *job, ItemBlock *block, EventKind kind, size_t item, Blob *contents) {
    Event *event = malloc(sizeof *event);
    if (!event) {
        blob_free(contents);
        fail("out of memory");
    }
    *event = (Event){.kind = kind, .item = item, .contents = contents};
    pthread_mutex_lock(&job->lock);
    *block->last_event = event;
    block->last_event = &event->next;
    job->errands += kind == EVENT_ERRAND;
    unlock_with_news(job);
}

bool job_is_first(PmapJob *job, const ItemBlock *block) {
    pthread_mutex_lock(&job->lock);
    const ItemBlock *first = job->blocks;
    while (!first->runner && !first->has_failed)
        first = first->next;
    pthread_mutex_unlock(&job->lock);
    return first == block;
}

Blob *job_take_answer(PmapJob *job, ItemBlock *block) {
    pthread_mutex_lock(&job->lock);
    Blob *answer = blob_take(&block->answer);
    pthread_mutex_unlock(&job->lock);
    return answer;
}

void job_end_block(PmapJob *job, ItemBlock *block) {
    pthread_mutex_lock(&job->lock);
    block->runner = NULL;
    unlock_with_news(job);
}

void job_fail_block(PmapJob *job, ItemBlock *block, size_t item, Blob *failure) {
    job_call_off(job, item + 1);
    pthread_mutex_lock(&job->lock);
    block->has_failed = true;
    block->failure = failure;
    block->runner = NULL;
    unlock_with_news(job);
}

void job_call_off(PmapJob *job, size_t from_item) {
    pthread_mutex_lock(&job->lock);
    job->wanted_end = min_size(job->wanted_end, from_item);
    for (const ItemBlock *block = job->blocks; block; block = block->next)
        if (block->runner && block->end > from_item)
            interrupt_nudge(block->runner);
    unlock_with_news(job);
}

uint64_t job_news(PmapJob *job) {
    pthread_mutex_lock(&job->lock);
    uint64_t news = job->news;
    pthread_mutex_unlock(&job->lock);
    return news;
}

bool job_wait(PmapJob *job, uint64_t news) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec + LONGEST_WAIT_NS) / SECOND_NS;
    until.tv_nsec = (until.tv_nsec + LONGEST_WAIT_NS) % SECOND_NS;
    pthread_mutex_lock(&job->lock);
    if (job->news == news)
        pthread_cond_timedwait(&job->changed, &job->lock, &until);
    bool has_changed = job->news != news;
    pthread_mutex_unlock(&job->lock);
    return has_changed;
}

static bool is_spent(const ItemBlock *block) {
    return !block->runner && !block->events && !block->has_failed;
}

JobFront job_front(PmapJob *job) {
    pthread_mutex_lock(&job->lock);
    while (job->blocks && is_spent(job->blocks))
        drop_first_block(job);
    ItemBlock *block = job->blocks;
    JobFront front = {.block = block,
                      .event = block ? block->events : NULL,
                      .has_failed = block && !block->events && block->has_failed,
                      .has_errands = job->errands > 0,
                      .is_over = !block && job->next_item == job->end};
    pthread_mutex_unlock(&job->lock);
    return front;
}

void job_drop_event(PmapJob *job, Blob *answer) {
    pthread_mutex_lock(&job->lock);
    drop_first_event(job->blocks);
    if (!answer) {
        pthread_mutex_unlock(&job->lock);
        return;
    }
    job->blocks->answer = answer;
    job->errands--;
    unlock_with_news(job);
}
