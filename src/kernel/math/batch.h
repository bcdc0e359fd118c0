/* batch.h: interleaves a formula over several vectors, for instruction-level parallelism.
 *
 * A polynomial is one long dependency chain. A processor's out-of-order window is too short to
 * overlap whole chains, so the hottest formulas interleave them in the source. */
#ifndef TWILL_KERNEL_MATH_BATCH_H
#define TWILL_KERNEL_MATH_BATCH_H

#include "kernel/math/lanes.h"

/* The portable build gains no speed from interleaving, only code size. */
#ifdef ISA_PORTABLE
enum { BATCH = 1 };
#else
enum { BATCH = 4 };
#endif

typedef struct {
    Vec v[BATCH];
} VecBatch;

typedef VecBatch BatchFormula(VecBatch x);

#define EACH(i) UNROLL for (int i = 0; i < BATCH; i++) /* NOLINT(bugprone-macro-parentheses) */

ALWAYS_INLINE VecBatch batch_of(Vec x) {
    VecBatch batch;
    EACH(i) batch.v[i] = x;
    return batch;
}

/* Applies a batched formula to one vector. The compiler drops the unused rest of the batch. */
#define ALONE(formula, x) formula(batch_of(x)).v[0]

ALWAYS_INLINE VecBatch batch_square(VecBatch x) {
    EACH(i) x.v[i] *= x.v[i];
    return x;
}

/* One step of Horner's rule. */
ALWAYS_INLINE VecBatch batch_step(VecBatch sum, VecBatch x, Real term) {
    EACH(i) sum.v[i] = vec_fma(sum.v[i], x.v[i], vec_broadcast(term));
    return sum;
}

ALWAYS_INLINE VecBatch batch_polynomial(VecBatch x, CONSTANT Real *terms, int count) {
    VecBatch sum = batch_of(vec_broadcast(terms[count - 1]));
    UNROLL for (int i = count - 2; i >= 0; i--) {
        sum = batch_step(sum, x, terms[i]);
    }
    return sum;
}

#define BATCH_POLYNOMIAL(x, terms) batch_polynomial(x, terms, COUNT_OF(terms))

#endif
