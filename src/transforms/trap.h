/* trap.h: `twill run --trap-nan`, which fails where a NaN is first made.
 *
 * It watches what a program can see: the result of each operator and builtin, and
 * each share of a cotangent. A NaN that an operation makes and hides again, as a
 * derivative rule does under a zero cotangent, is no fault. */
#ifndef TWILL_TRANSFORMS_TRAP_H
#define TWILL_TRANSFORMS_TRAP_H

#include "tensor/array.h"

/* An operator or a builtin, and where the program uses it. */
typedef struct {
    const char *name;
    const struct Span *at;
} Culprit;

typedef struct {
    bool is_set;
    Culprit running; /* graph nodes remember it, to be blamed in the sweep */
} NanTrap;

extern NanTrap nan_trap;

/* For the rest of the process, and before any array is made. It turns fusion off. */
void nan_trap_set(void);

/* Whether x or a tangent that it carries has a NaN. x may be NULL or hollow. */
bool array_holds_nan(const Array *x);

#endif
