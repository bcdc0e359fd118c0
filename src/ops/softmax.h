/* softmax.h: sums of exponentials, taken relative to the largest so that none overflows. */
#ifndef TWILL_OPS_SOFTMAX_H
#define TWILL_OPS_SOFTMAX_H

#include "ops/reduce.h"

Array *tensor_softmax(Array *x, int axis);
Array *tensor_log_softmax(Array *x, int axis);
Array *tensor_logsumexp(Array *x, Reduction reduction);

extern const Op softmax_op, log_softmax_op, logsumexp_op;

#endif
