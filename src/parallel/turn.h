/* turn.h: speculative execution, which lets items read files that earlier items may write.
 *
 * An item's *turn* comes when all those before it have ended. What it reads before then is only a
 * *guess* (guess.h). It goes on at once, but holds back its output, and checks its guesses in its
 * turn before it acts, fails or ends. If one was wrong, the item runs again from its start. So a
 * call has the outcome that `map` would, and no item runs more than twice.
 *
 * None of this is needed in a call whose function cannot act. The functions here are for the item
 * that this thread is running. */
#ifndef TWILL_PARALLEL_TURN_H
#define TWILL_PARALLEL_TURN_H

#include "parallel/job.h"

typedef struct {
    FileView files;
    List *held; /* the kind and contents of each event from the first unchecked guess on */
    bool has_guessed_wrongly;

    /* For each kind of output: how many events have been posted, and how many of those a second
     * run has yet to repeat. */
    size_t posted[2], repeats[2];
} ItemTurn;

/* Each comes before a run of the item. The first makes a temporary that must outlast both. */
void turn_begin(void);
void turn_begin_again(void);

/* How the item sees files now. Outside any item, they are fixed. */
FileView turn_files(void);

/* Posts output or a guess, or holds it back. */
void turn_pass_on(EventKind kind, Chars contents);

/* An errand has been answered. */
void turn_has_come(void);

/* Waits for the item's turn if it has unchecked guesses, and gives whether all were right. If not,
 * the item is called off. */
bool turn_check_guesses(void);

#endif
