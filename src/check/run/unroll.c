/* Loop unrolling. A loop is taken turn by turn while that is cheap, and its remaining turns are
 * summarised by a fixed point. */
#include "check/domain/join.h"
#include "check/domain/number.h"
#include "check/domain/outside.h"
#include "check/domain/sequence.h"
#include "check/run/induction.h"
#include "check/run/interpretation.h"
#include "check/walk/loop.h"
#include "check/walk/walk.h"

typedef struct {
    Time began;
    size_t first_write;
    size_t latest_write; /* where the latest turn's writes start in the log */
    Dim done, count;
} Unrolling;

/* Whether the two have one kind and shape, and so have their parts, to some depth. */
static bool have_same_form(Checker *c, const AbstractValue *a, const AbstractValue *b, int depth) {
    a = contents_of(c, a);
    b = contents_of(c, b);
    if (a == b || a->kind != b->kind)
        return a == b;
    if (a->kind == ABSTRACT_TENSOR)
        return shape_equal(a->tensor.shape, b->tensor.shape);
    if (!is_mutable(a) || !a->parts.items || !b->parts.items || depth == 0)
        return true;
    if (a->parts.length != b->parts.length)
        return false;
    spend(c, (size_t)a->parts.length / 8);
    for (Dim i = 0; i < a->parts.length; i++) {
        bool is_renamed = a->parts.keys && a->parts.keys[i] != b->parts.keys[i];
        if (is_renamed || !have_same_form(c, a->parts.items[i], b->parts.items[i], depth - 1))
            return false;
    }
    return true;
}

/* What a turn has done to the state that was there before the loop. A summary of the later turns
 * would lose the length of what grows or shrinks, and all of what changes form. */
typedef struct {
    bool changes_length, changes_form;
} Drift;

static Drift drift_of_latest_turn(Checker *c, const Unrolling *progress) {
    enum { DEPTH_OF_FORM = 4 };
    Drift drift = {0};
    for (size_t i = progress->latest_write; i < c->flow.log_length; i++) {
        const CellWrite *write = &c->flow.log[i];
        const AbstractValue *before = write->before, *now = write->cell->value;
        if (write->cell->born > progress->began || write->cell->is_of_results)
            continue;
        bool is_resized = before->kind == now->kind && rank_of(before) == rank_of(now) &&
                          length_of(c, before) != length_of(c, now);
        drift.changes_length |= is_resized && !is_open(length_of(c, now));
        drift.changes_form |= !is_resized && !have_same_form(c, before, now, DEPTH_OF_FORM);
    }
    return drift;
}

static bool is_worth_another_turn(Checker *c, const Unrolling *progress) {
    enum { FEW_TURNS = 32, FIRST_TURNS = 3, STEPS_OF_FIRST_TURNS = 500, STEPS_AT_MOST = 40000 };
    Dim done = progress->done, count = progress->count;
    Time spent = c->steps - progress->began;
    if (is_short_of_steps(c))
        return false;
    if (done == 0 || count - done == 1 || (done < FIRST_TURNS && spent < STEPS_OF_FIRST_TURNS))
        return true;
    double all_turns = (double)spent / (double)done * (double)count;
    if (all_turns <= (count <= FEW_TURNS ? STEPS_AT_MOST : STEPS_OF_A_LOOP))
        return true;

    /* More is spent only on a loop of the checked file in which a failure would be an error. */
    if (c->script != c->entry || c->flow.paths_waiting || spent > STEPS_AT_MOST)
        return false;
    Drift drift = drift_of_latest_turn(c, progress);
    return (drift.changes_length && all_turns <= STEPS_AT_MOST) ||
           (drift.changes_form && done < FIRST_TURNS);
}

/* A counter or a growing list will keep changing, so widening it at once saves a trial. */
static void widen_what_moves(Checker *c, Time began, size_t first_write) {
    for (size_t i = c->flow.log_length; i-- > first_write;) {
        AbstractCell *cell = c->flow.log[i].cell;
        const AbstractValue *before = c->flow.log[i].before, *now = cell->value;
        bool has_counted = rank_of(before) == 0 && rank_of(now) == 0;
        bool has_grown = cell->is_contents && now->kind == ABSTRACT_LIST &&
                         now->parts.length != before->parts.length;
        if (cell->born > began || !(has_counted || has_grown))
            continue;
        cell_write(c, cell, has_grown ? with_length(c, &now->parts, OPEN) : join(c, now, before));
    }
}

