/* step.h: elementwise steps on the device, one at a time, by kernels that serve many programs. */
#ifndef TWILL_GPU_KERNELS_STEP_H
#define TWILL_GPU_KERNELS_STEP_H

#include "gpu/launch.h"
#include "ir/expression.h"

/* Settles a pending array whose operands are computed, or gives false as kernels.h says. */
bool step_compute(Pending *pending);

#endif
