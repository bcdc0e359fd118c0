/* flow.h: follows several paths through a program, one after another, and joins what they do.
 *
 * All that can change is in cells, and every write to one enters an undo log. A path that has
 * to wait for another, as the `else` of an undecided `if` waits for the `then`, is
 * parked at a Merge, which notes the cells that it has changed. Finishing the merge
 * undoes the writes and carries on with the join of all the paths parked there.
 *
 *     Merge done, otherwise;
 *     merge_begin(c, &done);
 *     merge_begin(c, &otherwise);
 *     merge_branch(c, &otherwise, condition, NEVER);     the run may go there from here
 *     merge_arrive(c, &done, node, walk(c, then));
 *     merge_finish(c, &otherwise, NEVER);
 *     return merge_finish(c, &done, walk(c, else));
 *
 * While any path waits, not every run can be where the walk is. */
#ifndef TWILL_CHECK_DOMAIN_FLOW_H
#define TWILL_CHECK_DOMAIN_FLOW_H

#include "check/domain/abstract_value.h"
#include "check/domain/lookup.h"
#include "syntax/tree.h"

/* A variable, or the contents of a list, record or dict. */
typedef struct AbstractCell {
    const AbstractValue *value;
    Time born;
    struct AbstractCell *next_alias; /* in a ring, or NULL: see run/escape.h */
    bool is_contents;
    bool is_of_results; /* it collects the results of `map`, whose final length is known */
    bool has_escaped;   /* the analysis is told of each write, as it is if there are aliases */
    bool is_lost;       /* one of its aliases has been written to */
    bool is_of_std;     /* the top level of a module of std has made it */
} AbstractCell;

typedef struct CellWrite {
    AbstractCell *cell;
    const AbstractValue *before;
} CellWrite;

/* A cell, and the join of what it held on the paths that have arrived. */
typedef struct CellChange {
    struct CellChange *next;
    AbstractCell *cell;
    const AbstractValue *value;
} CellChange;

typedef struct Merge {
    struct Merge *outer;
    size_t log_length, paths_waiting; /* at its beginning */
    Time began, last_arrival;
    bool is_at_loop;

    size_t arrivals; /* of paths that wait */
    bool is_settled; /* the only path that can come has come, and the cells are as it left them */
    Span cause;      /* where the first was parked */
    const AbstractValue *value;
    Lookup by_cell;
    CellChange *changes;
    bool has_widened; /* once finished: a cell older than the merge is now less well known */
} Merge;

typedef struct {
    bool is_dead; /* no run is here, so nothing is written or reported */
    size_t paths_waiting;
    size_t branches_waiting; /* those of them that are not at a loop */
    Time doubt_began;        /* when the first of these was parked */
    bool doubt_is_in_std;
    Merge *merge; /* the innermost */
    CellWrite *log;
    size_t log_length, log_capacity;

    /* Escape analysis loses knowledge without writing to a cell, and a loop's fixed point has to
     * allow for that. These are the earliest births of what has lately become unknown. */
    Time oldest_loss;      /* containers, variables and functions */
    Time oldest_overwrite; /* the elements of tensors */

    /* The earliest birth of what the present call has changed, or has otherwise depended on beside
     * its arguments: see run/memo.h. */
    Time oldest_effect;
    bool has_changed_std;
} Flow;

static inline void note_effect(Flow *flow, Time born) {
    flow->oldest_effect = min_size(flow->oldest_effect, born);
}

/* Ready for a new analysis. */
void flow_reset(Flow *flow);

void cell_write(Checker *c, AbstractCell *cell, const AbstractValue *value);

void merge_begin(Checker *c, Merge *merge);

/* The same for the head or the end of a loop, or of one turn. */
void merge_begin_at_loop(Checker *c, Merge *merge);

/* Some runs go to the merge from here, with that value, and the others carry on. */
void merge_branch(Checker *c, Merge *merge, const Node *cause, const AbstractValue *value);

/* Every run that is here goes to the merge. */
void merge_arrive(Checker *c, Merge *merge, const Node *cause, const AbstractValue *value);

/* merge_arrive() for YES, merge_branch() for MAYBE, and nothing for NO. */
void merge_jump(Checker *c, Merge *merge, const Node *cause, const AbstractValue *value,
                Truth is_taken);

/* The present path arrives too, with its value, and all go on as one. Gives the joined value. */
const AbstractValue *merge_finish(Checker *c, Merge *merge, const AbstractValue *value);

/* The innermost merge, from this one outward, at which a path waits. NULL if there is none. */
const Merge *undecided_merge(const Merge *merge);

#endif
