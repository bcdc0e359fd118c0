/* host.h: builtins that reach outside the program, when there are several workers or ranks.
 *
 *                        in an item                          elsewhere, under MPI
 *     writes, input      an errand: it waits its turn,       rank 0 does it, and shares the result
 *                        and the caller on rank 0 does it
 *     questions          asked where the item runs           likewise
 *     reads of a file    likewise                            each rank reads, and digests are
 *                                                            compared
 *
 * To read a pipe or a device is to take input. */
#ifndef TWILL_PARALLEL_HOST_H
#define TWILL_PARALLEL_HOST_H

#include "parallel/parcel/parcel.h"

/* For Machine.host_gate. */
BuiltinFn pass_host_gate;

/* Does what an item has asked for, and gives the answer, which the caller owns. */
Blob *errand_do(Machine *machine, const Captives *originals, Chars request);

/* What an item has read, so that ranks which read the same can be compared. The builtin's name and
 * its first argument follow, as text. */
typedef struct {
    uint64_t question, answer;
} ReadNote;

#endif
