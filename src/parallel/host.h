/* host.h: builtins that reach outside the program, when there are several workers or ranks.
 *
 * Under MPI, rank 0 does each write and asks each question, and shares the result. A file is read
 * by every rank that has it, and the digests are compared.
 *
 * In an item, what only the caller on rank 0 may do is an errand (errand.h): writes and reads of
 * input, and on other ranks questions too. The rest happens at once, though it may be only a guess
 * (turn.h). */
#ifndef TWILL_PARALLEL_HOST_H
#define TWILL_PARALLEL_HOST_H

#include "parallel/parcel/parcel.h"

/* For Machine.host_gate. */
BuiltinFn pass_host_gate;

/* What an item has read, so that ranks which read the same can be compared. The builtin's name and
 * its first argument follow, as text. */
typedef struct {
    uint64_t question, answer;
} ReadNote;

#endif
