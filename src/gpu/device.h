/* device.h: a device as one runtime has it open: a queue, the memory it holds, and its kernels. */
#ifndef TWILL_GPU_DEVICE_H
#define TWILL_GPU_DEVICE_H

#include <unistd.h>

#include "gpu/kernel_cache.h"
#include "gpu/residence.h"

typedef struct Device {
    DeviceInfo info;
    const Driver *driver;
    void *queue;
    pid_t process; /* that opened it. No driver works in a child of that one. */
    Residence memory;
    KernelCache kernels;
    size_t unfinished; /* launches since the host last waited */
} Device;

/* The runtime has none open, and from now on has this one. It takes at most so many bytes. */
Device *device_open(const DeviceInfo *info, size_t budget);

/* Closes the runtime's, if it has one. No array is on it. */
void device_close(void);

static inline bool device_is_inherited(const Device *device) {
    return device->process != getpid();
}

/* Waits for all that has been launched. */
void device_finish(Device *device);

#endif
