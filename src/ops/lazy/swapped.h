/* swapped.h: a lazy transpose, which is not copied until something needs its elements.
 *
 * A matrix product reads its operands in either orientation, so transpose(x) @ y
 * never makes the copy. To everything else a swapped array is like any other. */
#ifndef TWILL_OPS_LAZY_SWAPPED_H
#define TWILL_OPS_LAZY_SWAPPED_H

#include "tensor/array.h"

/* x with its last two axes swapped. x is computed and not traced, it has at least MIN_LAZY
 * elements, and neither axis has length 1. */
Array *swapped_new(Array *x);

/* The array that a swapped x is a transpose of. */
Array *swapped_original(const Array *x);

#endif
