/* scalar_code.h: a scalar program as machine code. */
#ifndef TWILL_SCHEDULE_SCALAR_CODE_H
#define TWILL_SCHEDULE_SCALAR_CODE_H

#include "schedule/scalar_program.h"

typedef void ScalarCodeFn(RunSlot *slots, double *spills);

/* A temporary whose entry is a ScalarCodeFn, or NULL if this machine can run none. It points at the
 * actions and at the program's constants, and needs room for *spill_count values. */
MachineCode *scalar_code_compile(const ScalarProgram *program, const Action *actions,
                                 size_t *spill_count);

#endif
