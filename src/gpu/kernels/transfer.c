/* Gathers, scatters and transposes, which move elements by their size alone. */
#include "gpu/gpu.h"
#include "gpu/kernels/kernels.h"
#include "gpu/launch.h"

enum {
    IN_PACKED = 2,    /* the view's spare track */
    MOST_PARTS = 256, /* each of which reads all the ids */
    USUAL_SERIAL_AXES = 3,
    TILE = 32
};

static void define_element(Launch *launch, DType dtype) {
    launch_define(launch, "Element", "uint%zu_t", 8 * dtype_size(dtype));
}

/* Neighbouring axes are merged where all three arrays allow it. */
static void walk_view(Walk *walk, const View *view) {
    WalkAxis axis[MAX_RANK];
    Dim stride = 1;
    for (Dim i = view->rank; i-- > 0; stride *= axis[i].size) {
        axis[i] = view->axis[i];
        axis[i].stride[IN_PACKED] = stride;
    }
    walk_init(walk, axis, (int)view->rank);
}

typedef struct {
    TransferLayout layout;
    int shared_axes, serial_axes;
} TransferPlan;

/* Appends the serial axes, or the others. Along a serial axis only the ids move through the array.
 */
static bool add_axes(TransferPlan *plan, const Walk *walk, bool may_collide, bool serial) {
    for (const WalkAxis *axis = walk->axis; axis < walk->axis + walk->rank; axis++) {
        if (axis->size == 1 || serial != (may_collide && axis->stride[IN_ARRAY] == 0))
            continue;
        int next = plan->shared_axes + plan->serial_axes;
        if (next == MOST_AXES)
            return false;
        plan->layout.axis[next] = strided_axis(*axis);
        *(serial ? &plan->layout.serial_count : &plan->layout.shared_count) *= axis->size;
        ++*(serial ? &plan->serial_axes : &plan->shared_axes);
    }
    return true;
}

/* Axes of length 1 make up the counts, so that small transfers share a few kernels. */
static void pad_axes(TransferPlan *plan) {
    int serial = plan->serial_axes > 0 ? USUAL_SERIAL_AXES : 0,
        shared = MOST_AXES - USUAL_SERIAL_AXES;
    if (plan->shared_axes > shared || plan->serial_axes > serial)
        return;
    TransferLayout given = plan->layout;
    for (int i = 0; i < MOST_AXES; i++)
        plan->layout.axis[i] = (StridedAxis){.size = 1};
    memcpy(plan->layout.axis, given.axis, plan->shared_axes * sizeof(StridedAxis));
    memcpy(plan->layout.axis + shared, given.axis + plan->shared_axes,
           plan->serial_axes * sizeof(StridedAxis));
    plan->shared_axes = shared;
    plan->serial_axes = serial;
}

/* A power of two, and just enough to keep the device busy. */
static int64_t parts_for(const TransferLayout *layout) {
    int64_t parts = 1, threads = (int64_t)gpu_device()->info.units * GROUP_SIZE;
    while (parts < MOST_PARTS && 2 * parts <= layout->serial_count &&
           parts * layout->shared_count < threads)
        parts *= 2;
    return parts;
}

bool gpu_transfer(Transfer transfer, const View *view, Array *ids, Array *array, Array *packed) {
    static const char *const names[][2] = {[TRANSFER_GATHER] = {"GATHER", "gather"},
                                           [TRANSFER_SCATTER] = {"SCATTER", "scatter"},
                                           [TRANSFER_ADD] = {"ADD", "scatter_add"}};
    bool gathers = transfer == TRANSFER_GATHER;
    Walk walk;
    walk_view(&walk, view);
    TransferPlan plan = {
        .layout = {
            .origin = view->origin, .lookup = view->lookup, .shared_count = 1, .serial_count = 1}};
    if (!add_axes(&plan, &walk, ids && !gathers, false) ||
        !add_axes(&plan, &walk, ids && !gathers, true))
        return false;
    if (!is_worth_specialising(packed->count))
        pad_axes(&plan);
    plan.layout.parts = parts_for(&plan.layout);

    Launch *launch = launch_new(gpu_device(), names[transfer][1]);
    launch_define(launch, names[transfer][0], "1");
    if (transfer == TRANSFER_ADD)
        launch_define(launch, "Element", "VALUE(%s)", dtype_name(array->dtype));
    else
        define_element(launch, array->dtype);
    launch_define(launch, "SHARED_AXES", "%d", plan.shared_axes);
    launch_define(launch, "SERIAL_AXES", "%d", plan.serial_axes);
    launch_define(launch, "HAS_IDS", "%d", ids != NULL);
    launch_include(launch, "transfer");
    launch_pass(launch, &plan.layout, sizeof plan.layout);
    (gathers ? launch_read : launch_write)(launch, array);
    (gathers ? launch_write : launch_read)(launch, packed);
    if (ids)
        launch_read(launch, ids);
    return launch_run_threads(launch, plan.layout.shared_count * plan.layout.parts);
}

Array *gpu_gather(Array *x, const View *view, Array *ids, Shape result) {
    Array *out = array_unplaced(x->dtype, result);
    return gpu_transfer(TRANSFER_GATHER, view, ids, x, out) ? out : NULL;
}

Array *gpu_copy(Array *x) {
    return gpu_gather(x, view_whole(x->shape), NULL, x->shape);
}

Array *gpu_transpose(Array *x, Shape result) {
    size_t rows = shape_from_end(x->shape, 2), columns = shape_from_end(x->shape, 1);
    Runs runs = {.outer = x->count / rows / columns, .length = rows, .inner = columns};
    RunSizes size = run_sizes(runs);
    Array *out = array_unplaced(x->dtype, result);
    Launch *launch = launch_new(gpu_device(), "transpose");
    define_element(launch, x->dtype);
    launch_define(launch, "TILE", "%d", TILE);
    launch_include(launch, "transpose");
    launch_pass(launch, &size, sizeof size);
    launch_write(launch, out);
    launch_read(launch, x);
    size_t tiles = runs.outer * ceil_div(rows, TILE) * ceil_div(columns, TILE);
    return launch_run(launch, tiles) ? out : NULL;
}
