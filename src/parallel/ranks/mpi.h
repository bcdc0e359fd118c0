/* mpi.h: the few calls of MPI that ranks need, from whichever library the user has.
 *
 * It is loaded at run time. Open MPI, the family of MPICH and the standard ABI of MPI 5 agree on
 * the functions, and differ in their handles. MPI only moves bytes, between two ranks at a time.
 * Any thread may make these calls, and an error in one ends the job. */
#ifndef TWILL_PARALLEL_RANKS_MPI_H
#define TWILL_PARALLEL_RANKS_MPI_H

#include "base/common.h"

typedef struct {
    size_t rank, size;
} MpiWorld;

/* If a launcher has started this process as one of several, it joins them, or fails. Otherwise the
 * world has a size of 1, and nothing is loaded. */
MpiWorld mpi_start(void);

void mpi_finish(void);
_Noreturn void mpi_abort(int status);

/* Room for a handle of any of the three kinds. */
typedef uintptr_t MpiRequest;

enum { LONGEST_MPI_MESSAGE = 1 << 30 };

MpiRequest mpi_send(const void *bytes, size_t length, size_t to, int tag);
MpiRequest mpi_receive(void *bytes, size_t length, size_t from, int tag);

/* Once it has said yes, it is not asked again. */
bool mpi_is_complete(MpiRequest *request);

bool mpi_has_message(size_t from, int tag);

#endif
