/* The integer product: one kernel quantises the activations, and another multiplies. */
#include "kernel/int8.h"

#include "gpu/gpu.h"
#include "gpu/kernels/kernels.h"
#include "gpu/launch.h"

/* The `block` of the sizes counts the groups in a row. */
static Launch *int8_launch(const char *stage, ProductSizes size, Array *out, Array *x) {
    Launch *launch = launch_new(gpu_device(), "integer product");
    launch_define(launch, stage, "1");
    launch_define(launch, "INT8_GROUP", "%d", INT8_GROUP);
    launch_use_math(launch, F32, EXACT_MATH);
    launch_include(launch, "int8");
    launch_pass(launch, &size, sizeof size);
    launch_write(launch, out);
    launch_read(launch, x);
    return launch;
}

Array *gpu_int8_product(Array *x, Array *cells, Stripes w, Shape result) {
    ProductSizes size = {.m = (int64_t)(x->count / w.columns),
                         .n = (int64_t)w.rows,
                         .k = (int64_t)w.columns,
                         .block = (int64_t)ceil_div(w.columns, INT8_GROUP)};
    Array *encoded = array_unplaced(I32, SHAPE(size.m, size.block, GROUP_QUADS + 1));
    if (!launch_run_threads(int8_launch("ENCODE", size, encoded, x), size.m * size.block))
        return NULL;

    Array *out = array_unplaced(F32, result);
    Launch *launch = int8_launch("MULTIPLY", size, out, encoded);
    launch_define(launch, "BITS", "%d", w.bits);
    launch_define(launch, "STRIPE_ROWS", "%d", STRIPE_ROWS);
    launch_define(launch, "NIBBLE_BIAS", "%d", NIBBLE_BIAS);
    launch_read(launch, cells);
    return launch_run_threads(launch, out->count) ? out : NULL;
}
