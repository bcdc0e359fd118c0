/* chain.h: loop fusion in a schedule. Cheap maps that follow each other become one vector loop.
 *
 * On a few dozen elements a kernel takes less time than its call, so this is what makes small
 * tensors cheap. */
#ifndef TWILL_SCHEDULE_CHAIN_H
#define TWILL_SCHEDULE_CHAIN_H

#include "schedule/schedule.h"

/* It changes the scalar program, so the schedule must have no machine code. If it fails, the
 * schedule is still sound. */
void chain_maps(Schedule *schedule);

#endif
