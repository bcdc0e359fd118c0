/* file.h: open files that are safe to hold across a fail().
 *
 * A File is a temporary, and is closed when that is released. A function that
 * returns NULL or false leaves the reason in errno, for the caller to make a
 * failure or an Err of it. */
#ifndef TWILL_BASE_OS_FILE_H
#define TWILL_BASE_OS_FILE_H

#include "base/text/text.h"

typedef struct {
    Object object;
    int descriptor;
} File;

/* path with a final NUL, or NULL if a NUL inside it would make it name another file. */
const char *system_path(Chars path);

/* flags are those of open(). A new file gets mode 0644, less the umask. */
File *file_open(Chars path, int flags);

/* Whether the path stands for one of the process's own descriptors, as /dev/stdout does. */
bool is_open_stream(const char *path);

/* Opens an empty file for writing. An open stream carries on from where it stands
 * instead, so that nothing is lost when that stream goes to a file. A file that is mapped
 * is refused, since its tensors would lose their elements. */
File *file_create(Chars path);

/* The same, but keeps what the file holds and writes at its end. */
File *file_extend(Chars path);

/* Appends up to `limit` bytes from where the file stands. A pipe will do. */
bool file_read(File *file, Text *into, size_t limit);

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
