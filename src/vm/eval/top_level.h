/* top_level.h: runs a program with the tree-walker. */
#ifndef TWILL_VM_EVAL_TOP_LEVEL_H
#define TWILL_VM_EVAL_TOP_LEVEL_H

#include "vm/machine.h"
#include "vm/module.h"

/* Runs the entry file's top level, and gives the last statement's value as a temporary.
 * Sets *returned if a `return` ended it. */
Value machine_run(Machine *machine, Module *entry, bool *returned);

/* The same where nothing looks at that value, so that an Err fails. Returns whether a `return`
 * ended it. */
bool machine_run_dropping(Machine *machine, Module *entry);

#endif
