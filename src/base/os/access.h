/* access.h: passes a file's owner, mode, ACL and extended attributes to its replacement. */
#ifndef TWILL_BASE_OS_ACCESS_H
#define TWILL_BASE_OS_ACCESS_H

#include <sys/stat.h>

#include "base/os/file.h"

/* `old` is the status of the file at the path. Returns false with the reason in errno.
 *
 * Only the superuser may give a file away, so anyone else's stays their own. If it cannot join the
 * old file's group either, its own group gets no more rights than everybody had. */
bool inherit_access(const File *file, const char *path, const struct stat *old);

#endif