/* A solver of std nests loops around its callback, and their summaries can give no error. So each
 * gets the steps for a few turns. */
static Time steps_of_std_summary(const Checker *c, const Unrolling *progress) {
    enum { TURNS = 2, STEPS_TO_SPARE = 4000 };
    return STEPS_TO_SPARE +
           TURNS * (c->steps - progress->began) / max_size((size_t)progress->done, 1);
}

/* Summarises the turns that are left. Says whether the last may differ from them: an index that
 * runs over an end does so there, and a failure that every later turn has is sure to be reached. */
static bool summarise(Checker *c, const Unrolling *progress, Induction *induction) {
    induction->first = progress->done;
    if (progress->done > 0)
        induction->progressions = progressions_in_turn(c, progress->began, progress->latest_write);
    widen_what_moves(c, progress->began, progress->first_write);
    const struct Raised *raised_so_far = c->log.all;
    size_t turn_dependence = c->turn_dependence;
    Time deadline = c->deadline;
    if (c->script->module->source.is_std)
        c->deadline = min_size(deadline, c->steps + steps_of_std_summary(c, progress));
    repeat_by_induction(c, induction);
    c->deadline = deadline;
    return c->log.all != raised_so_far || c->turn_dependence != turn_dependence ||
           has_changing_shape(induction);
}

static Unrolling begin_unrolling(Checker *c, Dim count) {
    return (Unrolling){.began = c->steps++, .first_write = c->flow.log_length, .count = count};
}

static void take_next_turn(Checker *c, Unrolling *progress, const Induction *induction) {
    progress->latest_write = c->flow.log_length;
    induction->turn(c, induction->loop, progress->done++);
}

static void take_last_turn(Checker *c, const Induction *induction, Dim count) {
    Dim last = size_difference(c, count, 1);
    skip_to_turn(c, induction, last);
    induction->turn(c, induction->loop, last);
}

/* The last turn of a loop of open length may also be its first. */
static void join_first_state(Checker *c, const Unrolling *progress) {
    Lookup seen = {0};
    for (size_t i = progress->first_write, end = c->flow.log_length; i < end; i++) {
        CellWrite write = c->flow.log[i];
        if (write.cell->born > progress->began || lookup_get(&seen, write.cell))
            continue;
        lookup_set(&seen, &c->arena, write.cell, write.cell);
        cell_write(c, write.cell, join(c, write.cell->value, write.before));
    }
}

static void take_remaining_turns(Checker *c, const Unrolling *progress, Induction *induction) {
    bool may_differ = summarise(c, progress, induction);
    if (progress->count == OPEN || c->flow.is_dead)
        return;
    if (!may_differ || is_short_of_steps(c)) {
        skip_to_turn(c, induction, progress->count);
        return;
    }
    if (is_open(progress->count))
        join_first_state(c, progress);
    take_last_turn(c, induction, progress->count);
}

/* The first turn is taken as itself. The summary of the later ones might hide its failure, as when
 * that leaves the parameters unknown. */
static void unroll_open(Checker *c, Unrolling *progress, Induction *induction) {
    Merge after;
    merge_begin_at_loop(c, &after);
    if (!size_is_at_least(c, progress->count, 1))
        merge_branch(c, &after, induction->cause, NEVER);
    if (is_short_of_steps(c))
        progress->count = OPEN;
    else
        take_next_turn(c, progress, induction);
    if (!c->flow.is_dead)
        take_remaining_turns(c, progress, induction);
    merge_finish(c, &after, NEVER);
}

void unroll(Checker *c, const Node *cause, Dim count, TurnFn *turn, void *loop) {
    Unrolling progress = begin_unrolling(c, count);
    Induction induction = {.cause = cause, .turn = turn, .loop = loop};
    if (is_open(count)) {
        unroll_open(c, &progress, &induction);
        return;
    }
    while (progress.done < count && !c->flow.is_dead && is_worth_another_turn(c, &progress))
        take_next_turn(c, &progress, &induction);
    if (progress.done < count && !c->flow.is_dead)
        take_remaining_turns(c, &progress, &induction);
}

