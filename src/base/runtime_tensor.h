/* runtime_tensor.h: the parts of a Runtime that belong to the tensor layers. Each starts as zeros.
 */
#ifndef TWILL_BASE_RUNTIME_TENSOR_H
#define TWILL_BASE_RUNTIME_TENSOR_H

#include "base/common.h"

typedef struct {
    struct Pending *newest;
} FusionState;

typedef struct {
    bool is_set;
} NanTrapState;

#endif
