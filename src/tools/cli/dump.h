/* dump.h: a program's final state, as exact text that two runs can be compared by. */
#ifndef TWILL_TOOLS_CLI_DUMP_H
#define TWILL_TOOLS_CLI_DUMP_H

#include "value/value.h"

/* The result, and then each global name in order of its bytes. A temporary. */
Text *canonical_dump(const Machine *machine, Value result);

#endif
