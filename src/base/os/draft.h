/* draft.h: writes a file that takes the place of the old one whole, or not at all.
 *
 * The bytes go to a new file in the same folder. draft_commit() syncs it, renames it and syncs the
 * folder. A draft is a temporary: one that is released first leaves nothing. Where the system
 * allows, it has no name until then, so neither does a kill.
 *
 * A symbolic link is followed and stays a link, and the old file's permissions carry over. A plain
 * file is never written in place. Anything else, such as a pipe or the standard output, is written
 * directly. A draft's functions fail, naming the path, if the system does. */
#ifndef TWILL_BASE_OS_DRAFT_H
#define TWILL_BASE_OS_DRAFT_H

#include "base/text/text.h"

typedef struct Draft Draft;

/* The path must outlive the draft. */
Draft *draft_open(Chars path);

/* A draft with no file, which hands its bytes to a function. The last go when it is committed. */
typedef void SinkFn(void *data, Chars bytes);
Draft *draft_open_sink(SinkFn *sink, void *data);

/* Small writes are gathered, and large ones are not copied. */
void draft_write(Draft *draft, const void *bytes, size_t length);

static inline void draft_write_byte(Draft *draft, char byte) {
    draft_write(draft, &byte, 1);
}

void draft_commit(Draft *draft);

/* Opens, writes and commits a draft. */
void replace_file(Chars path, Chars contents);

/* For a program's own text files, of which it may make thousands, so it waits for the disk only if
 * there is an old file. Returns the message instead of failing, or NULL if all went well. */
const char *try_replace_file(Chars path, Chars contents);

#endif
