/* NVRTC, which compiles CUDA C++ to a device's machine code. */
#include "base/error.h"
#include "gpu/driver/driver.h"

#define BINDINGS "gpu/driver/nvrtc.inc"
#include "gpu/driver/bindings.h"

/* The first four keep the numeric contract. The last has the log count registers and spills. */
static const char *const OPTIONS[] = {
    "--fmad=false",    "--ftz=false", "--prec-div=true",   "--prec-sqrt=true", "--std=c++20",
    "-default-device", "-w",          "--ptxas-options=-v"};

#define NVRTC(major)                                                                               \
    {                                                                                              \
        .file = "libnvrtc.so." #major, .purpose = "CUDA", .functions = bound_functions,            \
        .count = COUNT_OF(bound_functions)                                                         \
    }

static Library nvrtc_12 = NVRTC(12), nvrtc_13 = NVRTC(13);

static void load(void *library) {
    library_load(library);
}

void nvrtc_load(int newest) {
    if (newest < 12)
        fail("CUDA needs a driver of version 12 or later, but found version %d", newest);
    if (newest == 12 || !protect(load, ignore_failure, &nvrtc_13))
        library_load(&nvrtc_12);
}

const char *nvrtc_description(void) {
    int major = 0, minor = 0;
    nvrtcVersion(&major, &minor);
    Text *text = text_new();
    text_printf(text, "NVRTC %d.%d", major, minor);
    for (size_t i = 0; i < COUNT_OF(OPTIONS); i++)
        text_printf(text, " %s", OPTIONS[i]);
    return text->bytes;
}

typedef struct {
    Object object;
    nvrtcProgram handle;
} NvrtcProgram;

static void destroy_program(Object *object) {
    NvrtcProgram *program = (NvrtcProgram *)object;
    if (program->handle)
        nvrtcDestroyProgram(&program->handle);
    memory_free(program, sizeof *program);
}

static void check(nvrtcResult result) {
    if (result != NVRTC_SUCCESS)
        fail("NVRTC failed: %s", nvrtcGetErrorString(result));
}

static void take(Text *out, nvrtcProgram program, nvrtcResult (*size_of)(nvrtcProgram, size_t *),
                 nvrtcResult (*get)(nvrtcProgram, char *)) {
    size_t size;
    if (!out)
        return;
    check(size_of(program, &size));
    check(get(program, text_reserve(out, size)));
    text_advance(out, size);
}

void nvrtc_compile(const char *text, int architecture, CudaOutput output) {
    static const Class program_class = {.destroy = destroy_program};
    const char *options[COUNT_OF(OPTIONS) + 1] = {scratch_text("-arch=sm_%d", architecture)};
    memcpy(options + 1, OPTIONS, sizeof OPTIONS);
    NvrtcProgram *program = object_new(&program_class, sizeof *program);
    program->handle = NULL;
    temporary(program);
    check(nvrtcCreateProgram(&program->handle, text, "kernel.cu", 0, NULL, NULL));

    nvrtcResult result = nvrtcCompileProgram(program->handle, COUNT_OF(options), options);
    Text *log = output.log ? output.log : text_new();
    take(log, program->handle, nvrtcGetProgramLogSize, nvrtcGetProgramLog);
    if (result != NVRTC_SUCCESS)
        fail("NVRTC cannot compile a kernel: %s\n%.2000s", nvrtcGetErrorString(result), log->bytes);
    take(output.ptx, program->handle, nvrtcGetPTXSize, nvrtcGetPTX);
    take(output.binary, program->handle, nvrtcGetCUBINSize, nvrtcGetCUBIN);
}
