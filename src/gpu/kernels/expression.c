/* The printer of fused kernels. Each entry of the plan becomes one statement, which rounds to the
 * entry's dtype as the tile executor does. For exp(x * 2 + bias) it prints
 *
 *     const VALUE(f32) v0 = LOAD(f32, p0[i]);
 *     const VALUE(f32) v1 = ROUND(f32, vec_mul_f32(v0, p1));
 *     const VALUE(f32) v2 = ROUND(f32, vec_add_f32(v1, LOAD(f32, p2[i % (Index)p3])));
 *     const VALUE(f32) v3 = ROUND(f32, vec_exp_f32(v2));
 *     p4[i] = STORE(f32, v3);
 *
 * Numbers and sizes are arguments, so a learning rate or a length that changes compiles nothing.
 * A small expression runs step by step (step.h) until it is hot. */
#include "gpu/kernels/expression.h"

#include "gpu/gpu.h"
#include "gpu/kernels/kernels.h"
#include "gpu/kernels/step.h"
#include "ir/plan_entry.h"

enum {
    MOST_WORDS = 100,     /* of arguments, which leaves some for the kernel's own */
    WORDS_FOR_AN_AXIS = 3 /* along which an operand is not broadcast */
};

typedef struct {
    Launch *launch;
    Text *parameters, *statements;
    int count; /* of parameters */
} Printer;

/* Declares the next parameter, and gives its number. */
static int declare(Printer *printer, const char *before, const char *type, const char *after) {
    text_printf(printer->parameters, "%s%s%s%s p%d", printer->count ? ", " : "", before, type,
                after, printer->count);
    return printer->count++;
}

static void print_size(Printer *printer, const char *operator, size_t size) {
    launch_pass_integer(printer->launch, size);
    text_printf(printer->statements, " %s (Index)p%d", operator,
                declare(printer, "", "int64_t", ""));
}

static void print_number(Printer *printer, const Array *x) {
    double number = array_get(x, 0);
    bool is_narrow = dtype_is_narrow_float(x->dtype);
    if (is_narrow)
        launch_pass(printer->launch, &(float){(float)number}, sizeof(float));
    else
        launch_pass(printer->launch, &number, sizeof number);
    text_printf(printer->statements, "p%d",
                declare(printer, "", is_narrow ? "float" : "double", ""));
}

/* Where in an operand element i of the result lies: a term for each run of axes that it has. */
static void print_offset(Printer *printer, Shape operand, Shape result) {
    WalkAxis axis[MAX_RANK];
    for (int i = 0; i < result.rank; i++)
        axis[i] = (WalkAxis){.size = result.dim[i]};
    walk_broadcast(axis, result.rank, 0, operand);
    Walk walk;
    walk_init(&walk, axis, result.rank);

    size_t inner = 1, count = shape_count(result);
    const char *separator = "";
    for (const WalkAxis *run = walk.axis; run < walk.axis + walk.rank; inner *= run++->size) {
        if (run->stride[0] == 0)
            continue;
        text_printf(printer->statements, "%si", separator);
        if (inner > 1)
            print_size(printer, "/", inner);
        if (inner * run->size < count)
            print_size(printer, "%", run->size);
        if (run->stride[0] > 1)
            print_size(printer, "*", run->stride[0]);
        separator = " + ";
    }
    if (!*separator)
        text_append_byte(printer->statements, '0');
}

/* The element of a stored array that meets element i of one with this shape. */
static void print_load(Printer *printer, Array *x, const Array *reader) {
    if (is_host_number(x)) {
        print_number(printer, x);
        return;
    }
    const char *dtype = dtype_name(x->dtype);
    launch_read(printer->launch, x);
    text_printf(printer->statements, "LOAD(%s, p%d[", dtype,
                declare(printer, "GLOBAL const STORED(", dtype, ") *restricted"));
    if (x->count == reader->count)
        text_append_byte(printer->statements, 'i');
    else
        print_offset(printer, x->shape, reader->shape);
    text_append_string(printer->statements, "])");
}

static void print_step(Printer *printer, const Plan *plan, const PlanEntry *entry) {
    const Step *step = &entry->pending->step;
    Text *out = printer->statements;
    text_printf(out, "ROUND(%s, ", dtype_name(entry->array->dtype));
    if (step->kind != STEP_CONVERT)
        launch_print_formula(printer->launch, out, step->map, step->real);
    for (int i = 0; i < step->count; i++) {
        text_append_string(out, i == 0 ? "(" : ", ");
        if (step->kind != STEP_CONVERT && step->in[i]->dtype != step->real)
            text_append_string(out, step->real == F32 ? "(float)" : "(double)");
        if (entry->operand[i])
            text_printf(out, "v%td", entry->operand[i] - plan->entries);
        else
            print_load(printer, step->in[i], entry->array);
    }
    text_append_string(out, "))");
}

