/* routine_registers.h: register allocation for a routine.
 *
 * A virtual register keeps one home for its whole life. Homes are numbered within a file: first
 * the machine's registers, and then words on the stack. */
#ifndef TWILL_JIT_ROUTINE_REGISTERS_H
#define TWILL_JIT_ROUTINE_REGISTERS_H

#include "jit/routine.h"

/* The lowest registers are homes to nothing. They carry arguments, and operands from the stack. */
enum { GENERAL_SCRATCH = 2, FLOAT_SCRATCH = 3, MOST_HOMES = 240 };

typedef struct {
    uint8_t *homes; /* by virtual register */

    /* By file and home, or NULL if it is never used: a bit for each position. Step i reads at
     * position 2i and writes at 2i + 1. */
    uint64_t *busy[2][MOST_HOMES];
} RoutineHomes;

/* Joins the prologue to the body, removes needless steps, and finds the homes. False if there are
 * too few. */
bool routine_allocate(Routine *routine, const ScalarTarget *target, RoutineHomes *homes);

static inline bool is_busy_after(const RoutineHomes *homes, bool is_float, size_t home,
                                 size_t step) {
    const uint64_t *busy = homes->busy[is_float][home];
    return busy && busy[step / 32] >> (2 * step + 1) % 64 & 1;
}

#endif
