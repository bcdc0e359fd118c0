/* swapped.h: a transpose that is not copied until something needs its elements.
 *
 * A product reads its operands in either orientation, so transpose(x) @ y never
 * needs them. To everything else a swapped array is like any other, since
 * array_data() makes the copy first. */
#ifndef TWILL_OPS_SWAPPED_H
#define TWILL_OPS_SWAPPED_H

#include "tensor/array.h"

/* The stored constant x with its last two axes swapped, neither of length 1. It has more than
 * INLINE_BYTES of elements. */
Array *swapped_new(Array *x);

/* The array that a swapped x is a transpose of. */
Array *swapped_original(const Array *x);

/* Gives such an x elements of its own, and lets go of the original. */
void swapped_copy(Array *x);

#endif
