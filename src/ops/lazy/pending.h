/* pending.h: lazy evaluation of elementwise operations, whose results are pending until read.
 *
 * On a large array an elementwise operation only adds a node to the expression
 * graph. When the elements are needed, the whole expression is fused into one
 * pass. Arrays are immutable, so it does not matter when that is: a write to an
 * operand finds it shared, and copies it first. See docs/fusion.md. */
#ifndef TWILL_OPS_LAZY_PENDING_H
#define TWILL_OPS_LAZY_PENDING_H

#include "base/runtime.h"
#include "ir/expression.h"

enum { USUAL_FUSION_THRESHOLD = 4096 };

/* Whether an elementwise result of this many elements is left pending. */
static inline bool fusion_defers(size_t count) {
    size_t threshold = runtime()->fusion.threshold;
    return count >= MIN_LAZY && count >= (threshold ? threshold : USUAL_FUSION_THRESHOLD);
}

/* Sets the least such count, which is taken as at least MIN_LAZY. SIZE_MAX turns fusion off. */
void fusion_set_threshold(size_t count);

/* Obeys TWILL_FUSE, and fails if it is neither 0 nor 1. */
void fusion_read_environment(void);

/* The step's result, pending unless fusion is off. It is large, or goes to the device. The operands
 * are not traced, and those that it broadcasts are stored. It fails as array_new would if no memory
 * could hold the result, which could take days to read. */
Array *fusion_defer(Step step, Form form);

/* A hint that x may be read again after its next use. It changes only the speed. */
static inline void array_expect_read(Array *x, Demand demand) {
    Pending *pending = pending_of(x);
    if (pending && pending->demand < demand)
        pending->demand = demand;
}

#endif
