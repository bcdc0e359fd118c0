/* ranks.h: the processes that run one program together, and their messages.
 *
 * Every rank computes the same values, so all come to the same *meetings* in the same order. At
 * one, each rank reports to rank 0 and waits for its answer. A report names its *subject*, a digest
 * of what the meeting is for, and has one of the program. So rank 0 finds out any rank that has
 * gone its own way, before anything of that rank's is used.
 *
 * What is received is a temporary. */
#ifndef TWILL_PARALLEL_RANKS_RANKS_H
#define TWILL_PARALLEL_RANKS_RANKS_H

#include <time.h>

#include "vm/machine.h"

/* 0 and 1, unless ranks_join() has found others. */
size_t rank_index(void);
size_t rank_count(void);

/* For the command line, on the program's thread. The first starts MPI if there is a launcher. From
 * then on only rank 0 shows anything, and exit() ends the ranks together. The second comes once the
 * program has been checked: it compares the ranks, and divides each host among its own. Ranks that
 * will only fail together need no machine. */
void ranks_join(const Machine *machine);
void ranks_begin(const struct Module *entry, BuiltinFn *host_gate);

/* When the program began, on the clock that stamps files. */
struct timespec ranks_start_time(void);

/* Rank 0 says so while it acts for an item, which might call exit(). */
void ranks_set_in_call(bool is_in);

/* On any rank but 0 */
void rank_report(uint64_t subject, Chars contents);
Chars rank_await(void);

/* On rank 0. The first fails if the rank has failed, or is at another meeting. */
Chars rank_hear(size_t rank, uint64_t subject);
void rank_tell(size_t rank, Chars contents);
void ranks_announce(Chars contents);

/* Between any ranks, right after a meeting */

typedef struct {
    size_t rank;
    bool is_send;
    char *bytes;
    size_t length; /* both sides know it */
} RankTransfer;

/* Makes them all at once. Those between two ranks match in the order given. */
void ranks_transfer(const RankTransfer *transfers, size_t count);

/* What each rank has given. */
const Chars *ranks_gather(Chars own);

#endif
