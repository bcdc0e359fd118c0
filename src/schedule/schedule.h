/* schedule.h: a graph, lowered to a program that can be run again and again on new inputs.
 *
 * Each live node takes the first of three forms that suits it:
 *
 * - a tiny one becomes instructions on scalars, and in time machine code (lower_scalar.c);
 * - a small one becomes a kernel call on planned addresses (lower_direct.c), and in time a step of
 *   a vector loop (chain.h);
 * - any other stays a call of its primitive, and is fused as it would have been.
 *
 * Nothing is reassociated or contracted, so all give the bits of the primitive. */
#ifndef TWILL_SCHEDULE_SCHEDULE_H
#define TWILL_SCHEDULE_SCHEDULE_H

#include "base/arena.h"
#include "jit/vector_loop.h"
#include "schedule/dataflow.h"
#include "schedule/scalar_program.h"

#define UNUSED_INPUT UINT32_MAX

typedef struct {
    Object object;
    ScalarProgram program;
    GROWING(Action) actions;
    Arena arena;                 /* what the actions point at */
    GROWING(VectorLoop *) loops; /* owned: those of chain.h */
    bool is_chained;

    /* The slots that hold constants come first. Between runs the rest are empty. */
    GROWING(RunSlot) slots;
    size_t first_transient;
    GROWING(uint32_t) inputs, outputs; /* their slots; an input may be UNUSED_INPUT */

    size_t workspace_bytes, spill_count;
    size_t operation_count; /* of the live calls in the graph */
    size_t runs;
    MachineCode *code; /* owned, or NULL */
} Schedule;

/* A temporary. It fails if the graph would run more slowly than what was recorded. */
Schedule *schedule_new(Dataflow *flow);

/* The inputs are untraced, and one that is not used may be NULL. The outputs are temporaries. If a
 * guard or an operation fails, call schedule_abandon(). */
void schedule_run(Schedule *schedule, Array *const *inputs, Array **outputs);
void schedule_abandon(Schedule *schedule);

/* Roughly, the memory that it holds between runs. */
size_t schedule_bytes(const Schedule *schedule);

/* One line, which counts its parts. */
void schedule_dump(const Schedule *schedule, FILE *file);

#endif
