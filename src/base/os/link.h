/* link.h: where a chain of symbolic links leads.
 *
 * /dev/stdout and /dev/fd/N lead to a link in /proc that stands for an open descriptor. Its text is
 * only the name that the file once had, so it is not followed. */
#ifndef TWILL_BASE_OS_LINK_H
#define TWILL_BASE_OS_LINK_H

#include "base/common.h"

/* The end of the chain, whether or not a file is there yet. It is a link only if it stands for a
 * descriptor, or if the chain is a loop. */
const char *follow_links(const char *path);

/* The descriptor of this process that the path leads to, or -1. */
int own_descriptor(const char *path);

#endif
