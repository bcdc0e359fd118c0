/* world.h: what the files of ranks/ share. */
#ifndef TWILL_PARALLEL_RANKS_WORLD_H
#define TWILL_PARALLEL_RANKS_WORLD_H

#include "parallel/ranks/mpi.h"
#include "parallel/ranks/ranks.h"

enum { TAG_MEETING = 1, TAG_TRANSFER, TAG_LAST_WORDS };

/* ranks.c */

/* Starts MPI if there is a launcher. */
void world_start(const Machine *machine);

/* Waits for another rank, which may be long in coming. */
void wait_patiently(MpiRequest request);

/* One turn of such a wait, which began at that time. */
double seconds_now(void);
void pause_since(double start);

/* As rank_hear(), for a report with no contents, where nothing may fail. It gives NULL, or what is
 * wrong with the rank. */
const char *rank_hear_header(size_t rank, uint64_t subject, uint64_t *length);

/* ending.c */

/* Keeps what a rank other than 0 would show, and makes exit() end the ranks together. */
void ending_prepare(void);
void ending_forget_diagnostics(void);

/* On rank 0: if the rank has failed, shows why and ends the job. */
void end_if_failed(size_t rank);

#endif
