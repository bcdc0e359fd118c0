#include "check/flow.h"

#include "base/memory.h"
#include "check/checker.h"
#include "check/finding.h"
#include "check/join.h"
#include "check/share.h"

typedef struct Write {
    Cell *cell;
    const Fact *before;
} Write;

/* A cell, and the join of what it held on the paths that have arrived. */
typedef struct Change {
    struct Change *next;
    Cell *cell;
    const Fact *fact;
} Change;

void flow_reset(Flow *flow) {
    memory_free(flow->log, flow->log_capacity * sizeof(Write));
    *flow = (Flow){0};
}

void cell_write(Checker *c, Cell *cell, const Fact *fact) {
    Flow *flow = &c->flow;
    if (flow->is_dead || cell->fact == fact)
        return;
    if (cell->is_shared)
        note_shared_write(c, cell, fact);
    c->generation += cell->is_captured;
    if (flow->log_length == flow->log_capacity)
        flow->log =
            memory_reserve(flow->log, &flow->log_capacity, flow->log_length + 1, sizeof(Write));
    flow->log[flow->log_length++] = (Write){cell, cell->fact};
    cell->fact = fact;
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
        Cell *cell = flow->log[i].cell;
        if (lookup_get(&merge->by_cell, cell))
            continue;
        bool existed = merge->arrivals > 0 && cell->born < merge->last_arrival;
        Change *change = NEW(c, Change);
        *change = (Change){merge->changes, cell, existed ? flow->log[i].before : cell->fact};
        merge->changes = change;
        lookup_set(&merge->by_cell, &c->arena, cell, change);
    }
    for (Change *change = merge->changes; change; change = change->next)
        change->fact = join(c, change->fact, change->cell->fact);
}

void merge_branch(Checker *c, Merge *merge, const Node *cause, const Fact *value) {
    if (c->flow.is_dead)
        return;
    note_changes(c, merge);
    merge->value = join(c, merge->value, value);
    merge->last_arrival = ++c->steps;
    if (merge->arrivals++ == 0 && cause)
        merge->cause = span_of(c, cause);
    c->flow.paths_waiting++;
    if (!merge->is_at_loop && c->flow.branches_waiting++ == 0)
        c->flow.doubt_began = c->steps;
}

void merge_arrive(Checker *c, Merge *merge, const Node *cause, const Fact *value) {
    if (!c->flow.is_dead && c->flow.paths_waiting == merge->paths_waiting && !merge->arrivals) {
        merge->is_settled = true;
        merge->value = value;
    } else {
        merge_branch(c, merge, cause, value);
    }
    c->flow.is_dead = true;
}

/* A cell made since then cannot be reached from the state that is restored, but a parked path may
 * hold it. So it keeps its fact, and its place in the log. */
static void wind_back(Flow *flow, const Merge *merge) {
    size_t kept = merge->log_length;
    for (size_t i = flow->log_length; i-- > merge->log_length;)
        if (flow->log[i].cell->born < merge->began)
            flow->log[i].cell->fact = flow->log[i].before;
    for (size_t i = merge->log_length; i < flow->log_length; i++)
        if (flow->log[i].cell->born >= merge->began)
            flow->log[kept++] = flow->log[i];
    flow->log_length = kept;
}

const Fact *merge_finish(Checker *c, Merge *merge, const Fact *value) {
    Flow *flow = &c->flow;
    merge_arrive(c, merge, NULL, value);
    flow->merge = merge->outer;
    flow->is_dead = !merge->is_settled && !merge->arrivals;
    if (!merge->arrivals)
        return merge->value;

    flow->paths_waiting -= merge->arrivals;
    flow->branches_waiting -= merge->is_at_loop ? 0 : merge->arrivals;
    spend(c, (flow->log_length - merge->log_length) / 4);
    wind_back(flow, merge);
    for (const Change *change = merge->changes; change; change = change->next) {
        merge->has_widened |=
            change->cell->born < merge->began && change->cell->fact != change->fact;
        cell_write(c, change->cell, change->fact);
    }
    return merge->value;
}

/* Loops */

