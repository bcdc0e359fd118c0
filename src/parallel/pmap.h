/* pmap.h: the parallel map, and the parallel sum. docs/parallel.md is the manual.
 *
 *     pmap.c     the caller: sets a job up, takes a share of it, and reads its events in order
 *     job.h      what it shares with its workers       shift.h   running items
 *     team.h     the workers' threads                  parcel/   values for another runtime
 *     sum.h      the one order of addition             host.h    files, clocks and input
 *     errand.h   what items leave to the caller        turn.h    reading what others may write
 *     spread.h   dividing a call among ranks           ranks/    the ranks, over MPI */
#ifndef TWILL_PARALLEL_PMAP_H
#define TWILL_PARALLEL_PMAP_H

#include "vm/builtin.h"

/* The arguments are a function and a sequence. */
BuiltinFn parallel_map, parallel_sum;

#endif
