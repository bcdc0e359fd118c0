/* reals.h: a loop over the two compute types that does not depend on the order of DType. */
#ifndef TWILL_TESTS_KERNEL_REALS_H
#define TWILL_TESTS_KERNEL_REALS_H

#include "kernel/dtype_table.h"

/* For a loop that starts at F32 and goes on while dtype_is_real(). */
static inline DType next_real(DType real) {
    return real == F32 ? F64 : BOOL;
}

#endif
