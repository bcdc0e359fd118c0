/* discover.h: turns the paths on a command line into a list of files. */
#ifndef TWILL_TOOLS_CLI_DISCOVER_H
#define TWILL_TOOLS_CLI_DISCOVER_H

#include "tools/cli/commands.h"
#include "value/list.h"

/* Adds the file itself or, for a folder, each file at any depth whose name has the ending.
 * Links to folders are not followed. Returns NULL, or the first thing that could not be read
 * and why. */
const char *discover_files(List *files, const char *path, const char *ending);

/* The Strs in order of their bytes, each once, as a new list. */
List *sorted_and_unique(const List *files);

/* Takes one file, shows any fault in it, and returns an exit status. It must not fail. */
typedef int SourceFn(const char *path, void *data);

/* Calls `each` on the files that the words name, flags aside, and on the .tw files in the folders:
 * once each and in order, whatever became of those before. A file that is named keeps the
 * spelling that was typed. Returns the worst status, and STATUS_USAGE if there is no file. */
int for_each_source(const char *command, Words words, SourceFn *each, void *data);

#endif
