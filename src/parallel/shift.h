/* shift.h: one thread's part in a job: it runs blocks of items, and posts what they do.
 *
 * The caller has a shift too, on the original values, so a call that is over before any worker has
 * woken costs no copy. A worker has its shift on copies. An item that may write files is run by
 * speculation (turn.h). */
#ifndef TWILL_PARALLEL_SHIFT_H
#define TWILL_PARALLEL_SHIFT_H

#include "parallel/failure.h"
#include "parallel/turn.h"
#include "vm/output.h"

typedef struct Shift {
    PmapJob *job;
    Machine *machine;
    Captives *captives;

    /* The caller's: what the parcel was made from; where results go, unless they are added; and
     * what reads the job's events while an item waits or prints. */
    const Value *values;
    Value *results;
    void (*attend)(struct Shift *shift);

    /* The rest belongs to shift.c and turn.c, and starts as zeros. */
    Object *lender;
    Unpacker *unpacker;
    ItemBlock *block;
    size_t item, block_size;
    Subtotals subtotals;
    const Frame *base;
    ItemTurn turn;
    Value attempted; /* the item's result, before its guesses are checked */
    ItemFailure failure;
    struct Shift *outer; /* the one whose item has made this call, or NULL */
    OutputFn *outer_output;
} Shift;

/* Runs the next block. Gives false if there was none, or if it failed. */
bool shift_run_block(Shift *shift);

/* A worker's whole shift, as a WorkFn of team.h. */
bool shift_of_worker(void *job, Machine *own);

/* For the item that this thread is running */

/* NULL if there is none. */
Shift *item_shift(void);

/* If the item is the caller's own, this reads the events that are due. */
void item_attend(void);

/* Both take over the contents. The second waits for the answer, which is a temporary. */
void item_post(EventKind kind, Blob *contents);
Chars item_run_errand(Blob *request);

const Captives *item_captives(void);

#endif
