/* history.h: the entries that were typed earlier, in this run and in others.
 *
 * They are kept in a text file, oldest first, with a tab before each line of an entry but its
 * first. Each is added as it is made, so sessions can share the file. A file that cannot be read or
 * written only leaves the history short. */
#ifndef TWILL_TOOLS_TERMINAL_HISTORY_H
#define TWILL_TOOLS_TERMINAL_HISTORY_H

#include "base/text/text.h"

enum { HISTORY_LENGTH = 1000 };

typedef struct {
    Object object;
    const char *path; /* or NULL */
    size_t count;     /* of all that were added, of which the last HISTORY_LENGTH are kept */
    Text *entries[HISTORY_LENGTH];
} History;

/* A temporary. The path is borrowed, and may be NULL. */
History *history_load(const char *path);

/* White space at its ends is dropped. A blank entry, or a repeat of the last, is ignored. */
void history_add(History *history, Chars entry);

/* The newest has age 1. NULL if there is none so old. */
const Text *history_at(const History *history, size_t age);

#endif
