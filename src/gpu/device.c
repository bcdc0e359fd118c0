#include "gpu/device.h"

#include "base/runtime.h"

static void close_device(Device *device) {
    if (device_is_inherited(device))
        return;
    kernel_cache_clear(device);
    residence_clear(device);
    device->driver->close(device->queue);
}

Device *device_open(const DeviceInfo *info, size_t budget) {
    assert(!runtime()->gpu.device);
    Device *device = memory_alloc_lasting(sizeof *device);
    device->info = *info;
    device->driver = info->driver;
    device->process = getpid();
    device->memory.budget = budget;
    device->queue = info->driver->open(info);
    runtime()->gpu = (GpuState){.device = device, .close = close_device};
    return device;
}

void device_close(void) {
    if (runtime()->gpu.device)
        close_device(runtime()->gpu.device);
    runtime()->gpu.device = NULL;
}

void device_finish(Device *device) {
    device->unfinished = 0;
    device->driver->finish(device->queue);
}
