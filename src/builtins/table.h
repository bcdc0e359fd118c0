/* table.h: every builtin, by family. */
#ifndef TWILL_BUILTINS_TABLE_H
#define TWILL_BUILTINS_TABLE_H

#include "vm/builtin.h"

/* Each family ends with an entry that has no name, and the list ends with NULL. */
extern const Builtin *const builtin_families[];

/* NULL if there is none. */
const Builtin *builtin_named(Chars name);

#endif
