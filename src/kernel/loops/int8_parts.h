/* int8_parts.h: what the files of the integer product export. Only f32 targets have them. */
#ifndef TWILL_KERNEL_LOOPS_INT8_PARTS_H
#define TWILL_KERNEL_LOOPS_INT8_PARTS_H

#include "kernel/int8.h"
#include "kernel/loops/product_parts.h"

extern const Int8Kernels KERNEL(int8_kernels);
void KERNEL(multiply_stripe)(const StripeProduct *product);

#endif
