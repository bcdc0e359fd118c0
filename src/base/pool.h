/* pool.h: runs independent pieces of work on all cores.
 *
 * Each piece writes only its own output, and no result may depend on where the
 * cuts fall unless they follow from the size of the work alone. So neither the
 * thread count nor the schedule can reach a result. Pieces must not fail,
 * allocate or touch reference counts. Each may use PIECE_STACK bytes of stack. */
#ifndef TWILL_BASE_POOL_H
#define TWILL_BASE_POOL_H

#include "base/common.h"

enum { MAX_THREADS = 256, PIECE_STACK = 4 << 20 };

typedef void PieceFn(void *job, size_t piece);
typedef void RangeFn(void *job, size_t begin, size_t end);

/* Calls fn once for each piece in [0, count) and waits for them all. A thread
 * starts on its own run of consecutive pieces, so like jobs find their data in
 * the same core's cache. Called from inside a piece, or while another runtime has the pool, it
 * runs them in turn on the calling thread. */
void pool_run(PieceFn *fn, void *job, size_t count);

/* Covers [0, count) with ranges. cost is that of one item, roughly in
 * elements added; a job too small to repay a second core is one range. The
 * cuts depend on the count of threads, so no result may depend on them. */
void pool_for(RangeFn *fn, void *job, size_t count, size_t cost);

/* Whether this thread is running a piece of a shared job. */
bool pool_is_busy(void);

/* How many threads share a job: the process's CPU allowance, unless it was set. */
size_t pool_threads(void);

/* Makes that the count for this thread alone, or with 0 lifts the limit. Gives the old limit. */
size_t pool_limit_thread(size_t count);

/* count is from 1 to MAX_THREADS. Workers start at first need. */
void pool_set_threads(size_t count);

/* Obeys TWILL_THREADS, and fails if it is not such a count. */
void pool_read_environment(void);

#endif
