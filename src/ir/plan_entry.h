/* plan_entry.h: a plan (plan.h) as a back end reads it.
 *
 * A back end gives each step that is stored a target, calls plan_begin(), computes, and then calls
 * plan_conclude(). Until then no array has changed. */
#ifndef TWILL_IR_PLAN_ENTRY_H
#define TWILL_IR_PLAN_ENTRY_H

#include "base/profile.h"
#include "ir/plan.h"

/* A set of a plan's entries, with bit i for entry i. */
typedef uint64_t EntrySet;

/* A step of the expression, or a stored array that it reads whole. */
typedef struct PlanEntry {
    Array *array;
    Pending *pending;                    /* NULL for a stored array */
    struct PlanEntry *operand[TRACKS];   /* NULL for one that is broadcast */
    const struct PlanEntry *last_reader; /* NULL for the root */
    size_t uses;                         /* its references that come from the plan */
    EntrySet needs;                      /* what it would take to compute it again */
    bool is_stored;                      /* once the plan has run */
    bool is_needed;                      /* by a step that stays pending */
    bool is_overwritten;
    Array *target; /* what a step that is stored writes to */
    Location location;
} PlanEntry;

typedef struct Plan {
    size_t count, steps;
    bool keeps_root; /* the result is wanted in memory, and not just to be read through */
    TileProgram *program;
    ProfileSite *site;                /* at work before the run, if there is a profile */
    PlanEntry entries[PLAN_CAPACITY]; /* operands first, so the root is last */
} Plan;

/* A temporary. The root is no alias. If it is stored, it is the plan's one entry. */
Plan *plan_for(Array *root, bool keeps_root);

void plan_begin(Plan *plan);

/* Settles the stored steps. reader_cost is as for fused_reader_close(). */
void plan_conclude(const Plan *plan, size_t reader_cost);

/* In place of that, if nothing was computed. */
static inline void plan_abandon(const Plan *plan) {
    profile_resume(plan->site);
}

#endif