static void print_entry(Printer *printer, const Plan *plan, PlanEntry *entry) {
    const char *dtype = dtype_name(entry->array->dtype);
    ptrdiff_t number = entry - plan->entries;
    text_printf(printer->statements, "    const VALUE(%s) v%td = ", dtype, number);
    if (entry->pending)
        print_step(printer, plan, entry);
    else
        print_load(printer, entry->array, entry->array);
    text_append_string(printer->statements, ";\n");
    if (!entry->pending || !entry->is_stored)
        return;
    entry->target = array_unplaced(entry->array->dtype, entry->array->shape);
    launch_write(printer->launch, entry->target);
    text_printf(printer->statements, "    p%d[i] = STORE(%s, v%td);\n",
                declare(printer, "GLOBAL STORED(", dtype, ") *restricted"), dtype, number);
}

static void print_plan(Launch *launch, Plan *plan) {
    Printer printer = {.launch = launch, .parameters = text_new(), .statements = text_new()};
    for (size_t i = 0; i < plan->count; i++)
        print_entry(&printer, plan, &plan->entries[i]);

    Text *body = launch_body(launch);
    text_printf(body, "#define PARAMETERS(restricted) %s\n#define OPERANDS p0",
                printer.parameters->bytes);
    for (int i = 1; i < printer.count; i++)
        text_printf(body, ", p%d", i);
    text_printf(body, "\nALWAYS_INLINE VALUE(%s) element(Index i, PARAMETERS()) {\n%s",
                dtype_name(plan->entries[plan->count - 1].array->dtype), printer.statements->bytes);
    text_printf(body, "    return v%zu;\n}\n", plan->count - 1);
}

/* Planning */

/* An upper bound. */
static size_t words_of(const Plan *plan) {
    size_t words = 0;
    for (const PlanEntry *entry = plan->entries; entry < plan->entries + plan->count; entry++) {
        words += entry->is_stored;
        for (int i = 0; entry->pending && i < entry->pending->step.count; i++) {
            const Array *x = entry->pending->step.in[i];
            size_t runs = x->count == 1 ? 0 : ceil_div((size_t)x->shape.rank, 2);
            words += entry->operand[i] ? 0 : 1 + WORDS_FOR_AN_AXIS * runs;
        }
    }
    return words;
}

/* An expression with too many arguments for one kernel has its earlier half computed first. */
static Plan *plan_that_fits(Array *x, bool keeps_root) {
    for (;;) {
        Mark mark = temporaries_mark();
        Plan *plan = plan_for(array_source(x), keeps_root);
        if (words_of(plan) <= MOST_WORDS || plan->steps < 2)
            return plan;
        const PlanEntry *middle = plan->entries;
        for (size_t steps = 0; (steps += middle->pending != NULL) < plan->steps / 2;)
            middle++;
        array_compute(middle->array);
        temporaries_cut(mark);
    }
}

static void print_kernel(Launch *launch, const char *kernel, Plan *plan) {
    print_plan(launch, plan);
    launch_include(launch, kernel);
    launch_reach(launch, plan->entries->array->count);
}

static bool run_fused(Launch *launch, Plan *plan, size_t groups) {
    plan_begin(plan);
    if (!launch_run(launch, groups)) {
        plan_abandon(plan);
        return false;
    }
    plan_conclude(plan, 0);
    return true;
}

/* Settling a step frees only earlier entries. */
static bool run_step_by_step(const Plan *plan) {
    for (const PlanEntry *entry = plan->entries; entry < plan->entries + plan->count; entry++) {
        Mark mark = temporaries_mark();
        if (entry->pending && !step_compute(entry->pending))
            return false;
        temporaries_cut(mark);
    }
    return true;
}

bool launch_on_expression(Launch *launch, const char *kernel, Array *x, size_t groups) {
    if (!is_worth_specialising(x->count))
        array_compute(x);
    Plan *plan = plan_that_fits(x, false);
    print_kernel(launch, kernel, plan);
    return run_fused(launch, plan, groups);
}

bool gpu_compute(Pending *root) {
    Mark mark = temporaries_mark();
    size_t count = root->array.count;
    Plan *plan = plan_that_fits(&root->array, true);
    Launch *launch = launch_new(gpu_device(), "expression");
    launch_pass_integer(launch, count);
    print_kernel(launch, "map", plan);
    bool has_run = is_worth_specialising(count) || launch_is_hot(launch, plan->steps - 1)
                       ? run_fused(launch, plan, ceil_div(count, GROUP_SIZE))
                       : run_step_by_step(plan);
    temporaries_cut(mark);
    return has_run;
}
