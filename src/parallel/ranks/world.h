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

/* One turn of such a wait, which began at that reading of clock_seconds(). */
void pause_since(double start);

/* The rest are for rank 0, as it ends. */

/* As rank_hear(), but it gives what is wrong with the rank, or NULL. */
const char *rank_try_to_hear(size_t rank, uint64_t subject, Chars *contents);

/* Whether the rank waits for an answer. Any report of its that has come is dropped. */
bool rank_is_awaiting(size_t rank);

/* Each of the others is in rank_await(), and ends there with this status. */
void ranks_dismiss(int status);

/* ending.c */

/* Keeps what a rank other than 0 would show, and makes exit() end the ranks together. */
void ending_prepare(void);
void ending_forget_diagnostics(void);

/* On rank 0: if the rank has failed, shows why and ends the job. */
void end_if_failed(size_t rank);

#endif
