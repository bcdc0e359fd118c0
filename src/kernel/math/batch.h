/* batch.h: several vectors that take each step of a formula together.
 *
 * A polynomial is a chain of operations that each wait for the last. A processor looks too short
 * a way ahead to overlap whole chains, so the hottest formulas interleave them in the source. */
#ifndef TWILL_KERNEL_MATH_BATCH_H
#define TWILL_KERNEL_MATH_BATCH_H

#include "kernel/math/lanes.h"

/* The portable build gains nothing by it and stays small. */
#ifdef ISA_PORTABLE
enum { BATCH = 1 };
#else
enum { BATCH = 4 };
#endif

typedef struct {
    Vec v[BATCH];
} Batch;

typedef Batch BatchFormula(Batch x);

#define EACH(i) UNROLL for (int i = 0; i < BATCH; i++) /* NOLINT(bugprone-macro-parentheses) */

ALWAYS_INLINE Batch batch_of(Vec x) {
    Batch batch;
    EACH(i) batch.v[i] = x;
    return batch;
}

/* The formula for one vector. The compiler drops the work on the rest of the batch. */
ALWAYS_INLINE Vec alone(BatchFormula *formula, Vec x) {
    return formula(batch_of(x)).v[0];
}

ALWAYS_INLINE Batch batch_square(Batch x) {
    EACH(i) x.v[i] *= x.v[i];
    return x;
}

/* One step of Horner's rule. */
ALWAYS_INLINE Batch batch_step(Batch sum, Batch x, Real term) {
    EACH(i) sum.v[i] = vec_fma(sum.v[i], x.v[i], vec_broadcast(term));
    return sum;
}

ALWAYS_INLINE Batch batch_polynomial(Batch x, const Real *terms, int count) {
    Batch sum = batch_of(vec_broadcast(terms[count - 1]));
    UNROLL for (int i = count - 2; i >= 0; i--) {
        sum = batch_step(sum, x, terms[i]);
    }
    return sum;
}

#define BATCH_POLYNOMIAL(x, terms) batch_polynomial(x, terms, COUNT_OF(terms))

#endif
