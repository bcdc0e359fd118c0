/* scan.h: prefix scans: running results along an axis, taken one element after another. */
#ifndef TWILL_OPS_SCAN_H
#define TWILL_OPS_SCAN_H

#include "ops/sorting.h"

Array *tensor_cumsum(Array *x, int axis);
Array *tensor_cumprod(Array *x, int axis);

/* y[i] = y[i - 1] * a[i] + x[i], from y[0] = x[0], in x's float dtype. a broadcasts to x. */
Array *tensor_recurrence(Array *x, Array *a, int axis);

/* The values of tensor_running_extreme, without the positions that a derivative needs. */
Array *constant_running_extreme(Array *x, int axis, Extreme extreme);

extern const Op cumsum_op, cumprod_op, cummax_op, cummin_op, recurrence_op;

#endif
