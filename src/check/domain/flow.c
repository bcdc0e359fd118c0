#include "check/domain/flow.h"

#include "base/memory.h"
#include "check/domain/analysis.h"
#include "check/domain/join.h"

void flow_reset(Flow *flow) {
    memory_free(flow->log, flow->log_capacity * sizeof(CellWrite));
    *flow = (Flow){0};
}

void cell_write(Checker *c, AbstractCell *cell, const AbstractValue *value) {
    Flow *flow = &c->flow;
    if (flow->is_dead || cell->value == value)
        return;
    note_effect(flow, cell->born);
    flow->has_changed_std |= cell->is_of_std;
    if (cell->has_escaped || cell->next_alias)
        c->analysis->heap->write_escaped(c, cell, value);
    if (flow->log_length == flow->log_capacity)
        flow->log =
            memory_reserve(flow->log, &flow->log_capacity, flow->log_length + 1, sizeof(CellWrite));
    flow->log[flow->log_length++] = (CellWrite){.cell = cell, .before = cell->value};
    cell->value = value;
}

/* Merges */

void merge_begin(Checker *c, Merge *merge) {
    *merge = (Merge){.outer = c->flow.merge,
                     .log_length = c->flow.log_length,
                     .paths_waiting = c->flow.paths_waiting,
                     .began = ++c->steps,
                     .value = NEVER};
    c->flow.merge = merge;
}

void merge_begin_at_loop(Checker *c, Merge *merge) {
    merge_begin(c, merge);
    merge->is_at_loop = true;
}

/* A cell that this path is the first to change was unchanged on the paths before it, if it existed
 * then. The first write in the log says what it held. */
static void note_changes(Checker *c, Merge *merge) {
    const Flow *flow = &c->flow;
    spend(c, (flow->log_length - merge->log_length) / 4);
    for (size_t i = merge->log_length; i < flow->log_length; i++) {
        AbstractCell *cell = flow->log[i].cell;
        if (lookup_get(&merge->by_cell, cell))
            continue;
        bool existed = merge->arrivals > 0 && cell->born < merge->last_arrival;
        CellChange *change = NEW(c, CellChange);
        *change = (CellChange){.next = merge->changes,
                               .cell = cell,
                               .value = existed ? flow->log[i].before : cell->value};
        merge->changes = change;
        lookup_set(&merge->by_cell, &c->arena, cell, change);
    }
    for (CellChange *change = merge->changes; change; change = change->next)
        change->value = join(c, change->value, change->cell->value);
}

void merge_branch(Checker *c, Merge *merge, const Node *cause, const AbstractValue *value) {
    if (c->flow.is_dead)
        return;
    note_changes(c, merge);
    merge->value = join(c, merge->value, value);
    merge->last_arrival = ++c->steps;
    if (merge->arrivals++ == 0 && cause)
        merge->cause = span_of(c, cause);
    c->flow.paths_waiting++;
    if (!merge->is_at_loop && c->flow.branches_waiting++ == 0) {
        c->flow.doubt_began = c->steps;
        c->flow.doubt_is_in_std = c->script->module->source.is_std;
    }
}

void merge_arrive(Checker *c, Merge *merge, const Node *cause, const AbstractValue *value) {
    if (!c->flow.is_dead && c->flow.paths_waiting == merge->paths_waiting && !merge->arrivals) {
        merge->is_settled = true;
        merge->value = value;
    } else {
        merge_branch(c, merge, cause, value);
    }
    c->flow.is_dead = true;
}

void merge_jump(Checker *c, Merge *merge, const Node *cause, const AbstractValue *value,
                Truth is_taken) {
    if (is_taken == YES)
        merge_arrive(c, merge, cause, value);
    else if (is_taken == MAYBE)
        merge_branch(c, merge, cause, value);
}

/* A cell made since the merge began cannot be reached from the state that is restored, but a parked
 * path may hold it. So the cell keeps its value, and its place in the log. */
static void undo_writes(Flow *flow, const Merge *merge) {
    size_t kept = merge->log_length;
    for (size_t i = flow->log_length; i-- > merge->log_length;)
        if (flow->log[i].cell->born < merge->began)
            flow->log[i].cell->value = flow->log[i].before;
    for (size_t i = merge->log_length; i < flow->log_length; i++)
        if (flow->log[i].cell->born >= merge->began)
            flow->log[kept++] = flow->log[i];
    flow->log_length = kept;
}

const AbstractValue *merge_finish(Checker *c, Merge *merge, const AbstractValue *value) {
    Flow *flow = &c->flow;
    merge_arrive(c, merge, NULL, value);
    flow->merge = merge->outer;
    flow->is_dead = !merge->is_settled && !merge->arrivals;
    if (!merge->arrivals)
        return merge->value;

    flow->paths_waiting -= merge->arrivals;
    flow->branches_waiting -= merge->is_at_loop ? 0 : merge->arrivals;
    spend(c, (flow->log_length - merge->log_length) / 4);
    undo_writes(flow, merge);
    for (const CellChange *change = merge->changes; change; change = change->next) {
        merge->has_widened |=
            change->cell->born < merge->began && change->cell->value != change->value;
        cell_write(c, change->cell, change->value);
    }
    return merge->value;
}

const Merge *undecided_merge(const Merge *merge) {
    while (merge && !merge->arrivals)
        merge = merge->outer;
    return merge;
}
