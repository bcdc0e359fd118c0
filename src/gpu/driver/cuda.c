/* The CUDA back end, through the driver API. A queue is the default stream of the device's primary
 * context, which is made current at every call, since a runtime may move between threads. */
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "gpu/driver/driver.h"
#include "gpu/text/parameters.h"

#define BINDINGS "gpu/driver/cuda.inc"
#include "gpu/driver/bindings.h"

typedef struct {
    CUdevice device;
    CUcontext context;
} CudaQueue;

typedef struct {
    CUmodule module;
    CUfunction function;
} CudaKernel;

static const char *error_text(CUresult result) {
    const char *text;
    return cuGetErrorString(result, &text) == CUDA_SUCCESS ? text : "an unknown error";
}

static void check_start(CUresult result) {
    if (result != CUDA_SUCCESS)
        fail("CUDA cannot start: %s", error_text(result));
}

/* A kernel's failure shows at some later call, and at every call after that. */
static void check(CUresult result) {
    if (result != CUDA_SUCCESS)
        fail("the CUDA device was lost: %s", error_text(result));
}

static bool had_memory(CUresult result) {
    if (result != CUDA_ERROR_OUT_OF_MEMORY)
        check(result);
    return result == CUDA_SUCCESS;
}

static int attribute(CUdevice device, CUdevice_attribute which) {
    int value;
    check_start(cuDeviceGetAttribute(&value, which, device));
    return value;
}

static int architecture_of(CUdevice device) {
    return 10 * attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
           attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

static void describe(DeviceInfo *info, int number) {
    CUdevice device;
    check_start(cuDeviceGet(&device, number));
    *info = (DeviceInfo){.driver = &cuda_driver,
                         .handle = (uintptr_t)device,
                         .is_gpu = true,
                         .units = attribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)};
    check_start(cuDeviceGetName(info->name, sizeof info->name - 1, device));
    check_start(cuDeviceTotalMem_v2(&info->memory, device));
    info->largest_block = info->memory;
    snprintf(info->compiler, sizeof info->compiler, "sm_%d %s", architecture_of(device),
             nvrtc_description());
}

static size_t cuda_list(DeviceInfo *found) {
    static Library library = {.file = "libcuda.so.1",
                              .purpose = "CUDA",
                              .functions = bound_functions,
                              .count = COUNT_OF(bound_functions)};
    library_load(&library);
    CUresult started = cuInit(0);
    if (started == CUDA_ERROR_NO_DEVICE)
        return 0;
    check_start(started);
    int version, count;
    check_start(cuDriverGetVersion(&version));
    nvrtc_load(version / 1000);
    check_start(cuDeviceGetCount(&count));
    count = count < MOST_DEVICES ? count : MOST_DEVICES;
    for (int i = 0; i < count; i++)
        describe(&found[i], i);
    return (size_t)count;
}

static void *cuda_open(const DeviceInfo *info) {
    CudaQueue opened = {.device = (CUdevice)info->handle};
    check_start(cuDevicePrimaryCtxRetain(&opened.context, opened.device));
    CudaQueue *queue = memory_alloc_lasting(sizeof *queue);
    *queue = opened;
    return queue;
}

static CUresult enter(const void *queue) {
    return cuCtxSetCurrent(((const CudaQueue *)queue)->context);
}

static void cuda_close(void *queue) {
    enter(queue);
    cuStreamSynchronize(NULL);
    cuDevicePrimaryCtxRelease_v2(((CudaQueue *)queue)->device);
}

static void *cuda_load(void *queue, Chars binary) {
    CudaKernel loaded;
    check(enter(queue));
    if (cuModuleLoadData(&loaded.module, binary.bytes) != CUDA_SUCCESS)
        return NULL;
    CudaKernel *kernel = malloc(sizeof *kernel);
    if (!kernel || cuModuleGetFunction(&loaded.function, loaded.module, "run") != CUDA_SUCCESS) {
        cuModuleUnload(loaded.module);
        free(kernel);
        return NULL;
    }
    *kernel = loaded;
    return kernel;
}

static void cuda_finish(void *queue) {
    check(enter(queue));
    check(cuStreamSynchronize(NULL));
}

static void *cuda_compile(void *queue, const char *text, Text *binary) {
    int architecture = architecture_of(((CudaQueue *)queue)->device);
    nvrtc_compile(text, architecture, (CudaOutput){.binary = binary});
    void *kernel = cuda_load(queue, text_chars(binary));
    if (!kernel) {
        cuda_finish(queue);
        fail("the CUDA driver refuses a kernel that NVRTC compiled for sm_%d", architecture);
    }
    return kernel;
}

static void cuda_unload(void *queue, void *kernel) {
    enter(queue);
    cuStreamSynchronize(NULL);
    cuModuleUnload(((CudaKernel *)kernel)->module);
    free(kernel);
}

static DeviceAddress cuda_allocate(void *queue, size_t bytes) {
    CUdeviceptr block;
    check(enter(queue));
    return had_memory(cuMemAlloc_v2(&block, bytes)) ? block : 0;
}

static void cuda_free(void *queue, DeviceAddress block) {
    enter(queue);
    cuStreamSynchronize(NULL);
    cuMemFree_v2(block);
}

static bool cuda_upload(void *queue, DeviceAddress to, const void *from, size_t bytes) {
    check(enter(queue));
    return had_memory(cuMemcpyHtoD_v2(to, from, bytes));
}

static void cuda_download(void *queue, void *to, DeviceAddress from, size_t bytes) {
    check(enter(queue));
    check(cuMemcpyDtoH_v2(to, from, bytes));
}

static bool cuda_launch(void *queue, void *kernel, size_t groups, const KernelArgument *arguments,
                        size_t count) {
    void *values[count];
    for (size_t i = 0; i < count; i++)
        values[i] = (void *)arguments[i].value;
    check(enter(queue));
    return had_memory(cuLaunchKernel(((CudaKernel *)kernel)->function, (unsigned)groups, 1, 1,
                                     GROUP_SIZE, 1, 1, 0, NULL, values, NULL));
}

const Driver cuda_driver = {.name = "cuda",
                            .prelude = "gpu/text/cuda.cl",
                            .list = cuda_list,
                            .open = cuda_open,
                            .close = cuda_close,
                            .unload = cuda_unload,
                            .free = cuda_free,
                            .compile = cuda_compile,
                            .load = cuda_load,
                            .allocate = cuda_allocate,
                            .upload = cuda_upload,
                            .download = cuda_download,
                            .launch = cuda_launch,
                            .finish = cuda_finish};
