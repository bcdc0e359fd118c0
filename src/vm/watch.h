/* watch.h: runs operators and builtins while the NaN trap (transforms/trap.h) is set. */
#ifndef TWILL_VM_WATCH_H
#define TWILL_VM_WATCH_H

#include "transforms/trap.h"
#include "vm/builtin.h"
#include "vm/code.h"
#include "vm/operator.h"

/* Each fails if its result has a NaN and no operand has one. */
Value watched_operate(OperatorUse use, Value a, Value b);
Value watched_builtin(const Args *args);

/* Runs a call of `where`. A NaN that its arguments make is an error only if its result has one. */
Value run_guarded(Code *call, Frame *frame);

#endif
