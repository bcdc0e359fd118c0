/* flow.h: follows several paths through a program, one after another, and joins what they do.
 *
 * All that can change is in cells, and every write to one is logged. A path that has
 * to wait for another, as the `else` of an undecided `if` waits for the `then`, is
 * parked at a Merge, which notes the cells that it has changed. Finishing the merge
 * winds the log back and carries on with the join of all the paths parked there.
 *
 *     Merge done, otherwise;
 *     merge_begin(c, &done);
 *     merge_begin(c, &otherwise);
 *     merge_branch(c, &otherwise, condition, NEVER);     the run may go there from here
 *     merge_arrive(c, &done, node, walk(c, then));
 *     merge_finish(c, &otherwise, NEVER);
 *     return merge_finish(c, &done, walk(c, else));
 *
 * While any path waits, not every run can be where the walk is. That is the whole
 * difference between an error and a warning in the deep pass. */
#ifndef TWILL_CHECK_DOMAIN_FLOW_H
#define TWILL_CHECK_DOMAIN_FLOW_H

#include "check/domain/abstract_value.h"
#include "check/domain/lookup.h"
#include "syntax/tree.h"

/* A variable, or the contents of a list, record or dict. */
typedef struct Cell {
    const AbstractValue *value;
    Time born;
    bool is_contents;
    bool is_of_results; /* a map's, whose final length is known without counting */
    bool is_shared;     /* see share.h */
    bool is_captured;   /* in the base pass, a function has read it from outside */
} Cell;

typedef struct Write {
    Cell *cell;
    const AbstractValue *before;
} Write;

/* A cell, and the join of what it held on the paths that have arrived. */
typedef struct Change {
    struct Change *next;
    Cell *cell;
    const AbstractValue *value;
} Change;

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
    Change *changes;
    bool has_widened; /* once finished: a cell older than the merge is now less well known */
} Merge;

typedef struct {
    bool is_dead; /* no run is here, so nothing is written or found */
    size_t paths_waiting;
    size_t branches_waiting; /* those of them that are not at a loop */
    Time doubt_began;        /* when the first of these was parked */
    Merge *merge;            /* the innermost */
    Write *log;
    size_t log_length, log_capacity;
} Flow;

/* Ready for a new pass. */
void flow_reset(Flow *flow);

void cell_write(Checker *c, Cell *cell, const AbstractValue *value);

void merge_begin(Checker *c, Merge *merge);

/* The same for the head or the end of a loop, or of one turn. */
void merge_begin_at_loop(Checker *c, Merge *merge);

/* Some runs go to the merge from here, with that value, and the others carry on. */
void merge_branch(Checker *c, Merge *merge, const Node *cause, const AbstractValue *value);

/* They all do. */
void merge_arrive(Checker *c, Merge *merge, const Node *cause, const AbstractValue *value);

/* Whichever of those the truth calls for, or neither. */
void merge_jump(Checker *c, Merge *merge, const Node *cause, const AbstractValue *value,
                Truth is_taken);

/* The present path arrives too, with its value, and all go on as one. Gives the joined value. */
const AbstractValue *merge_finish(Checker *c, Merge *merge, const AbstractValue *value);

#endif
