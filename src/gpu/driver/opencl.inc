/* opencl.inc: the part of OpenCL 1.2 that twill uses, as rows for bindings.h. */
// clang-format off
TYPE(cl_int, int32_t)
TYPE(cl_uint, uint32_t)
TYPE(cl_ulong, uint64_t)
TYPE(cl_platform_id, struct _cl_platform_id *)
TYPE(cl_device_id, struct _cl_device_id *)
TYPE(cl_context, struct _cl_context *)
TYPE(cl_command_queue, struct _cl_command_queue *)
TYPE(cl_mem, struct _cl_mem *)
TYPE(cl_program, struct _cl_program *)
TYPE(cl_kernel, struct _cl_kernel *)
TYPE(cl_event, struct _cl_event *)

NUMBER(CL_SUCCESS, 0)
NUMBER(CL_MEM_OBJECT_ALLOCATION_FAILURE, -4)
NUMBER(CL_OUT_OF_RESOURCES, -5)
NUMBER(CL_OUT_OF_HOST_MEMORY, -6)
NUMBER(CL_TRUE, 1)
NUMBER(CL_DEVICE_TYPE_CPU, 2)
NUMBER(CL_DEVICE_TYPE_GPU, 4)
NUMBER(CL_DEVICE_TYPE_ACCELERATOR, 8)
NUMBER(CL_DEVICE_TYPE, 0x1000)
NUMBER(CL_DEVICE_MAX_COMPUTE_UNITS, 0x1002)
NUMBER(CL_DEVICE_MAX_WORK_GROUP_SIZE, 0x1004)
NUMBER(CL_DEVICE_ADDRESS_BITS, 0x100D)
NUMBER(CL_DEVICE_MAX_MEM_ALLOC_SIZE, 0x1010)
NUMBER(CL_DEVICE_SINGLE_FP_CONFIG, 0x101B)
NUMBER(CL_DEVICE_GLOBAL_MEM_SIZE, 0x101F)
NUMBER(CL_DEVICE_ENDIAN_LITTLE, 0x1026)
NUMBER(CL_DEVICE_NAME, 0x102B)
NUMBER(CL_DRIVER_VERSION, 0x102D)
NUMBER(CL_DEVICE_VERSION, 0x102F)
NUMBER(CL_DEVICE_DOUBLE_FP_CONFIG, 0x1032)
NUMBER(CL_FP_DENORM, 1)
NUMBER(CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, 128)
NUMBER(CL_MEM_READ_WRITE, 1)
NUMBER(CL_PROGRAM_BINARY_SIZES, 0x1165)
NUMBER(CL_PROGRAM_BINARIES, 0x1166)
NUMBER(CL_PROGRAM_BUILD_LOG, 0x1183)

CALL(cl_int, clGetPlatformIDs, (cl_uint, cl_platform_id *, cl_uint *))
CALL(cl_int, clGetDeviceIDs, (cl_platform_id, cl_ulong, cl_uint, cl_device_id *, cl_uint *))
CALL(cl_int, clGetDeviceInfo, (cl_device_id, cl_uint, size_t, void *, size_t *))
CALL(cl_context, clCreateContext, (const intptr_t *, cl_uint, const cl_device_id *,
                                   void (*)(const char *, const void *, size_t, void *), void *,
                                   cl_int *))
CALL(cl_int, clReleaseContext, (cl_context))
CALL(cl_command_queue, clCreateCommandQueue, (cl_context, cl_device_id, cl_ulong, cl_int *))
CALL(cl_int, clReleaseCommandQueue, (cl_command_queue))
CALL(cl_mem, clCreateBuffer, (cl_context, cl_ulong, size_t, void *, cl_int *))
CALL(cl_int, clReleaseMemObject, (cl_mem))
CALL(cl_program, clCreateProgramWithSource, (cl_context, cl_uint, const char **, const size_t *,
                                             cl_int *))
CALL(cl_program, clCreateProgramWithBinary, (cl_context, cl_uint, const cl_device_id *,
                                             const size_t *, const unsigned char **, cl_int *,
                                             cl_int *))
CALL(cl_int, clBuildProgram, (cl_program, cl_uint, const cl_device_id *, const char *,
                              void (*)(cl_program, void *), void *))
CALL(cl_int, clGetProgramInfo, (cl_program, cl_uint, size_t, void *, size_t *))
CALL(cl_int, clGetProgramBuildInfo, (cl_program, cl_device_id, cl_uint, size_t, void *, size_t *))
CALL(cl_int, clReleaseProgram, (cl_program))
CALL(cl_kernel, clCreateKernel, (cl_program, const char *, cl_int *))
CALL(cl_int, clReleaseKernel, (cl_kernel))
CALL(cl_int, clSetKernelArg, (cl_kernel, cl_uint, size_t, const void *))
CALL(cl_int, clEnqueueWriteBuffer, (cl_command_queue, cl_mem, cl_uint, size_t, size_t, const void *,
                                    cl_uint, const cl_event *, cl_event *))
CALL(cl_int, clEnqueueReadBuffer, (cl_command_queue, cl_mem, cl_uint, size_t, size_t, void *,
                                   cl_uint, const cl_event *, cl_event *))
CALL(cl_int, clEnqueueNDRangeKernel, (cl_command_queue, cl_kernel, cl_uint, const size_t *,
                                      const size_t *, const size_t *, cl_uint, const cl_event *,
                                      cl_event *))
CALL(cl_int, clFlush, (cl_command_queue))
CALL(cl_int, clFinish, (cl_command_queue))
