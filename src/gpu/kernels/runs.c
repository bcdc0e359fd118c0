/* Scans and searches, in which a thread takes a whole run, a window or an id. */
#include "gpu/gpu.h"
#include "gpu/kernels/kernels.h"
#include "gpu/launch.h"

static Launch *runs_launch(const char *name, Runs runs, Array *out) {
    RunSizes size = run_sizes(runs);
    Launch *launch = launch_new(gpu_device(), name);
    launch_include(launch, "runs");
    launch_pass(launch, &size, sizeof size);
    launch_write(launch, out);
    return launch;
}

static void read_as_x(Launch *launch, Array *x) {
    launch_define_dtype(launch, "X", x->dtype);
    launch_read(launch, x);
}

Array *gpu_scan(ScanKind kind, Array *x, Array *a, Runs runs) {
    Array *out = array_unplaced(x->dtype, x->shape);
    Launch *launch = runs_launch("scan", runs, out);
    launch_define(launch, "SCAN", "%d", (int)kind);
    launch_define_dtype(launch, "REAL", x->dtype);
    launch_use_math(launch, x->dtype, EXACT_MATH);
    launch_read(launch, x);
    launch_read(launch, a);
    return launch_run_threads(launch, runs.outer * runs.inner) ? out : NULL;
}

Array *gpu_find_extremes(Array *x, Runs runs, bool greatest, bool running, Shape result) {
    Array *out = array_unplaced(I32, result);
    Launch *launch = runs_launch("search", runs, out);
    launch_define(launch, "EXTREME", "1");
    launch_define(launch, "GREATEST", "%d", greatest);
    launch_define(launch, "RUNNING", "%d", running);
    read_as_x(launch, x);
    return launch_run_threads(launch, runs.outer * runs.inner) ? out : NULL;
}

Array *gpu_exact_means(Array *means, Array *x, Runs runs) {
    Array *out = array_unplaced(means->dtype, means->shape);
    Launch *launch = runs_launch("exact mean", runs, out);
    launch_define(launch, "EXACT_MEAN", "1");
    launch_define_dtype(launch, "REAL", means->dtype);
    launch_read(launch, means);
    read_as_x(launch, x);
    return launch_run_threads(launch, out->count) ? out : NULL;
}

Array *gpu_window_argmax(Array *x, PoolingSizes size, Shape result) {
    Array *out = array_unplaced(I32, result);
    Launch *launch = launch_new(gpu_device(), "pooling");
    launch_include(launch, "pooling");
    launch_reach(launch, max_size(size.side, size.stride));
    launch_pass(launch, &size, sizeof size);
    launch_write(launch, out);
    read_as_x(launch, x);
    return launch_run_threads(launch, out->count) ? out : NULL;
}

Array *gpu_positions(Array *ids, Dim length) {
    Array *out = array_unplaced(I32, ids->shape), *has_stray = array_unplaced(I32, SCALAR_SHAPE);
    element_set(array_write(has_stray), I32, 0, 0);
    Launch *launch = launch_new(gpu_device(), "check of indices");
    launch_include(launch, "positions");
    launch_pass_integer(launch, ids->count);
    launch_pass_integer(launch, (size_t)length);
    launch_write(launch, out);
    launch_write(launch, has_stray);
    read_as_x(launch, ids);
    return launch_run_threads(launch, ids->count) && array_get(has_stray, 0) == 0 ? out : NULL;
}
