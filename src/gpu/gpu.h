/* gpu.h: the choice of a device, which holds for the whole process. See docs/gpu.md.
 *
 * The choice is made once, before any program runs. Each runtime then opens that device for itself,
 * when it first needs it. */
#ifndef TWILL_GPU_GPU_H
#define TWILL_GPU_GPU_H

#include "base/common.h"

/* The fewest elements for which an operation goes to the device, or SIZE_MAX if there is none. */
extern size_t gpu_threshold;

static inline bool gpu_is_chosen(void) {
    return UNLIKELY(gpu_threshold != SIZE_MAX);
}

/* Before the choice: this is process number `local_rank` of those that divide the host's devices.
 */
void gpu_share(int local_rank);

/* The name is one that --device takes, or NULL for what TWILL_DEVICE says. It fails unless that is
 * the CPU, or a device that passes its self-test. Once a call has succeeded, later ones do nothing.
 */
void gpu_choose(const char *name);

/* The runtime's. */
struct Device *gpu_device(void);

/* Before the process exits: waits for the runtime's kernels, since a driver's threads may not
 * outlive its libraries' destructors. */
void gpu_wait(void);

#endif
