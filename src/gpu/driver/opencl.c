/* The OpenCL back end, through the system's loader of installable drivers. A DeviceAddress is a
 * cl_mem, which a driver may leave without memory until its first use. */
#include <stdio.h>

#include "base/error.h"
#include "gpu/driver/driver.h"
#include "gpu/text/parameters.h"

#define BINDINGS "gpu/driver/opencl.inc"
#include "gpu/driver/bindings.h"

_Static_assert(sizeof(DeviceAddress) == sizeof(cl_mem), "an argument is passed by its bytes");

typedef struct {
    cl_device_id device;
    cl_context context;
    cl_command_queue commands;
    const char *options;
    bool caches_itself;
} OpenClQueue;

static void check(cl_int status, const char *call) {
    if (status != CL_SUCCESS)
        fail("the OpenCL device was lost: %s gave the error %d", call, status);
}

static bool had_memory(cl_int status, const char *call) {
    if (status != CL_MEM_OBJECT_ALLOCATION_FAILURE)
        check(status, call);
    return status == CL_SUCCESS;
}

/* A number of at most 8 bytes, or 0 if the device does not say. The host is little-endian. */
static uint64_t number_about(cl_device_id device, cl_uint which) {
    uint64_t value = 0;
    clGetDeviceInfo(device, which, sizeof value, &value, NULL);
    return value;
}

static const char *text_about(cl_device_id device, cl_uint which) {
    size_t size = 0;
    clGetDeviceInfo(device, which, 0, NULL, &size);
    char *text = memset(scratch(size + 1, 1), 0, size + 1);
    clGetDeviceInfo(device, which, size, text, NULL);
    return text;
}

