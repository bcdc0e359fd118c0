/* The GPU interface, which programs may ask about. twill computes on the CPU alone. */
#include "vm/builtin.h"

static Value available_body(UNUSED const Args *args) {
    return bool_value(false);
}

static Value device_count_body(UNUSED const Args *args) {
    return number_value(0);
}

static Value no_device_body(UNUSED const Args *args) {
    fail("no GPU is available: ask gpu_available() first");
}

#define NEEDS_DEVICE(function)                                                                     \
    {                                                                                              \
        .name = (function), .params = "arguments...", .result = "Any",                             \
        .doc = "Fails, since it needs a GPU.", .body = no_device_body, .derivative = NO_DERIVATIVE \
    }

const Builtin gpu_builtins[] = {
    {.name = "gpu_available",
     .params = "",
     .result = "Bool",
     .doc = "Whether a GPU can be used. Always false.",
     .body = available_body,
     .derivative = NO_DERIVATIVE},
    {.name = "gpu_device_count",
     .params = "",
     .result = "Number",
     .doc = "How many GPUs can be used. Always 0.",
     .body = device_count_body,
     .derivative = NO_DERIVATIVE},
    NEEDS_DEVICE("gpu_device_open"),
    NEEDS_DEVICE("gpu_device_close"),
    NEEDS_DEVICE("gpu_device_info"),
    NEEDS_DEVICE("gpu_device_info_i64"),
    NEEDS_DEVICE("gpu_alloc"),
    NEEDS_DEVICE("gpu_free"),
    NEEDS_DEVICE("gpu_write"),
    NEEDS_DEVICE("gpu_read"),
    NEEDS_DEVICE("gpu_copy"),
    NEEDS_DEVICE("gpu_program_build"),
    NEEDS_DEVICE("gpu_kernel"),
    NEEDS_DEVICE("gpu_set_arg_buffer"),
    NEEDS_DEVICE("gpu_set_arg_local"),
    NEEDS_DEVICE("gpu_set_arg_i64"),
    NEEDS_DEVICE("gpu_set_arg_f64"),
    NEEDS_DEVICE("gpu_launch"),
    NEEDS_DEVICE("gpu_finish"),
    {0},
};
