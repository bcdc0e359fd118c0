/* progress.h: a loop's progress bar, on the terminal that standard error goes to.
 *
 *     epoch 2/10  batch  42% ██████████░░░░░░░░░░░░░░ 420/1000  35.2/s  0:16 left
 *
 * Nested loops share the one line, and the innermost has the bar. Whatever else writes to the
 * terminal calls progress_hide() first, so the bar leaves no trace among its text. */
#ifndef TWILL_BASE_TEXT_PROGRESS_H
#define TWILL_BASE_TEXT_PROGRESS_H

#include "base/text/text.h"

typedef struct Progress Progress;

/* A temporary, or NULL if neither a terminal nor a host would show it. The bar goes when it is
 * released, which must be after any that it encloses. */
Progress *progress_start(Chars label, double total);

/* Counts one turn as done. */
void progress_step(Progress *progress);

/* Cannot fail. The bar comes back at a later step. */
void progress_hide(void);

/* After an interrupt, ends the line on which the terminal has echoed the Ctrl-C. */
void progress_end_echo(void);

/* Call after writing to the terminal. The bar comes back at once, unless the text left a line
 * unfinished: then it stays away until that line ends. */
void progress_follow(Chars written);

#endif
