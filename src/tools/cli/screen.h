/* screen.h: checks many files on all cores, to find those of which there is nothing to say.
 *
 * It prints nothing. The caller checks the other files again, in order, for their messages. */
#ifndef TWILL_TOOLS_CLI_SCREEN_H
#define TWILL_TOOLS_CLI_SCREEN_H

#include "value/list.h"
#include "vm/machine.h"

/* For each of the paths, which are Strs, whether its file is known to have no diagnostic, as a
 * temporary. None is if there are too few files or cores to share the work. */
const bool *screen_files(Machine *machine, const List *paths);

#endif
