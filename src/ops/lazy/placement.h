/* placement.h: whether an operation runs on the device. See docs/gpu.md.
 *
 * It does if it is large enough, or if an operand is there and not on the host. Both give the same
 * bits, so the choice is free, and the CPU can take over whatever the device leaves undone. */
#ifndef TWILL_OPS_LAZY_PLACEMENT_H
#define TWILL_OPS_LAZY_PLACEMENT_H

#include "gpu/gpu.h"
#include "tensor/array.h"

/* Whether the host would have to fetch x's elements, once they are computed. */
bool array_is_on_device(Array *x);

bool any_is_on_device(Array *const *in, size_t count);

/* For an operation of so many elements. */
static inline bool goes_to_device(Array *const *in, size_t count, size_t elements) {
    return gpu_is_chosen() && elements > 0 &&
           (elements >= gpu_threshold || any_is_on_device(in, count));
}

#endif
