/* launch.h: one run of a kernel: its recipe (source.h) and its arguments, in order.
 *
 *     Launch *launch = launch_new(gpu_device(), "transpose");
 *     launch_define(launch, "TILE", "%d", 32);
 *     launch_include(launch, "transpose");
 *     launch_pass(launch, &size, sizeof size);
 *     launch_write(launch, out);
 *     launch_read(launch, x);
 *     return launch_run(launch, groups) ? out : NULL;
 *
 * A launch is a temporary. Sizes are arguments and not text, so a new shape compiles nothing. */
#ifndef TWILL_GPU_LAUNCH_H
#define TWILL_GPU_LAUNCH_H

#include "gpu/device.h"
#include "gpu/text/parameters.h"
#include "kernel/kernel.h"
#include "tensor/array.h"
#include "tensor/walk.h"

typedef struct Launch Launch;

/* Compiling takes as long as some ten thousand launches, and work on a few elements is all launch.
 * So only larger work gets a kernel that is made for it. TWILL_COMPILE overrules this. */
bool is_worth_specialising(size_t elements);

/* The name is for the profile, and lasts as long as the process. */
Launch *launch_new(Device *device, const char *name);

void launch_define(Launch *launch, const char *name, const char *format, ...) PRINTF_LIKE(3, 4);

static inline void launch_define_dtype(Launch *launch, const char *name, DType dtype) {
    launch_define(launch, name, "%s", dtype_name(dtype));
}

/* How much of kernel/math/ a kernel uses: exact.cl, or elementary.cl too. */
typedef enum { NO_MATH, EXACT_MATH, ALL_MATH } MathUse;

void launch_use_math(Launch *launch, DType real, MathUse use);

/* The text that follows the definitions and the mathematics. */
Text *launch_body(Launch *launch);

/* Whether exact.cl has it. */
bool is_exact_formula(MapKind kind);

/* Appends the name of a function of kernel/math/ to a text, and has the launch include it. */
void launch_print_formula(Launch *launch, Text *out, MapKind kind, DType real);

/* Appends to the body a call of it on the variables a, b and c. */
void launch_print_call(Launch *launch, MapKind kind, DType real);

/* Appends gpu/text/NAME.cl to the body. */
void launch_include(Launch *launch, const char *name);

/* The value is copied. */
void launch_pass(Launch *launch, const void *value, size_t bytes);

static inline void launch_pass_integer(Launch *launch, size_t integer) {
    launch_pass(launch, &(int64_t){(int64_t)integer}, sizeof(int64_t));
}

static inline RunSizes run_sizes(Runs runs) {
    return (RunSizes){
        .outer = (int64_t)runs.outer, .length = (int64_t)runs.length, .inner = (int64_t)runs.inner};
}

static inline StridedAxis strided_axis(WalkAxis axis) {
    return (StridedAxis){.size = axis.size,
                         .stride = {axis.stride[0], axis.stride[1], axis.stride[2]}};
}

/* Such an operand is passed by its value. */
static inline bool is_host_number(const Array *x) {
    return x->count == 1 && x->stored;
}

/* x is not traced or empty, and may be lazy. It must live until the launch has run. */
void launch_read(Launch *launch, Array *x);

/* x is from array_unplaced(), or array_is_writable() says so. Elements that the kernel leaves
 * alone keep their values. */
void launch_write(Launch *launch, Array *x);

/* Says that the kernel counts up to this, where that may be more than any array's elements. */
void launch_reach(Launch *launch, size_t index);

/* For a launch that is ready to run, but is not worth specialising: notes that its kernel would
 * have saved so many launches, and says whether it has earned its compilation by now. */
bool launch_is_hot(Launch *launch, size_t saved);

/* Queues the kernel. False, with no array changed, if the device cannot take its arguments. */
bool launch_run(Launch *launch, size_t groups);

/* The same, for a kernel whose threads work alone. */
static inline bool launch_run_threads(Launch *launch, size_t threads) {
    return launch_run(launch, ceil_div(threads, GROUP_SIZE));
}

#endif
