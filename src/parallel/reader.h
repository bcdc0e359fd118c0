/* reader.h: what the caller of a pmap does with each event, when its turn has come.
 *
 * A rank other than 0 keeps its own results, and sends every other event to rank 0. That reads the
 * ranks one after another, so the order is still that of the items. */
#ifndef TWILL_PARALLEL_READER_H
#define TWILL_PARALLEL_READER_H

#include "parallel/job.h"

typedef struct {
    Machine *machine;
    const Captives *originals;
    const Span *site;
    List *results; /* with a place for each item, unless they are added */
    Text *form;    /* of item 0's result; or, on another rank, the latest that it has sent */

    /* If the call is spread over ranks */
    bool is_spread;
    uint64_t subject; /* ranks.h */
    Text *outbox;     /* NULL on rank 0 */
    Table *reads;     /* the rank and the answer, for each question of a ReadNote */
    size_t rank;      /* whose events are being read */
} Reader;

/* Gives the answer to an errand, which the caller owns, and otherwise NULL. */
Blob *read_event(Reader *reader, EventKind kind, size_t item, Chars contents);

/* Whether to read it is to fail. */
bool event_ends_call(const Reader *reader, const Event *event);

/* Stores the results of a sealed list, from that item on. */
void take_results(const Reader *reader, size_t first, Chars sealed);

/* After a rank's own items: rank 0 reads the events of the others, which wait until it has. All
 * then have item 0's form. */
void read_other_ranks(Reader *reader);

#endif
