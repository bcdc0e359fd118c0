/* complete.h: what Tab offers in the REPL. */
#ifndef TWILL_TOOLS_CLI_COMPLETE_H
#define TWILL_TOOLS_CLI_COMPLETE_H

#include "tools/cli/session.h"
#include "tools/terminal/editor.h"

/* Keywords, the session's names and the builtins; a record's fields or a module's members after a
 * dot; std's modules after `import "`; and, in an entry that starts with a colon, the commands
 * and what `:help` describes. `commands` ends with NULL. */
Completions complete_entry(const Session *session, const char *const *commands, Chars before);

#endif
