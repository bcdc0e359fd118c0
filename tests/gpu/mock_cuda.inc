/* A libcuda with memory but no processor, compiled against the real cuda.h. It checks how it is
 * called. ABSENT finds no device, FULL has no memory, and LOST fails once it has been given work. */
#include <assert.h>
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local CUcontext current;
static int token;

CUresult cuInit(unsigned flags) {
#ifdef ABSENT
    return CUDA_ERROR_NO_DEVICE;
#endif
    return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version) {
    *version = CUDA_VERSION;
    return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char **text) {
    static char room[32];
    snprintf(room, sizeof room, "error %d", error);
    *text = room;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
    *count = 1;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int number) {
    *device = number;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int room, CUdevice device) {
    snprintf(name, room, "Mock");
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute which, CUdevice device) {
    *value = which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR ? 0 : 9;
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device) {
    *bytes = 1 << 30;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    *context = (CUcontext)&token;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
    current = context;
    return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    assert(current && memcmp(image, "\177ELF", 4) == 0);
    *module = (CUmodule)&token;
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    *function = (CUfunction)&token;
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) {
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *block, size_t bytes) {
    assert(current);
#ifdef FULL
    return CUDA_ERROR_OUT_OF_MEMORY;
#endif
    *block = (CUdeviceptr)calloc(1, bytes);
    return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr block) {
    free((void *)block);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t bytes) {
    memcpy((void *)to, from, bytes);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t bytes) {
#ifdef LOST
    return CUDA_ERROR_ILLEGAL_ADDRESS;
#endif
    memcpy(to, (void *)from, bytes);
    return CUDA_SUCCESS;
}

/* The self-test's second argument is its samples, of which the first three are 0, -0 and 1. */
CUresult cuLaunchKernel(CUfunction function, unsigned x, unsigned y, unsigned z, unsigned width,
                        unsigned height, unsigned depth, unsigned shared, CUstream stream,
                        void **arguments, void **extra) {
    assert(current && x * y * z == 4 && width * height * depth == 256);
    assert((*(const double **)arguments[1])[2] == 1);
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) {
    return CUDA_SUCCESS;
}

/* NVRTC asks a driver for these, to share its cache. */
CUresult cuGetExportTable(const void **table, const CUuuid *id) {
    return CUDA_ERROR_NOT_SUPPORTED;
}
