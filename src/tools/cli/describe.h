/* describe.h: prints documentation, for `twill help NAME` and the REPL's `:help NAME`. */
#ifndef TWILL_TOOLS_CLI_DESCRIBE_H
#define TWILL_TOOLS_CLI_DESCRIBE_H

#include "tools/help/topic.h"

/* A module is shown with a list of what it holds. */
void describe_topic(const Topic *topic);

/* Describes all that the name may mean. If that is nothing, says so on standard error and returns
 * false. `std` lists the modules, and `builtins` the builtins. */
bool describe_name(const char *name);

#endif
