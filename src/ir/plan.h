/* plan.h: the scheduler, which fuses a pending expression into one tile program.
 *
 * A plan decides which of the expression's values go to memory: the result, and
 * any costly part that something outside the expression can still read. The rest
 * live only in registers, and stay pending for whoever holds them. A value that is
 * stored overwrites an operand that dies with the run, if there is one. */
#ifndef TWILL_IR_PLAN_H
#define TWILL_IR_PLAN_H

#include "ir/expression.h"

/* The most steps and stored operands in one expression, not counting those that are broadcast. */
enum { PLAN_CAPACITY = 64 };

/* How many there are, or PLAN_CAPACITY + 1 if there are too many. */
size_t plan_size(Pending *root);

void plan_compute(Pending *root);

/* The same, but only if less memory is in use afterwards. */
void plan_compute_if_smaller(Pending *root);

/* Streams the elements of an untraced array to a consumer such as a reduction, so that a pending
 * array need not be stored. Between opening and closing, the consumer must read each element
 * exactly once, and make no array. */
typedef struct {
    const Array *x;
    size_t cost;       /* of one element, relative to an addition */
    struct Plan *plan; /* NULL if x is stored */
    bool adds;         /* it has taken on the sink */
} FusedReader;

FusedReader fused_reader_open(Array *x);

/* For a sum. If the reader adds, the consumer does not read, but asks it to add each element up. */
FusedReader fused_reader_open_for(Array *x, Sink sink);
void fused_reader_add_up(const FusedReader *reader, size_t begin, size_t rows, size_t columns,
                         void *totals);

/* Returns where the elements are, which may be in room. A piece of pool work may call it. */
const void *fused_reader_read(const FusedReader *reader, size_t begin, size_t count, void *room);

/* own_cost is the consumer's for one element, which tells a profile its share of the time. */
void fused_reader_close(const FusedReader *reader, size_t own_cost);

#endif
