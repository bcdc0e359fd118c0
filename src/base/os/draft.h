/* draft.h: writes a file that takes the place of the old one whole, or not at all.
 *
 * The bytes go to a new file in the same folder, which draft_commit() syncs and
 * renames. A draft is a temporary: one that is released first leaves nothing.
 * Where the system allows, it has no name until then, so neither does a kill.
 *
 * A symbolic link is followed and stays a link, and the old file's permissions
 * carry over. What is not a plain file, such as a pipe or the standard output,
 * is written directly. A draft's functions fail, naming the path, if the system does. */
#ifndef TWILL_BASE_OS_DRAFT_H
#define TWILL_BASE_OS_DRAFT_H

#include "base/text/text.h"

typedef struct Draft Draft;

/* The path must outlive the draft. */
Draft *draft_open(Chars path);

/* Small writes are gathered, and large ones are not copied. */
void draft_write(Draft *draft, const void *bytes, size_t length);

static inline void draft_write_byte(Draft *draft, char byte) {
    draft_write(draft, &byte, 1);
}

void draft_commit(Draft *draft);

/* For a program's own text files, of which it may write thousands, so it does not wait for the
 * disk. A file that cannot be replaced is overwritten. Returns false with the reason in errno. */
bool write_whole_file(Chars path, Chars contents);

#endif
