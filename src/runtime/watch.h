/* watch.h: operators and builtins while the trap of tensor/trap.h is set. */
#ifndef TWILL_WATCH_H
#define TWILL_WATCH_H

#include "runtime/builtin.h"
#include "runtime/operator.h"
#include "tensor/trap.h"

/* Each fails if its result has a NaN that its operands do not explain. */
Value watched_operate(Operator op, Value a, Value b);
Value watched_builtin(const Args *args);

#endif
