/* file.h: open files that are safe to hold across a fail().
 *
 * A File is a temporary, and is closed when that is released. A function that
 * returns NULL or false leaves the reason in errno, for the caller to make a
 * failure or an Err of it. */
#ifndef TWILL_BASE_OS_FILE_H
#define TWILL_BASE_OS_FILE_H

#include <sys/types.h>

#include "base/text/text.h"

typedef struct {
    Object object;
    int descriptor;
    bool is_standard_input;
} File;

/* path with a final NUL, or NULL if a NUL inside it would make it name another file. */
const char *system_path(Chars path);

enum { NEW_FILE_MODE = 0666, PRIVATE_FILE_MODE = 0600 };

/* flags are those of open(). A new file gets the mode, less the umask. */
File *file_open_with_mode(Chars path, int flags, mode_t mode);

static inline File *file_open(Chars path, int flags) {
    return file_open_with_mode(path, flags, NEW_FILE_MODE);
}

/* A path that leads to standard input carries on from where that stands. All who read it share the
 * buffer of C's stdin, so none loses bytes to another. */
File *file_open_to_read(Chars path);

/* Opens a file for writing at its end, and creates it if need be. One of the process's own
 * descriptors, such as /dev/stdout, carries on from where it stands. */
File *file_extend(Chars path);

/* Appends up to `limit` bytes from where the file stands. A pipe will do, but one that goes on too
 * long (docs/limits.md) fails with EFBIG. */
bool file_read(File *file, Text *into, size_t limit);

/* Appends the next line of standard input, with its LF if it has one, or nothing at the end. A line
 * that goes on too long fails with EFBIG. */
bool read_standard_line(Text *into);

/* The most bytes that one call takes from input that may never end. */
size_t stream_limit(void);

/* What errno says of a failed read, for a message. */
const char *read_problem(void);

/* Returns how many bytes it read, which is `length` unless the file ended, or else -1. */
ptrdiff_t file_read_bytes(File *file, void *bytes, size_t length);

bool file_write(File *file, const void *bytes, size_t length);

/* Closes at once, since a failure to write may show only here. */
bool file_close(File *file);

Text *read_whole_file(Chars path);

/* Makes the folder and those above it, unless they are there already. */
bool make_folders(Chars path);

/* Absolute. */
Text *working_directory(void);

#endif