/* A join moves only a few steps towards the unknown, but a value can nest deeper at each turn. */
static void forget_changes(Checker *c, const Merge *head) {
    for (const Change *change = head->changes; change; change = change->next) {
        Cell *cell = change->cell;
        if (cell->born < head->began) {
            share(c, cell->fact);
            cell_write(c, cell, cell->is_contents ? fact_any(cell->fact->kind) : UNKNOWN);
        }
    }
}

/* Each trial takes a turn from the present state and joins the outcome to it. If that changes
 * anything, the turn was judged on too narrow a state, and its findings are withdrawn. */
void repeat_any_number(Checker *c, const Node *cause, TurnFn *turn, void *loop) {
    enum { PATIENCE = 4 };
    struct Complaint *complaints = c->complaints;
    Time began = c->steps, oldest_loss = c->oldest_loss, oldest_overwrite = c->oldest_overwrite;
    c->trials++;
    for (size_t trial = 1; !c->flow.is_dead; trial++) {
        c->oldest_loss = c->oldest_overwrite = SIZE_MAX;
        Merge head;
        merge_begin_at_loop(c, &head);
        merge_branch(c, &head, cause, NEVER);
        turn(c, loop, OPEN);
        merge_finish(c, &head, NEVER);

        oldest_loss = min_size(oldest_loss, c->oldest_loss);
        oldest_overwrite = min_size(oldest_overwrite, c->oldest_overwrite);
        if (!head.has_widened && c->oldest_loss >= head.began && c->oldest_overwrite > began)
            break;
        withdraw_complaints(c, complaints);
        if (trial >= PATIENCE)
            forget_changes(c, &head);
    }
    c->trials--;
    c->oldest_loss = oldest_loss;
    c->oldest_overwrite = oldest_overwrite;
}

static bool is_worth_another_turn(const Checker *c, Time began, Dim done, Dim count) {
    enum {
        FEW_TURNS = 32,
        STEPS_OF_FEW_TURNS = 40000,
        FIRST_TURNS = 3,
        STEPS_OF_FIRST_TURNS = 500
    };
    Time spent = c->steps - began;
    if (is_pressed(c))
        return false;
    if (done == 0 || count - done == 1 || (done < FIRST_TURNS && spent < STEPS_OF_FIRST_TURNS))
        return true;
    double allowed = count <= FEW_TURNS ? STEPS_OF_FEW_TURNS : STEPS_OF_A_LOOP;
    return (double)spent / (double)done * (double)count <= allowed;
}

/* What has counted or grown so far will go on doing so. To widen it now spares a trial. */
static void widen_what_moves(Checker *c, Time began, size_t first_write) {
    for (size_t i = c->flow.log_length; i-- > first_write;) {
        Cell *cell = c->flow.log[i].cell;
        const Fact *before = c->flow.log[i].before, *now = cell->fact;
        bool has_counted = rank_of(before) == 0 && rank_of(now) == 0;
        bool has_grown = cell->is_contents && now->kind == FACT_LIST &&
                         now->parts.length != before->parts.length;
        if (cell->born <= began && (has_counted || has_grown))
            cell_write(c, cell, join(c, now, before));
    }
}

/* An index that runs over an end does so on the last turn, and a fault that every later turn has is
 * sure to be reached there. So the last turn is taken as itself if there is a sign of either. */
void repeat(Checker *c, const Node *cause, Dim count, TurnFn *turn, void *loop) {
    Time began = c->steps++;
    size_t first_write = c->flow.log_length;
    Dim done = 0;
    while (done < count && !c->flow.is_dead && is_worth_another_turn(c, began, done, count))
        turn(c, loop, done++);
    if (done == count)
        return;
    widen_what_moves(c, began, first_write);
    const struct Complaint *complaints = c->complaints;
    size_t unknown_subscripts = c->unknown_subscripts;
    repeat_any_number(c, cause, turn, loop);
    bool has_sign = c->complaints != complaints || c->unknown_subscripts != unknown_subscripts;
    if (has_sign && count != OPEN && !c->flow.is_dead && !is_pressed(c))
        turn(c, loop, count - 1);
}
