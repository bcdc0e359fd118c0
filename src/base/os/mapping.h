/* mapping.h: a file's bytes in memory, read only, fetched as they are touched, and never changing.
 *
 * A mapping holds a read lease (see fcntl(2)) on its file. A process that would write to the file
 * or cut it short is made to wait, and this one gets SIGIO. It then puts a copy in the place of the
 * mapped pages, and gives up the lease.
 *
 * Signals belong to the host, so nothing is mapped until it promises to pass them on. */
#ifndef TWILL_BASE_OS_MAPPING_H
#define TWILL_BASE_OS_MAPPING_H

#include "base/os/file.h"

typedef struct Mapping {
    Object object;
    Chars contents;
    size_t file_bytes; /* how many of those are the file's own pages, or their copy */
    int lease;         /* the descriptor that holds it, or -1 */
    bool is_copied;
    Text *name; /* for messages */
    struct Mapping *next, **link;
} Mapping;

/* Maps `size` bytes of a file that is open for reading only, and may then be closed. The ending
 * seems to follow them. Returns a temporary, or NULL if there is no lease to be had: the file is
 * another user's, is open for writing, or is not on a local disk. */
Mapping *mapping_open(const File *file, size_t size, Chars path, Chars ending);

/* For the host. These are safe on any thread. */

/* Reports that the bytes of a mapping cannot be trusted, and ends the process. */
typedef void LossFn(const char *name, const char *problem);

/* Call before any other thread starts. It promises the three calls below. */
void mappings_allow(LossFn *on_loss);

/* Call on SIGIO, but not in a handler. */
void mappings_yield(void);

/* Call in the handler of SIGBUS. It returns if the address is in no mapping. */
void mappings_blame(const void *address);

/* Call as the process ends. */
void mappings_finish(void);

#endif