static const char *lack_of(cl_device_id device) {
    if (number_about(device, CL_DEVICE_DOUBLE_FP_CONFIG) == 0)
        return "f64 arithmetic";
    if (!(number_about(device, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_DENORM))
        return "subnormal numbers in f32";
    if (number_about(device, CL_DEVICE_MAX_WORK_GROUP_SIZE) < GROUP_SIZE)
        return "work-groups of 256 threads";
    if (number_about(device, CL_DEVICE_ADDRESS_BITS) != 64 ||
        !number_about(device, CL_DEVICE_ENDIAN_LITTLE))
        return "64-bit little-endian addresses";
    return NULL;
}

/* The option for division is an error on a device that does not promise it. Such a device may
 * round correctly all the same, which the self-test finds out. */
static const char *options_for(cl_device_id device) {
    return number_about(device, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT
               ? "-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt"
               : "-cl-std=CL1.2 -w";
}

static void describe(DeviceInfo *info, cl_device_id device) {
    *info = (DeviceInfo){.driver = &opencl_driver,
                         .handle = (uintptr_t)device,
                         .is_gpu = !(number_about(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU),
                         .units = max_size(number_about(device, CL_DEVICE_MAX_COMPUTE_UNITS), 1),
                         .memory = number_about(device, CL_DEVICE_GLOBAL_MEM_SIZE),
                         .largest_block = number_about(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
                         .lack = lack_of(device)};
    snprintf(info->name, sizeof info->name, "%s", text_about(device, CL_DEVICE_NAME));
    snprintf(info->compiler, sizeof info->compiler, "%s %s %s", options_for(device),
             text_about(device, CL_DRIVER_VERSION), text_about(device, CL_DEVICE_VERSION));
}

/* The loader and a platform each report having nothing as an error. */
static size_t opencl_list(DeviceInfo *found) {
    static Library library = {.file = "libOpenCL.so.1",
                              .purpose = "OpenCL",
                              .functions = bound_functions,
                              .count = COUNT_OF(bound_functions)};
    library_load(&library);
    cl_platform_id platforms[MOST_DEVICES];
    cl_uint platform_count;
    if (clGetPlatformIDs(MOST_DEVICES, platforms, &platform_count) != CL_SUCCESS)
        return 0;
    size_t count = 0;
    for (size_t i = 0; i < min_size(platform_count, MOST_DEVICES); i++) {
        cl_device_id devices[MOST_DEVICES];
        cl_uint device_count;
        cl_ulong types = CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR;
        if (clGetDeviceIDs(platforms[i], types, MOST_DEVICES, devices, &device_count) != CL_SUCCESS)
            continue;
        for (size_t j = 0; j < device_count && count < MOST_DEVICES; j++)
            describe(&found[count++], devices[j]);
    }
    return count;
}

static void *opencl_open(const DeviceInfo *info) {
    OpenClQueue *queue = memory_alloc_lasting(sizeof *queue);
    cl_int status;
    queue->device = (cl_device_id)info->handle; /* NOLINT(performance-no-int-to-ptr) */
    queue->options = options_for(queue->device);

    /* PoCL has a cache on disk, and compiles a kernel a second time if asked for its binary. */
    queue->caches_itself = strstr(info->compiler, "PoCL") != NULL;
    queue->context = clCreateContext(NULL, 1, &queue->device, NULL, NULL, &status);
    if (status == CL_SUCCESS) {
        queue->commands = clCreateCommandQueue(queue->context, queue->device, 0, &status);
        if (status == CL_SUCCESS)
            return queue;
        clReleaseContext(queue->context);
    }
    fail("cannot open the OpenCL device %s: error %d", info->name, status);
}

static void opencl_close(void *data) {
    OpenClQueue *queue = data;
    clFinish(queue->commands);
    clReleaseCommandQueue(queue->commands);
    clReleaseContext(queue->context);
}

/* Programs. A kernel keeps its program alive, so ours is only a temporary. */

typedef struct {
    Object object;
    cl_program handle;
} OpenClProgram;

static void destroy_program(Object *object) {
    OpenClProgram *program = (OpenClProgram *)object;
    if (program->handle)
        clReleaseProgram(program->handle);
    memory_free(program, sizeof *program);
}

static OpenClProgram *program_new(void) {
    static const Class program_class = {.destroy = destroy_program};
    OpenClProgram *program = object_new(&program_class, sizeof *program);
    program->handle = NULL;
    return temporary(program);
}

static cl_int build(const OpenClQueue *queue, cl_program program) {
    return clBuildProgram(program, 1, &queue->device, queue->options, NULL, NULL);
}

static _Noreturn void fail_to_build(const OpenClQueue *queue, cl_program program, cl_int status) {
    size_t size = 0;
    clGetProgramBuildInfo(program, queue->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = memset(scratch(size + 1, 1), 0, size + 1);
    clGetProgramBuildInfo(program, queue->device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    fail("the OpenCL driver cannot compile a kernel: error %d\n%.2000s", status, log);
}

static void append_binary(Text *binary, cl_program program) {
    size_t size;
    if (clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL) != CL_SUCCESS)
        return;
    char *room = text_reserve(binary, size);
    if (clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof room, &room, NULL) == CL_SUCCESS)
        text_advance(binary, size);
}

static void *opencl_compile(void *data, const char *text, Text *binary) {
    OpenClQueue *queue = data;
    OpenClProgram *program = program_new();
    cl_int status;
    program->handle = clCreateProgramWithSource(queue->context, 1, &text, NULL, &status);
    check(status, "clCreateProgramWithSource");
    status = build(queue, program->handle);
    if (status != CL_SUCCESS)
        fail_to_build(queue, program->handle, status);
    if (!queue->caches_itself)
        append_binary(binary, program->handle);
    cl_kernel kernel = clCreateKernel(program->handle, "run", &status);
    check(status, "clCreateKernel");
    return kernel;
}

static void *opencl_load(void *data, Chars binary) {
    OpenClQueue *queue = data;
    OpenClProgram *program = program_new();
    const unsigned char *bytes = (const unsigned char *)binary.bytes;
    program->handle = clCreateProgramWithBinary(queue->context, 1, &queue->device, &binary.length,
                                                &bytes, NULL, NULL);
    if (!program->handle || build(queue, program->handle) != CL_SUCCESS)
        return NULL;
    return clCreateKernel(program->handle, "run", NULL);
}

static void opencl_unload(UNUSED void *queue, void *kernel) {
    clReleaseKernel(kernel);
}

/* Memory and work */

static cl_mem memory_at(DeviceAddress address) {
    return (cl_mem)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

static cl_command_queue commands_of(const void *queue) {
    return ((const OpenClQueue *)queue)->commands;
}

static DeviceAddress opencl_allocate(void *queue, size_t bytes) {
    cl_int status;
    cl_mem block =
        clCreateBuffer(((OpenClQueue *)queue)->context, CL_MEM_READ_WRITE, bytes, NULL, &status);
    if (status == CL_OUT_OF_RESOURCES || status == CL_OUT_OF_HOST_MEMORY)
        return 0;
    return had_memory(status, "clCreateBuffer") ? (uintptr_t)block : 0;
}

static void opencl_free(void *queue, DeviceAddress block) {
    clFinish(commands_of(queue));
    clReleaseMemObject(memory_at(block));
}

static bool opencl_upload(void *queue, DeviceAddress to, const void *from, size_t bytes) {
    return had_memory(clEnqueueWriteBuffer(commands_of(queue), memory_at(to), CL_TRUE, 0, bytes,
                                           from, 0, NULL, NULL),
                      "clEnqueueWriteBuffer");
}

static void opencl_download(void *queue, void *to, DeviceAddress from, size_t bytes) {
    check(clEnqueueReadBuffer(commands_of(queue), memory_at(from), CL_TRUE, 0, bytes, to, 0, NULL,
                              NULL),
          "clEnqueueReadBuffer");
}

static bool opencl_launch(void *queue, void *kernel, size_t groups, const KernelArgument *arguments,
                          size_t count) {
    for (size_t i = 0; i < count; i++)
        check(clSetKernelArg(kernel, (cl_uint)i, arguments[i].bytes, arguments[i].value),
              "clSetKernelArg");
    size_t group_size = GROUP_SIZE, threads = groups * group_size;
    cl_int status = clEnqueueNDRangeKernel(commands_of(queue), kernel, 1, NULL, &threads,
                                           &group_size, 0, NULL, NULL);
    if (!had_memory(status, "clEnqueueNDRangeKernel"))
        return false;
    check(clFlush(commands_of(queue)), "clFlush");
    return true;
}

static void opencl_finish(void *queue) {
    check(clFinish(commands_of(queue)), "clFinish");
}

const Driver opencl_driver = {.name = "opencl",
                              .prelude = "gpu/text/opencl.cl",
                              .list = opencl_list,
                              .open = opencl_open,
                              .close = opencl_close,
                              .unload = opencl_unload,
                              .free = opencl_free,
                              .compile = opencl_compile,
                              .load = opencl_load,
                              .allocate = opencl_allocate,
                              .upload = opencl_upload,
                              .download = opencl_download,
                              .launch = opencl_launch,
                              .finish = opencl_finish};
