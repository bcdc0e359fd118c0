#include "gpu/launch.h"

#include "base/compiling.h"
#include "gpu/tally.h"
#include "ir/tile_program.h"

enum {
    ARGUMENT_BYTES = 1024, /* the least that OpenCL promises */
    MOST_ARGUMENTS = ARGUMENT_BYTES / sizeof(uint64_t),
    LEAST_SPECIALISED = 1 << 16,      /* elements */
    SAVING_OF_A_HOT_KERNEL = 1 << 12, /* launches */
    COSTLIEST_EXACT = 3,              /* as kernel/elementwise.inc counts it */
    MOST_UNFINISHED = 512,            /* launches by which the host may run ahead */
    NARROW_INDEX = 1 << 30            /* below this, an index and the sum of two fit 32 bits */
};

struct Launch {
    Device *device;
    const char *name;
    Text *definitions, *body;
    MathUse math_f32, math_f64;
    size_t reach;

    size_t count, words; /* they go on counting when the launch is overloaded */
    KernelArgument arguments[MOST_ARGUMENTS];
    uint64_t values[MOST_ARGUMENTS];

    size_t buffer_count, written_count;
    Buffer *buffers[MOST_ARGUMENTS];
    DeviceAddress addresses[MOST_ARGUMENTS];
    Array *written[MOST_ARGUMENTS];
};

bool is_worth_specialising(size_t elements) {
    return compile_mode() == COMPILE_WHEN_HOT ? elements >= LEAST_SPECIALISED
                                              : compile_mode() == COMPILE_ALWAYS;
}

Launch *launch_new(Device *device, const char *name) {
    Launch *launch = scratch(1, sizeof *launch); /* an initialiser would clear every array */
    launch->device = device;
    launch->name = name;
    launch->definitions = text_new();
    launch->body = text_new();
    launch->math_f32 = launch->math_f64 = NO_MATH;
    launch->reach = launch->count = launch->words = 0;
    launch->buffer_count = launch->written_count = 0;
    return launch;
}

/* The recipe */

void launch_define(Launch *launch, const char *name, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_printf(launch->definitions, "#define %s ", name);
    text_vprintf(launch->definitions, format, arguments);
    text_append_byte(launch->definitions, '\n');
    va_end(arguments);
}

void launch_use_math(Launch *launch, DType real, MathUse use) {
    MathUse *used = real == F32 ? &launch->math_f32 : &launch->math_f64;
    *used = use > *used ? use : *used;
    if (use == ALL_MATH)
        launch->math_f64 = ALL_MATH;
}

Text *launch_body(Launch *launch) {
    return launch->body;
}

bool is_exact_formula(MapKind kind) {
    return step_cost(&(Step){.kind = STEP_MAP, .map = kind}) <= COSTLIEST_EXACT;
}

void launch_print_formula(Launch *launch, Text *out, MapKind kind, DType real) {
    static const char *const names[] = {
#define PRIMITIVE(NAME, name, ...) [MAP_##NAME] = #name,
#define FUNCTION PRIMITIVE
#include "kernel/elementwise.inc"
    };
    launch_use_math(launch, real, is_exact_formula(kind) ? EXACT_MATH : ALL_MATH);
    text_printf(out, "vec_%s_%s", names[kind], dtype_name(real));
}

void launch_print_call(Launch *launch, MapKind kind, DType real) {
    static const char *const operands[] = {[1] = "a", [2] = "a, b", [3] = "a, b, c"};
    launch_print_formula(launch, launch->body, kind, real);
    text_printf(launch->body, "(%s)", operands[map_arity(kind)]);
}

void launch_include(Launch *launch, const char *name) {
    text_printf(launch->body, "#include \"gpu/text/%s.cl\"\n", name);
}

static void include_math(Text *recipe, DType real, MathUse use) {
    if (use != NO_MATH)
        text_printf(recipe, "#include_for %s \"gpu/text/%s.cl\"\n", dtype_name(real),
                    use == ALL_MATH ? "elementary" : "exact");
}

