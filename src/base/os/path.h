/* path.h: paths as text. The disk is asked only whether a name is a symbolic link.
 *
 * Only a slash separates. A result is a new temporary, or part of an argument. */
#ifndef TWILL_BASE_OS_PATH_H
#define TWILL_BASE_OS_PATH_H

#include "base/text/text.h"

static inline bool path_is_absolute(Chars path) {
    return path.length > 0 && path.bytes[0] == '/';
}

bool path_is_link(Chars path);

/* Merges repeated slashes, drops "." and a final slash, and cancels "name/.." unless the name is a
 * link, so the result leads where the path did. A relative path starts at the folder, and stays
 * relative. Nothing lies above the root. A path with nothing left is ".". */
Text *path_normalize_in(Chars folder, Chars path);

static inline Text *path_normalize(Chars path) {
    return path_normalize_in(chars_of("."), path);
}

/* path as it is if absolute, or else joined to folder and normalised. It ends in a NUL. */
Chars path_resolve(Chars folder, Chars path);

/* What follows the last slash, final slashes aside; "/" if there is nothing else. */
Chars path_base(Chars path);

/* What precedes the last slash, final slashes aside; "/" if that is empty, "." if no slash. */
Chars path_folder(Chars path);

/* The name in the same folder as the path. It is not normalised. */
const char *path_beside(const char *path, const char *name);

/* The base from its last dot on, unless that dot is its first byte; or else empty. */
Chars path_extension(Chars path);

/* For messages: in quotes, and whole unless it is too long to name a file. */
const char *quoted_path(Chars path);

#endif
