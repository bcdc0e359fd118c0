/* mask.h: logic on masks, which are bool tensors. Elementwise comparisons make them. */
#ifndef TWILL_OPS_MASK_H
#define TWILL_OPS_MASK_H

#include "ops/reduce.h"

/* These are constants to every derivative. The operands are masks, and broadcast. */
Array *mask_and(Array *a, Array *b);
Array *mask_or(Array *a, Array *b);
Array *mask_not(Array *x);

/* x has any dtype, and an element holds unless it is zero. */
Array *tensor_any(Array *x, Reduction reduction);
Array *tensor_all(Array *x, Reduction reduction);

/* The i32 vector of the row-major positions at which the mask holds. Its length depends on the
 * elements, so this is no primitive: it reads the mask on the host. */
Array *mask_positions(Array *mask);

/* Whether any element is not zero, for any member of a running vmap. It may only decide whether to
 * do work that `where` would discard for the others. */
bool holds_for_any_member(Array *x);

#endif
