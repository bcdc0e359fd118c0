/* survey.h: the devices that a machine has, and whether each is fit for use. */
#ifndef TWILL_GPU_SURVEY_H
#define TWILL_GPU_SURVEY_H

#include "gpu/device.h"

typedef struct {
    const Driver *driver;
    size_t count;
    DeviceInfo devices[MOST_DEVICES]; /* the best first */
    char problem[256];                /* why there are none */
} Survey;

/* In the order of preference, and then NULL. */
extern const Driver *const all_drivers[];

/* A temporary. A driver that cannot be loaded has no devices. */
Survey *survey_of(const Driver *driver);

/* Opens the device for the runtime, which has none, and runs the self-test. If it is unfit, it is
 * closed again and this says why. Otherwise it gives NULL. */
const char *device_admit(const DeviceInfo *info, size_t budget);

#endif
