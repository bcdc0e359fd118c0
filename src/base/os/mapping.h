/* mapping.h: a file's bytes in memory, read only, and fetched as they are touched.
 *
 * The bytes last as long as the Mapping, even if the file is removed or another
 * takes its name. Nothing can keep a second process from cutting the file short.
 * A touch of what it cut off ends this one, with status 1 and the file's name. */
#ifndef TWILL_BASE_OS_MAPPING_H
#define TWILL_BASE_OS_MAPPING_H

#include <sys/stat.h>

#include "base/text/text.h"

typedef struct Mapping {
    Object object;
    Chars contents;
    Text *farewell; /* what to say if the file shrinks */
    dev_t device;
    ino_t inode;
    struct Mapping *next, **link;
} Mapping;

/* Maps all of an open file, which is not empty and may then be closed. The ending seems to
 * follow its last byte, and the path is for messages. Returns a temporary, or NULL with the reason
 * in errno. */
Mapping *mapping_open(int descriptor, Chars path, Chars ending);

/* Whether the file with that status is mapped, and so must not be written in place. */
bool is_mapped(const struct stat *status);

#endif
