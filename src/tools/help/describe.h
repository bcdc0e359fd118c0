/* describe.h: documentation as pages of text, for `twill help NAME` and for sessions.
 * The results are temporaries. */
#ifndef TWILL_TOOLS_HELP_DESCRIBE_H
#define TWILL_TOOLS_HELP_DESCRIBE_H

#include "tools/help/topic.h"

/* A module is shown with a list of what it holds. */
Text *describe_topic(const Topic *topic);

/* All that the name may mean, or NULL if that is nothing. `std` lists the modules, and `builtins`
 * the builtins. */
Text *describe_name(const char *name);

/* The message for such a name. */
const char *describe_unknown(const char *name);

#endif
