/* One kernel has all the cheap functions, and each costly one has its own. */
#include "gpu/kernels/step.h"

#include "gpu/gpu.h"

enum { NO_CASE = -1 };

static void print_case(Launch *launch, MapKind kind, DType real) {
    text_printf(launch_body(launch), " X(%d, ", (int)kind);
    launch_print_call(launch, kind, real);
    text_append_byte(launch_body(launch), ')');
}

static void print_lists(Launch *launch, const Step *step, DType real) {
    Text *body = launch_body(launch);
    text_append_string(body, "#define EACH_DTYPE(X)");
    for (int dtype = 0; dtype < DTYPE_COUNT; dtype++)
        text_printf(body, " X(%d, %s)", dtype, dtype_name(dtype));
    text_append_string(body, "\n#define EACH_FORMULA(X)");
    if (step->kind != STEP_CONVERT && !is_exact_formula(step->map)) {
        print_case(launch, step->map, real);
    } else {
        for (MapKind kind = 0; kind < MAP_COUNT; kind++)
            if (is_exact_formula(kind) && kind != MAP_AS_F16 && kind != MAP_AS_BF16)
                print_case(launch, kind, real);
    }
    text_append_byte(body, '\n');
}

static bool describe_axes(StepParameters *parameters, const Step *step, const Array *result) {
    Shape shape = result->shape;
    WalkAxis axis[MAX_RANK];
    for (int i = 0; i < shape.rank; i++)
        axis[i] = (WalkAxis){.size = shape.dim[i]};
    for (int i = 0; i < step->count; i++)
        walk_broadcast(axis, shape.rank, i,
                       step->in[i]->count == result->count ? shape : step->in[i]->shape);
    Walk walk;
    walk_init(&walk, axis, shape.rank);
    if (walk.rank > MOST_AXES)
        return false;
    parameters->rank = walk.rank;
    for (int i = 0; i < walk.rank; i++)
        parameters->axis[i] = strided_axis(walk.axis[i]);
    return true;
}

bool step_compute(Pending *pending) {
    const Step *step = &pending->step;
    const Array *result = &pending->array;
    bool converts = step->kind == STEP_CONVERT;
    StepParameters parameters = {.count = (int64_t)result->count,
                                 .formula = converts ? NO_CASE : (int64_t)step->map,
                                 .dtype = result->dtype};
    if (!describe_axes(&parameters, step, result))
        return false;
    for (int i = 0; i < TRACKS; i++) {
        const Array *x = i < step->count ? step->in[i] : NULL;
        parameters.in[i] = x && !is_host_number(x)
                               ? (StepOperand){.dtype = x->dtype}
                               : (StepOperand){.dtype = NO_CASE, .number = x ? array_get(x, 0) : 0};
    }

    DType real = converts ? F64 : step->real;
    Array *out = array_unplaced(result->dtype, result->shape);
    Launch *launch = launch_new(gpu_device(), "step");
    launch_define_dtype(launch, "REAL", real);
    print_lists(launch, step, real);
    launch_include(launch, "step");
    launch_pass(launch, &parameters, sizeof parameters);
    launch_write(launch, out);
    for (int i = 0; i < TRACKS; i++) {
        if (parameters.in[i].dtype == NO_CASE)
            launch_pass(launch, &(DeviceAddress){0}, sizeof(DeviceAddress));
        else
            launch_read(launch, step->in[i]);
    }
    if (!launch_run_threads(launch, result->count))
        return false;
    pending_settle(pending, out);
    return true;
}
