#include <math.h>

#include "gpu/gpu.h"
#include "gpu/kernels/kernels.h"
#include "gpu/launch.h"

Array *gpu_draw(Distribution distribution, RandomState from, Form form) {
    DrawKind kind = distribution.kind;
    Array *out = array_unplaced(form.dtype, form.shape);
    uint64_t low = (uint64_t)distribution.range.low;
    DrawParameters draw = {.seed = from.seed,
                           .stream = from.stream,
                           .position = from.position,
                           .count = (int64_t)out->count,
                           .greatest =
                               kind == DRAW_UNIFORM ? greatest_uniform(form.dtype) : INFINITY,
                           .low = low,
                           .span = (uint64_t)distribution.range.high - low};
    Launch *launch = launch_new(gpu_device(), "draw");
    launch_define_dtype(launch, "X", form.dtype);
    launch_define(launch, "KIND", "%d", (int)kind);
    launch_define(launch, "INTEGERS", "%d", kind == DRAW_WORD);
    launch_define(launch, "NORMAL", "%d", kind == DRAW_NORMAL);
    launch_define(launch, "IS_I64", "%d", form.dtype == I64);
    launch_use_math(launch, F64, ALL_MATH);
    launch_include(launch, "draw");
    launch_pass(launch, &draw, sizeof draw);
    launch_write(launch, out);
    return launch_run_threads(launch, kind == DRAW_WORD ? out->count : out->count / 2 + 1) ? out
                                                                                           : NULL;
}
