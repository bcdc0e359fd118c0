/* failure.h: an item's failure with its traceback, carried to the caller and raised again there. */
#ifndef TWILL_PARALLEL_FAILURE_H
#define TWILL_PARALLEL_FAILURE_H

#include "parallel/parcel/parcel.h"
#include "vm/frame.h"

/* What a report must note before the frames go. All zeros is an empty one. */
typedef struct {
    char *message; /* from malloc(), as are the next two */
    char *callee;
    struct CallNote *calls; /* the innermost first */
    size_t call_count;
    Span at; /* with no source if there is none */
} ItemFailure;

/* For a report, so it cannot fail. It notes the calls that have been made since `base`. */
void failure_note(ItemFailure *failure, const Machine *machine, const Frame *base,
                  const char *message);
void failure_clear(ItemFailure *failure);

/* The caller owns it. `site` is the place of the call of pmap, which the other side knows. */
Blob *failure_seal(const ItemFailure *failure, Machine *machine, const Captives *captives,
                   const Span *site);

/* Fails, as if the item had been called from here. No bytes stand for a lack of memory. */
_Noreturn void failure_raise(Chars sealed, Machine *machine, const Captives *originals,
                             const Span *site);

#endif
