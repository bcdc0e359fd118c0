/* self_test.h: whether a device's compiler and arithmetic give the CPU's bits. */
#ifndef TWILL_GPU_SELF_TEST_H
#define TWILL_GPU_SELF_TEST_H

#include "gpu/device.h"

/* Fails, naming the first result that differs. */
void device_self_test(Device *device);

#endif
