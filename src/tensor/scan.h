/* scan.h: running sums and products along an axis, taken one element after another. */
#ifndef TWILL_SCAN_H
#define TWILL_SCAN_H

#include "tensor/array.h"

Array *tensor_cumsum(Array *x, int axis);
Array *tensor_cumprod(Array *x, int axis);

#endif
