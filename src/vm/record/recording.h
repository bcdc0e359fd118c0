/* recording.h: one recorded run of some code, and its replay. Neither can fail, and neither changes
 * anything unless it is a replay that succeeds. */
#ifndef TWILL_VM_RECORD_RECORDING_H
#define TWILL_VM_RECORD_RECORDING_H

#include "schedule/schedule.h"
#include "vm/record/outcome.h"

typedef struct {
    Object object;
    Readings readings;
    Dataflow *flow;     /* owned, until it has been scheduled */
    Schedule *schedule; /* owned, from then on */
    Outcome outcome;
    bool has_failed_guard; /* in the graph, at a replay whose readings held */
} Recording;

/* The caller owns it. If the code cannot be recorded it is NULL, and the reason has been reported
 * (base/compiling.h). follows_indices is as in transforms/record.h. */
Recording *recording_new(const HotRun *run, bool follows_indices);

/* Readies it for replay, or reports why it cannot be. */
bool recording_schedule(Recording *recording, const HotRun *run);

/* The code's value, which the caller owns; or ABSENT, if a guard or an operation has failed. */
Value recording_replay(Recording *recording, const HotRun *run);

#endif
