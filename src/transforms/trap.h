/* trap.h: `twill run --trap-nan`, which fails where a NaN is first made.
 *
 * It watches what a program can see: the result of each operator and builtin, and
 * each share of a cotangent. A NaN that an operation makes and hides again, as a
 * derivative rule does under a zero cotangent, is not an error. */
#ifndef TWILL_TRANSFORMS_TRAP_H
#define TWILL_TRANSFORMS_TRAP_H

#include "base/runtime.h"
#include "tensor/array.h"

static inline NanTrapState *nan_trap_state(void) {
    return &runtime()->nan_trap;
}

/* For the rest of the runtime's life, and before it makes any array. It turns fusion off. */
void nan_trap_set(void);

/* Whether x or a tangent that it carries has a NaN. x may be NULL or hollow. */
bool array_holds_nan(const Array *x);

#endif
