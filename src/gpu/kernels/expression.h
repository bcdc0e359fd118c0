/* expression.h: prints an array's elements as a function that a kernel calls (gpu/text/map.cl).
 *
 * For a pending array that is its whole fused expression, as the scheduler planned it. Otherwise it
 * is a load. The launch gets the function's arguments after those that it has already. */
#ifndef TWILL_GPU_KERNELS_EXPRESSION_H
#define TWILL_GPU_KERNELS_EXPRESSION_H

#include "gpu/launch.h"

/* Runs gpu/text/KERNEL.cl on x, and settles the pending arrays that it has stored. */
bool launch_on_expression(Launch *launch, const char *kernel, Array *x, size_t groups);

#endif
