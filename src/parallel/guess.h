/* guess.h: a read that an item makes before its turn (turn.h), and the check of it afterwards.
 *
 * The check makes the same call again, and compares digests of the results. So it needs to know
 * nothing of links, of the spellings of a path, or of what the items between have done. A file that
 * has kept its stamp (disk.h) is not read again. */
#ifndef TWILL_PARALLEL_GUESS_H
#define TWILL_PARALLEL_GUESS_H

#include "vm/builtin.h"

/* Runs a builtin that reads a file or asks a question, and passes the guess on. */
BuiltinFn guess_answer;

/* In the item's turn. */
bool guess_is_right(Machine *machine, Chars guess);

#endif
