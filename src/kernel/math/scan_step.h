/* scan_step.h: the formula of each ScanKind. */
#ifndef TWILL_KERNEL_MATH_SCAN_STEP_H
#define TWILL_KERNEL_MATH_SCAN_STEP_H

#include "kernel/scan_kind.h"
#include "kernel/simd/simd.h"

/* The result that follows y. Only SCAN_RECURRENCE reads a. */
ALWAYS_INLINE Real scan_step(ScanKind kind, Real y, Real x, Real a) {
    switch (kind) {
    case SCAN_SUM:
        return y + x;
    case SCAN_PRODUCT:
        return y * x;
    case SCAN_RECURRENCE:
        return y * a + x;
    case SCAN_GREATEST:
        return UNLIKELY(!(x <= y)) && !__builtin_isnan(y) ? x : y;
    default:
        return UNLIKELY(!(x >= y)) && !__builtin_isnan(y) ? x : y;
    }
}

#endif
