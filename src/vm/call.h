/* call.h: calling a function value from C. */
#ifndef TWILL_VM_CALL_H
#define TWILL_VM_CALL_H

#include "value/table.h"

/* The arguments are borrowed and the result is a temporary. The function may run any twill
 * code, so a caller in a loop cuts the temporaries back each time round. */
Value call_value(Machine *machine, Value function, const Value *values, size_t count);
Value call_named(Machine *machine, Value function, const Value *values, size_t count,
                 const Entry *named, size_t named_count);

#endif