static Chars recipe_of(Launch *launch) {
    Text *recipe = text_new();
    text_append_chars(recipe, text_chars(launch->definitions));
    text_printf(recipe, "#define Index %s\n", launch->reach < NARROW_INDEX ? "int32_t" : "int64_t");
    text_append_string(recipe, "#include \"gpu/text/common.cl\"\n");
    include_math(recipe, F64, launch->math_f64);
    include_math(recipe, F32, launch->math_f32);
    text_append_chars(recipe, text_chars(launch->body));
    return text_chars(recipe);
}

/* The arguments */

static bool launch_is_overloaded(const Launch *launch) {
    return launch->words > MOST_ARGUMENTS;
}

static bool add_argument(Launch *launch, const void *value, size_t bytes) {
    launch->words += ceil_div(bytes, sizeof(uint64_t));
    if (launch_is_overloaded(launch))
        return false;
    launch->arguments[launch->count++] = (KernelArgument){.value = value, .bytes = bytes};
    return true;
}

void launch_pass(Launch *launch, const void *value, size_t bytes) {
    uint64_t *copy = launch->values + min_size(launch->words, MOST_ARGUMENTS);
    if (add_argument(launch, copy, bytes))
        memcpy(copy, value, bytes);
}

void launch_reach(Launch *launch, size_t index) {
    launch->reach = max_size(launch->reach, index);
}

/* Inline elements are lent to a buffer that lasts as long as the launch. */
static Buffer *buffer_of(Array *x) {
    if (x->buffer)
        return x->buffer;
    Buffer *buffer = temporary(buffer_empty(0));
    buffer_borrow(buffer, x->stored, array_bytes(x), &x->object);
    return buffer;
}

static bool add_array(Launch *launch, Array *x) {
    Buffer *buffer = buffer_of(array_compute(x));
    launch_reach(launch, x->count);
    if (!add_argument(launch, launch->addresses + launch->buffer_count, sizeof(DeviceAddress)))
        return false;
    launch->buffers[launch->buffer_count++] = buffer;
    return true;
}

void launch_read(Launch *launch, Array *x) {
    add_array(launch, array_source(x));
}

void launch_write(Launch *launch, Array *x) {
    if (add_array(launch, x))
        launch->written[launch->written_count++] = x;
    assert(x->buffer && buffer_is_writable(x->buffer));
}

/* Running */

static size_t bytes_of(const Launch *launch) {
    size_t bytes = 0;
    for (size_t i = 0; i < launch->buffer_count; i++)
        bytes += launch->buffers[i]->bytes;
    return bytes;
}

/* A replay would do the work on the host, so the code around it is not worth recording. */
static void note_effect(void) {
    Effect *last = &runtime()->transforms.last_effect;
    *last = (Effect){.count = last->count + 1, .verb = "works on", .object = "the device"};
}

bool launch_is_hot(Launch *launch, size_t saved) {
    return compile_mode() != COMPILE_NEVER &&
           kernel_add_saving(launch->device, recipe_of(launch), saved) >= SAVING_OF_A_HOT_KERNEL;
}

bool launch_run(Launch *launch, size_t groups) {
    Device *device = launch->device;
    if (launch_is_overloaded(launch) || groups > INT32_MAX ||
        !residence_place(device, launch->buffers, launch->buffer_count, launch->addresses))
        return false;
    launch_reach(launch, groups * GROUP_SIZE);
    void *kernel = kernel_for(device, recipe_of(launch));
    double start = tally_now();
    while (!device->driver->launch(device->queue, kernel, groups, launch->arguments, launch->count))
        if (!residence_shrink(device))
            return false;
    for (size_t i = 0; i < launch->written_count; i++)
        array_leave_host(launch->written[i]);
    if (++device->unfinished >= MOST_UNFINISHED || tally_is_on())
        device_finish(device);
    tally_add(TALLY_KERNEL, launch->name, bytes_of(launch), start);
    note_effect();
    return true;
}
