#include "parallel/turn.h"

#include "base/interrupt.h"
#include "parallel/errand.h"
#include "parallel/guess.h"
#include "parallel/ranks/ranks.h"
#include "parallel/shift.h"

/* With more events than this held, an item waits for its turn. It may be polling for a file. */
enum { MOST_HELD = 1 << 16 };

enum { KIND, CONTENTS, VALUES_PER_EVENT };

void turn_begin(void) {
    Shift *shift = item_shift();
    const PmapJob *job = shift->job;
    shift->turn = job->may_act ? (ItemTurn){.files = FILES_GUESSED, .held = list_new(0)}
                               : (ItemTurn){.files = job->files};
}

/* The output that has been posted came before any wrong guess, so the second run repeats it. */
void turn_begin_again(void) {
    ItemTurn *turn = &item_shift()->turn;
    turn->has_guessed_wrongly = false;
    memcpy(turn->repeats, turn->posted, sizeof turn->repeats);
}

void turn_has_come(void) {
    Shift *shift = item_shift();
    if (shift->job->may_act)
        shift->turn.files = FILES_CURRENT;
}

/* Whether the turn is seen to have come, without an errand. */
static bool is_own_turn(const Shift *shift) {
    return shift->turn.files == FILES_CURRENT ||
           (rank_index() == 0 && shift->job->files != FILES_GUESSED &&
            job_is_first(shift->job, shift->block));
}

static void post(ItemTurn *turn, EventKind kind, Chars contents) {
    bool is_error = kind == EVENT_ERROR_OUTPUT;
    if (turn->repeats[is_error] > 0) {
        turn->repeats[is_error]--;
        return;
    }
    item_post(kind, blob_of(contents));
    turn->posted[is_error]++;
}

/* Gives false at the first wrong guess. */
static bool release_events(Shift *shift, const List *held) {
    for (size_t i = 0; i < held->count; i += VALUES_PER_EVENT) {
        EventKind kind = (EventKind)held->items[i + KIND].i64;
        Chars contents = str_chars(held->items[i + CONTENTS].str);
        if (kind != EVENT_GUESS)
            post(&shift->turn, kind, contents);
        else if (!guess_is_right(shift->machine, contents))
            return false;
    }
    return true;
}

static bool is_holding(const ItemTurn *turn) {
    return turn->held && turn->held->count > 0;
}

bool turn_check_guesses(void) {
    Shift *shift = item_shift();
    ItemTurn *turn = &shift->turn;
    if (!is_holding(turn))
        return !turn->has_guessed_wrongly;
    Mark mark = temporaries_mark();
    if (!is_own_turn(shift))
        errand_await_turn(shift->machine);
    turn_has_come();
    const List *held = list_of(turn->held->items, turn->held->count);
    list_clear(turn->held); /* first, since a check may send an errand */
    turn->has_guessed_wrongly = !release_events(shift, held);
    if (turn->has_guessed_wrongly)
        interrupt_nudge(runtime());
    temporaries_cut(mark);
    return !turn->has_guessed_wrongly;
}

static void notice_turn(Shift *shift) {
    if (!shift->job->may_act || !is_own_turn(shift))
        return;
    turn_has_come();
    turn_check_guesses();
}

FileView turn_files(void) {
    Shift *shift = item_shift();
    if (!shift)
        return FILES_FIXED;
    notice_turn(shift);
    return shift->turn.files;
}

static void hold(ItemTurn *turn, EventKind kind, Chars contents) {
    Mark mark = temporaries_mark();
    list_push(turn->held, i64_value(kind));
    list_push(turn->held, str_value(str_new(contents)));
    temporaries_cut(mark);
}

/* The guesses in a nested call that cannot act are those of the item around it. */
void turn_pass_on(EventKind kind, Chars contents) {
    Shift *shift = item_shift();
    ItemTurn *turn = &shift->turn;
    if (!shift->job->may_act) {
        item_post(kind, blob_of(contents));
    } else if (turn->has_guessed_wrongly) {
        return;
    } else if (kind != EVENT_GUESS && !is_holding(turn)) {
        post(turn, kind, contents);
    } else {
        hold(turn, kind, contents);
        if (is_own_turn(shift) || turn->held->count / VALUES_PER_EVENT > MOST_HELD)
            turn_check_guesses();
    }
}
