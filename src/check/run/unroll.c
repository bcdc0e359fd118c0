/* Loop unrolling. A loop is taken turn by turn while that is cheap, and its remaining turns are
 * summarised by a fixed point. */
#include "check/domain/join.h"
#include "check/domain/sequence.h"
#include "check/run/interpretation.h"
#include "check/walk/loop.h"

typedef struct {
    Time began;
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
        drift.changes_length |= is_resized;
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
        if (cell->born <= began && (has_counted || has_grown))
            cell_write(c, cell, join(c, now, before));
    }
}

/* An index that runs over an end does so on the last turn, and a failure that every later turn has
 * is sure to be reached there. So the last turn is taken as itself if there is a sign of either. */
void unroll(Checker *c, const Node *cause, Dim count, TurnFn *turn, void *loop) {
    Unrolling progress = {.began = c->steps++, .count = count};
    size_t first_write = c->flow.log_length;
    while (progress.done < count && !c->flow.is_dead && is_worth_another_turn(c, &progress)) {
        progress.latest_write = c->flow.log_length;
        turn(c, loop, progress.done++);
    }
    if (progress.done == count)
        return;
    widen_what_moves(c, progress.began, first_write);
    const struct Raised *raised_so_far = c->log.all;
    size_t unknown_subscripts = interpretation(c)->unknown_subscripts;
    repeat_to_fixed_point(c, cause, turn, loop);
    bool has_sign =
        c->log.all != raised_so_far || interpretation(c)->unknown_subscripts != unknown_subscripts;
    if (has_sign && count != OPEN && !c->flow.is_dead && !is_short_of_steps(c))
        turn(c, loop, count - 1);
}
