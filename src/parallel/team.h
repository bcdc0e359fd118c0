/* team.h: the worker threads of a machine. Each has a large stack, a Runtime and a Machine of its
 * own, which last from call to call with all that it has compiled. */
#ifndef TWILL_PARALLEL_TEAM_H
#define TWILL_PARALLEL_TEAM_H

#include "vm/machine.h"

typedef struct Team Team;

/* Runs on a worker, and must not fail. It gives false if the machine is not fit for another job. */
typedef bool WorkFn(void *job, Machine *own);

/* One that has no job. Nested calls have one each. */
Team *team_idle(Machine *machine);

/* Offers the job to so many workers, and starts any that are lacking. A worker that the system
 * refuses, or that wakes late, is not missed. Gives how many there are. */
size_t team_offer(Team *team, size_t count, WorkFn *work, void *job);

/* Withdraws the offer, and waits for those that took it. It cannot fail. */
void team_recall(Team *team);

#endif
