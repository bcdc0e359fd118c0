/* cgroup.h: the limits that Linux's control groups, of version 1 or 2, put on a process.
 *
 * Each is the tightest among the process's own group and those above it, or SIZE_MAX if there is
 * none. `proc` is the folder with the process's files `cgroup` and `mountinfo`. */
#ifndef TWILL_BASE_CGROUP_H
#define TWILL_BASE_CGROUP_H

#include "base/common.h"

#define OWN_PROC "/proc/self"

/* How many processors its share of time could keep busy, rounded up. */
size_t cgroup_processors(const char *proc);

size_t cgroup_bytes(const char *proc);

#endif
