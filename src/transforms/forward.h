/* forward.h: forward-mode differentiation, by dual numbers.
 *
 * A wrapper's state is its tangent, which has the primal's shape and derivative
 * dtype. Each operation computes its result and the result's tangent together. */
#ifndef TWILL_TRANSFORMS_FORWARD_H
#define TWILL_TRANSFORMS_FORWARD_H

#include "ops/trace.h"

extern const Transform forward_mode;

/* primal with a tangent of its shape, which is converted to its derivative dtype. */
Array *forward_dual(Level *level, Array *primal, Array *tangent);

/* x's tangent at this level: zeros if x does not depend on the level. */
Array *forward_tangent(const Level *level, Array *x);

#endif