/* `while` */

typedef struct {
    LoopWalk *walk;
    const Induction *induction; /* while the turns are summarised; or NULL */
    Dim count;                  /* of turns in all, if the latest condition has told it; or OPEN */
} WhileLoop;

/* For a condition `a < b` and its like, whose sides get closer by the same step in each turn: the
 * first turn at which it fails. Otherwise OPEN. */
static Dim turns_allowed(Checker *c, const WhileLoop *loop, const AbstractValue *left,
                         const AbstractValue *right) {
    TokenKind op = loop->walk->node->branch.condition->op;
    bool is_reversed = op == TOKEN_GREATER || op == TOKEN_GREATER_EQUAL;
    Dim room = size_difference(c, formula_of(c, is_reversed ? left : right),
                               formula_of(c, is_reversed ? right : left));
    AffineSize gap = size_as_affine(c, room);
    gap.offset += op == TOKEN_LESS_EQUAL || op == TOKEN_GREATER_EQUAL;
    if (gap.base != loop->induction->index || gap.scale > 0 || gap.offset < 1)
        return OPEN;
    Dim count = (gap.offset - gap.scale - 1) / -gap.scale;
    return count > loop->induction->first ? count : OPEN;
}

static bool is_ordering(const Node *node) {
    return node->kind == NODE_BINARY &&
           (node->op == TOKEN_LESS || node->op == TOKEN_LESS_EQUAL || node->op == TOKEN_GREATER ||
            node->op == TOKEN_GREATER_EQUAL);
}

/* Once the count is known, the summary stands only for turns that are taken. */
static Truth goes_on(Checker *c, WhileLoop *loop) {
    const Node *condition = loop->walk->node->branch.condition;
    if (!loop->induction || !is_ordering(condition))
        return truth_of_condition(c, condition, walk(c, condition));
    const AbstractValue *left = walk(c, condition->binary.left);
    const AbstractValue *right = walk(c, condition->binary.right);
    loop->count = turns_allowed(c, loop, left, right);
    const AbstractValue *value = apply_operator(c, condition, left, right);
    return loop->count == OPEN ? truth_of_condition(c, condition, value) : YES;
}

static void take_while_turn(Checker *c, void *data, UNUSED Dim index) {
    LoopWalk *loop = ((WhileLoop *)data)->walk;
    Truth truth = goes_on(c, data);
    /* In std, a loop that may not be entered at all counts as a branch, for is_short_of_steps(). */
    loop->exit.is_at_loop |=
        (truth == YES || !c->script->module->source.is_std) && !loop->exit.arrivals;
    merge_jump(c, &loop->exit, loop->node, NEVER, negation(truth));
    walk_loop_body(c, loop, loop->node->branch.body);
}

/* A parser of std gets the steps to go through a small file that has been read. */
static Time steps_of_a_while(const Checker *c) {
    enum { STEPS_TO_PARSE = 160000 };
    return c->script->module->source.is_std && c->outside->has_text ? STEPS_TO_PARSE
                                                                    : STEPS_OF_A_LOOP;
}

void unroll_while(Checker *c, LoopWalk *walk) {
    WhileLoop loop = {.walk = walk, .count = OPEN};
    Unrolling progress = begin_unrolling(c, OPEN);
    Induction induction = {.cause = walk->node, .turn = take_while_turn, .loop = &loop};
    while (!c->flow.is_dead && !walk->exit.arrivals && !is_short_of_steps(c) &&
           c->steps - progress.began < steps_of_a_while(c))
        take_next_turn(c, &progress, &induction);
    if (c->flow.is_dead)
        return;
    loop.induction = &induction;
    bool may_differ = summarise(c, &progress, &induction);
    loop.induction = NULL;
    if (loop.count == OPEN || c->flow.is_dead)
        return;
    if (may_differ && !is_short_of_steps(c))
        take_last_turn(c, &induction, loop.count);
    skip_to_turn(c, &induction, loop.count);
    goes_on(c, &loop);
    merge_arrive(c, &walk->exit, walk->node, NEVER);
}
