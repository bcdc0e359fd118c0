/* complete.h: what Tab offers in a session. */
#ifndef TWILL_API_COMPLETE_H
#define TWILL_API_COMPLETE_H

#include "api/session.h"

/* Keywords, the session's names and the builtins; a record's fields or a module's members after a
 * dot; std's modules after `import "`; and after `:help `, what that describes. They are sorted
 * Strs, of which the last *typed bytes before the cursor are the start. */
List *complete_entry(const Session *session, Chars before, size_t *typed);

#endif
