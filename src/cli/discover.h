/* discover.h: turns the paths on a command line into a list of files. */
#ifndef TWILL_DISCOVER_H
#define TWILL_DISCOVER_H

#include "runtime/list.h"

/* Adds the file itself or, for a folder, each file at any depth whose name has the ending.
 * Links to folders are not followed. Returns NULL, or what could not be read and why. */
const char *discover_files(List *files, const char *path, const char *ending);

/* The Strs in order of their bytes, each once, as a new list. */
List *sorted_and_unique(const List *files);

#endif
