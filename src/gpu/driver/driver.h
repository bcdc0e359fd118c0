/* driver.h: a back end: what twill asks of OpenCL and of CUDA.
 *
 * A queue is one device's stream of work, which runs in order while the host goes on. A call that
 * gives false or 0 found no memory on the device, and did nothing. Any other trouble fails. */
#ifndef TWILL_GPU_DRIVER_DRIVER_H
#define TWILL_GPU_DRIVER_DRIVER_H

#include "base/text/text.h"

typedef struct Driver Driver;

typedef struct {
    const Driver *driver;
    uintptr_t handle;
    char name[128];
    char compiler[256]; /* with the name, all that decides what a text compiles to */
    bool is_gpu;
    size_t units; /* multiprocessors, or cores */
    size_t memory, largest_block;
    const char *lack; /* what it lacks that twill needs, or NULL */
} DeviceInfo;

/* Of a block of the device's memory. */
typedef uint64_t DeviceAddress;

/* The value of a kernel's parameter, which for a pointer is a DeviceAddress. */
typedef struct {
    const void *value;
    size_t bytes;
} KernelArgument;

enum { MOST_DEVICES = 32 };

struct Driver {
    const char *name;    /* as --device has it */
    const char *prelude; /* a file of gpu/text/ */

    /* Loads the library, and describes up to MOST_DEVICES devices. */
    size_t (*list)(DeviceInfo *found);

    void *(*open)(const DeviceInfo *device);

    /* These three never fail. Closing waits for the work that is queued. */
    void (*close)(void *queue);
    void (*unload)(void *queue, void *kernel);
    void (*free)(void *queue, DeviceAddress block);

    /* The text's kernel `run`. It appends to `binary` what `load` takes to make it again,
     * or nothing if that is not worth keeping. */
    void *(*compile)(void *queue, const char *text, Text *binary);

    /* NULL if the device refuses the binary. */
    void *(*load)(void *queue, Chars binary);

    DeviceAddress (*allocate)(void *queue, size_t bytes);

    /* The host's bytes may be reused as soon as these return. */
    bool (*upload)(void *queue, DeviceAddress to, const void *from, size_t bytes);
    void (*download)(void *queue, void *to, DeviceAddress from, size_t bytes);

    bool (*launch)(void *queue, void *kernel, size_t groups, const KernelArgument *arguments,
                   size_t count);
    void (*finish)(void *queue);
};

extern const Driver cuda_driver, opencl_driver;

/* What NVRTC makes of a text for sm_<architecture>. It needs no device. */
typedef struct {
    Text *binary, *ptx, *log;
} CudaOutput;

/* Loads the newest NVRTC whose code a driver of that major version runs. */
void nvrtc_load(int newest);

/* Fills those parts of the output that are not NULL. */
void nvrtc_compile(const char *text, int architecture, CudaOutput output);

/* Its version and its options. */
const char *nvrtc_description(void);

#endif
