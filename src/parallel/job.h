/* job.h: what the caller of one pmap and its workers share.
 *
 * Each takes the next *block* of consecutive items, and posts what the items do as *events*. The
 * blocks wait in the items' order, and the caller alone reads the events, from the front. So
 * output, writes to files and failures come in the order that `map` would give them. */
#ifndef TWILL_PARALLEL_JOB_H
#define TWILL_PARALLEL_JOB_H

#include <stdatomic.h>

#include "base/runtime.h"
#include "base/text/source.h"
#include "parallel/parcel/parcel.h"
#include "parallel/sum.h"

typedef enum {
    EVENT_OUTPUT,
    EVENT_ERROR_OUTPUT,
    EVENT_RESULTS, /* a sealed list of them, from the event's item on */
    EVENT_FORM,    /* of the results from here on (sum.h) */
    EVENT_READ,    /* a ReadNote (host.h) */
    EVENT_GUESS,   /* guess.h */
    EVENT_ERRAND,  /* errand.h. Its item waits for the answer. */
    EVENT_FAILURE, /* failure.h. Only ranks send it: a block has a field for its own. */
} EventKind;

typedef struct Event {
    struct Event *next;
    EventKind kind;
    size_t item;
    Blob *contents; /* owned */
} Event;

typedef struct ItemBlock {
    struct ItemBlock *next;
    size_t first, end;
    Runtime *runner; /* NULL once it has ended */
    Event *events, **last_event;
    Blob *answer; /* owned: to an errand, until its item takes it */
    bool has_failed;
    Blob *failure; /* owned; or NULL, if there was no memory for it */
} ItemBlock;

/* How an item sees the file system. */
typedef enum {
    FILES_FIXED,   /* no item of this call, or of one around it, can write */
    FILES_GUESSED, /* an earlier item may yet write (turn.h) */
    FILES_CURRENT, /* all earlier items have ended */
} FileView;

typedef struct PmapJob {
    /* These do not change while workers run. */
    const Machine *caller;
    const char *name;
    const Span *site;
    size_t depth;  /* of the caller's calls */
    Parcel parcel; /* f, and then either the items or a tensor whose rows they are */
    bool has_rows, is_sum;
    bool may_act;      /* Captured.may_act */
    FileView files;    /* as the caller saw them at the call */
    uint64_t key;      /* of the items' random streams */
    size_t first, end; /* the items that are this rank's */
    size_t sharers, threads_each;

    atomic_size_t wanted_end; /* the items from here on have been called off */
    atomic_size_t finished;   /* a count of items, for the progress bar */
    Subtotals subtotals;

    pthread_mutex_t lock; /* guards the rest, and the blocks */
    pthread_cond_t changed;
    size_t next_item;
    ItemBlock *blocks, **last_block;
    size_t errands; /* that wait for an answer */
    uint64_t news;  /* counts the changes */
} PmapJob;

/* For a job that is otherwise zeros. */
void job_open(PmapJob *job, size_t first, size_t end, size_t item_count);

/* Frees what it holds. No worker is in it. */
void job_close(PmapJob *job);

/* For whoever runs items */

/* At most so many items, or NULL if none is left. */
ItemBlock *job_claim(PmapJob *job, size_t most);

/* Takes over the contents. */
void job_post(PmapJob *job, ItemBlock *block, EventKind kind, size_t item, Blob *contents);

/* Whether all the blocks before this one have ended, and none has failed. */
bool job_is_first(PmapJob *job, const ItemBlock *block);

/* The caller owns it. NULL if there is none yet. */
Blob *job_take_answer(PmapJob *job, ItemBlock *block);

/* After either, the block is no longer the runner's to touch. The second takes over the failure. */
void job_end_block(PmapJob *job, ItemBlock *block);
void job_fail_block(PmapJob *job, ItemBlock *block, size_t item, Blob *failure);

/* For anybody */

void job_call_off(PmapJob *job, size_t from_item);

/* Take the first before looking at the job. The second then waits for any change since, but only
 * for a moment, and gives whether there was one. */
uint64_t job_news(PmapJob *job);
bool job_wait(PmapJob *job, uint64_t news);

/* For the caller */

typedef struct {
    ItemBlock *block; /* the first that is not finished with, or NULL */
    Event *event;     /* its next, or NULL */
    bool has_failed;  /* all that is left of it is its failure */
    bool has_errands; /* some item is waiting for the caller */
    bool is_over;
} JobFront;

/* The event stays there until it is dropped. */
JobFront job_front(PmapJob *job);

/* Takes over the answer, which is NULL unless the event is an errand. */
void job_drop_event(PmapJob *job, Blob *answer);

#endif
