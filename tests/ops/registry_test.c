/* Every primitive is in the registry with the rules that it needs, and its calls are plain data. */
#include <glob.h>
#include <regex.h>
#include <stdio.h>

#include "../harness/check.h"
#include "base/text/text.h"
#include "ops/complex/fourier.h"
#include "ops/draw.h"
#include "ops/elementwise.h"
#include "ops/fill.h"
#include "ops/index.h"
#include "ops/join.h"
#include "ops/layout.h"
#include "ops/linalg/factors.h"
#include "ops/linalg/solve.h"
#include "ops/linalg/spectral.h"
#include "ops/products/convolution.h"
#include "ops/products/matmul.h"
#include "ops/products/pooling.h"
#include "ops/registry/call.h"
#include "ops/registry/registry.h"
#include "ops/scan.h"
#include "ops/segment.h"
#include "ops/softmax.h"
#include "ops/sorted.h"
#include "transforms/reverse.h"

static void each_primitive_has_its_own_name_and_its_rules(void) {
    const Op *op;
    for (size_t i = 0; (op = op_at(i)); i++) {
        const SeveralResults *several = op->several;
        bool runs =
            several ? several->count && several->shape && several->eval : op->shape && op->eval;
        bool has_vjp = several ? several->vjp != NULL : !op->vjp != !op->add_vjp;
        bool has_jvp = several ? several->jvp != NULL : op->jvp != NULL;
        CHECK(op_named(op->name) == op, "two primitives are called %s", op->name);
        CHECK(runs, "%s lacks a shape rule or a kernel", op->name);
        CHECK(op->constant == ALL_IN || (has_vjp && has_jvp), "%s lacks a derivative", op->name);
    }
    CHECK(op_named("exp") && op_named("term") && !op_named("no_such"), "a name is not looked up");
}

static size_t check_definitions(const char *path, const regex_t *definition) {
    size_t found = 0;
    char line[256];
    regmatch_t part[3];
    FILE *file = fopen(path, "r");
    while (file && fgets(line, sizeof line, file)) {
        if (regexec(definition, line, COUNT_OF(part), part, 0) != 0)
            continue;
        Chars variable = chars_between(line + part[2].rm_so, line + part[2].rm_eo);
        bool is_listed = false;
        for (size_t i = 0; op_at(i); i++)
            is_listed |= chars_are(variable, scratch_text("%s_op", op_at(i)->name));
        CHECK(is_listed, "%s defines an Op that is not listed under its name: %s", path, line);
        found++;
    }
    CHECK(file && fclose(file) == 0, "cannot read %s", path);
    return found;
}

/* The Op called NAME is the variable NAME_op, or a row of the elementwise table. */
/* These Ops are only ever nodes of reverse mode's graph, and so have no place in the registry. */
static bool defines_graph_node(const char *path) {
    return strcmp(path, "src/transforms/custom.c") == 0 ||
           strcmp(path, "src/transforms/pullback.c") == 0;
}

static void each_op_in_the_sources_is_listed(void) {
    regex_t definition;
    regcomp(&definition, "^ *(static +)?const +Op +([a-z0-9_]+)[][A-Z_ ]*=", REG_EXTENDED);
    glob_t sources;
    glob("src/*/*.c", 0, NULL, &sources);
    glob("src/*/*/*.c", GLOB_APPEND, NULL, &sources);
    size_t found = 0;
    for (size_t i = 0; i < sources.gl_pathc; i++)
        if (!defines_graph_node(sources.gl_pathv[i]))
            found += check_definitions(sources.gl_pathv[i], &definition);
    CHECK(op_at(found) == elementwise_op_at(0), "the %zu Ops found are not all there are", found);
    globfree(&sources);
    regfree(&definition);
}

/* A transform that keeps a copy of every call that it sees. */
typedef struct {
    Level level;
    size_t count;
    SavedCall *calls[256];
} Log;

static void log_call(Level *level, const OpCall *call) {
    Log *log = (Log *)level;
    assert(log->count < COUNT_OF(log->calls));
    log->calls[log->count++] = retain(op_call_copy(call));
}

static void log_apply(Level *level, OpCall *call, UNUSED Traced *const *wrappers, Array **results) {
    log_call(level, call);
    op_apply_several(call, results);
    for (size_t i = 0; i < op_result_count(call); i++)
        results[i] = trace_wrap(level, results[i], NULL);
}

static void log_write(Level *level, Array **slot, OpCall *call, UNUSED Traced *const *wrappers) {
    log_call(level, call);
    trace_write_primal(trace_unshare(level, slot), call);
}

static void log_end(Level *level) {
    const Log *log = (Log *)level;
    for (size_t i = 0; i < log->count; i++)
        release(log->calls[i]);
}

static const Transform logging = {.apply = log_apply,
                                  .write = log_write,
                                  .end = log_end,
                                  .level_bytes = sizeof(Log),
                                  .tracing = TRACING_BATCH};

static Array *matrix(void) {
    return tensor_reshape(tensor_range(1, 0.5, 6, false), SHAPE(2, 3));
}

static void use_layouts(Array *x) {
    tensor_stop_gradient(tensor_cast(x, F32));
    tensor_broadcast(x, SHAPE(4, 2, 3));
    tensor_permute(x, (int[]){1, 0});
    tensor_concat((Array *[]){x, x}, 2, 1);
    tensor_stack((Array *[]){x, x}, 2, 0);
    tensor_take_along(x, tensor_unary(MAP_SIGN, x), 1);
    Array *target = retain(x);
    tensor_assign(&target, &(Index){.kind = INDEX_AT, .start = 1}, 1, array_number(7));
    release(target);
}

static void use_reductions(Array *x) {
    tensor_max(x, keeping_axis(1));
    tensor_min(x, (Reduction){.axes = 3});
    tensor_var(x, keeping_axis(1), 0);
    tensor_softmax(x, 0);
    tensor_log_softmax(x, 1);
    tensor_logsumexp(x, keeping_axis(0));
    tensor_cumsum(x, 1);
    tensor_running_extreme(x, 0, GREATEST);
    tensor_running_extreme(x, 1, LEAST);
    tensor_find_extreme(x, 1, GREATEST);
    tensor_argsort(x, 1, LEAST, 2);
    tensor_linear(x, x);
    tensor_linear_quantized(x, quantize(matrix(), 4));
    tensor_linear_quantized(x, quantize_striped(matrix(), 4));
    tensor_maxpool2d(tensor_unsqueeze(x, 0), 2, 1, 0);
}

static void use_searches(Array *x) {
    Array *state = tensor_store_as(tensor_row(x, 0), I64);
    tensor_draw_after(state, 1, (Distribution){.kind = DRAW_NORMAL}, array_form(x));
    tensor_search_sorted(array_filled(F64, SHAPE(2), 0), x, true);
    tensor_segment_max(x, array_filled(F64, SHAPE(2), 0), 1);
    tensor_reduce_slices(tensor_stop_gradient(x), array_filled(F64, SHAPE(1), 0),
                         array_filled(F64, SHAPE(1), 1), SLICE_SUM);
}

static void use_linear_algebra(Array *x) {
    Array *square = tensor_linear(x, x), *results[SVD_RESULTS];
    tensor_solve_triangular(tensor_cholesky(square, false), tensor_inverse(square, false), true,
                            false);
    tensor_eigh(square, false, results);
    tensor_svd(x, false, results);
    real_fft(x);
}

/* Some primitives occur only under a derivative. */
static void use_derivatives(Array *x) {
    Level *level = level_begin(&reverse_mode);
    x = tensor_running_extreme(tensor_cumprod(graph_variable(level, x), 1), 1, LEAST);
    Array *y = tensor_conv2d(tensor_unsqueeze(x, 0), tensor_reshape(x, SHAPE(1, 1, 2, 3)),
                             (Sliding){.stride = 1, .pad = 0, .dilation = 1, .groups = 1});
    y = tensor_sum(y, (Reduction){.axes = 7});
    Array *seed = trace_primal(level, y);
    graph_sweep(level, &y, &seed, 1, FREE_GRAPH);
}

/* Leaves bytes on the stack and in freed blocks, where padding would pick them up. */
static NO_INLINE void spoil_memory(int byte) {
    volatile char stack[1 << 14];
    for (size_t i = 0; i < sizeof stack; i++)
        stack[i] = (char)byte;
    Mark mark = temporaries_mark();
    for (size_t size = 8; size <= 512; size += 8)
        for (int i = 0; i < 16; i++)
            memset(scratch(size, 1), byte, size);
    temporaries_cut(mark);
}

static const Log *log_of_samples(int spoiling_byte) {
    static void (*const uses[])(Array *) = {use_layouts, use_reductions, use_searches,
                                            use_linear_algebra, use_derivatives};
    Level *level = level_begin(&logging);
    Array *x = trace_wrap(level, matrix(), NULL);
    for (size_t i = 0; i < COUNT_OF(uses); i++) {
        spoil_memory(spoiling_byte);
        uses[i](x);
    }
    return (const Log *)level;
}

static bool has_call(const Log *log, const char *start) {
    for (size_t i = 0; i < log->count; i++)
        if (chars_start_with(chars_of(op_call_text(&log->calls[i]->call)), chars_of(start)))
            return true;
    return false;
}

static void calls_print_their_operands_and_attributes(void) {
    static const char *const expected[] = {
        "sign(f64[2, 3])",
        "cast(f64[2, 3], dtype = f32, may_round = 0)",
        "broadcast(f64[2, 3], shape = [4, 2, 3])",
        "concat(f64[2, 3], f64[2, 3], axis = 1, starts = [0, 3, 6])",
        "min(f64[2, 3], axes = [0, 1], keep = 0)",
        "scatter(f64[3], f64[2, 3], origin = 3, lookup = 0, rank = 1, axes = [3, 1, 0, 0])",
        "matmul(f64[2, 3], f64[2, 3], swap_a = 0, swap_b = 1)",
    };
    const Log *log = log_of_samples(0);
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        CHECK(has_call(log, expected[i]), "no call prints as %s", expected[i]);
    for (size_t i = 0; op_at(i); i++) {
        const Op *op = op_at(i);
        bool is_source = op == &fill_op || op == &eye_op || op == &range_op ||
                         strncmp(op->attributes ? op->attributes : "", "seed,", 5) == 0;
        CHECK(!op->attributes || is_source || has_call(log, scratch_text("%s(", op->name)),
              "%s has attributes, so it needs a sample here", op->name);
    }
}

static void calls_are_equal_just_when_they_print_alike(void) {
    const Log *first = log_of_samples(0x55), *second = log_of_samples(0xaa);
    for (size_t i = 0; i < first->count; i++) {
        const OpCall *a = &first->calls[i]->call;
        const char *text = op_call_text(a);
        CHECK(op_call_equal(a, &second->calls[i]->call), "%s holds garbage or a pointer", text);
        for (size_t j = 0; j < second->count; j++) {
            const OpCall *b = &second->calls[j]->call;
            bool alike = strcmp(text, op_call_text(b)) == 0;
            CHECK(op_call_equal(a, b) == alike && (op_call_hash(a) == op_call_hash(b)) == alike,
                  "%s against %s", text, op_call_text(b));
        }
    }
}

static void a_copied_call_can_be_applied_later(void) {
    Level *level = level_begin(&logging);
    Mark mark = temporaries_mark();
    Array *x = retain(trace_wrap(level, matrix(), NULL));
    tensor_assign(&x, &(Index){.kind = INDEX_AT, .start = 0}, 1, array_number(9));
    Array *y = temporaries_keep(mark, tensor_permute(x, (int[]){1, 0}));
    spoil_memory(0x55);
    const Log *log = (const Log *)level;
    const OpCall *write = &log->calls[0]->call;
    CHECK(array_equal(op_apply(write), x) && array_get(x, 2) == 9, "the write differs");
    CHECK(array_equal(write->in[WRITE_TARGET], matrix()), "applying a write changed its operand");
    CHECK(array_equal(op_apply(&log->calls[1]->call), y), "the transpose differs");
    release(x);
}

static bool holds(const Array *x, const double *expected, size_t count) {
    bool same = x->count == count;
    for (size_t i = 0; same && i < count; i++)
        same = array_get(x, i) == expected[i];
    return same;
}

static void fills_and_ranges_are_primitives(void) {
    CHECK(holds(tensor_fill(I8, SHAPE(1, 2), 300, false), (double[]){127, 127}, 2), "fill");
    CHECK(holds(tensor_eye(F32, 2, false), (double[]){1, 0, 0, 1}, 4), "eye");
    CHECK(holds(tensor_range(1, -0.5, 3, false), (double[]){1, 0.5, 0}, 3), "range");
    CHECK(array_get(tensor_linspace(0, 1, 50, false), 49) == 1, "linspace misses its end");
    CHECK(holds(tensor_linspace(2, 5, 1, false), (double[]){2}, 1), "one point is not the start");
    CHECK(tensor_linspace(2, 5, 0, false)->count == 0 && tensor_eye(F64, 0, false)->count == 0,
          "an empty result has elements");

    Dim huge = (Dim)1 << 25;
    Array *hollow[] = {tensor_fill(F64, SHAPE(huge, huge), 1, true), tensor_eye(F64, huge, true),
                       tensor_range(0, 1, huge * huge, true)};
    for (size_t i = 0; i < COUNT_OF(hollow); i++)
        CHECK(array_is_hollow(hollow[i]) && (Dim)hollow[i]->count == huge * huge, "form %zu", i);

    struct {
        double start, step, last;
        Dim count;
    } range = {.start = 0.5, .step = 2, .last = 9, .count = 3};
    OpCall call = {.op = op_named("range"), WITH_ATTRIBUTES(range)};
    CHECK(holds(op_apply(&call), (double[]){0.5, 2.5, 9}, 3), "a range by name differs");
    CHECK(strcmp(op_call_text(&call), "range(start = 0.5, step = 2, last = 9, count = 3)") == 0,
          "it prints as %s", op_call_text(&call));
}

int main(void) {
    RUN(each_primitive_has_its_own_name_and_its_rules);
    RUN(each_op_in_the_sources_is_listed);
    RUN(calls_print_their_operands_and_attributes);
    RUN(calls_are_equal_just_when_they_print_alike);
    RUN(a_copied_call_can_be_applied_later);
    RUN(fills_and_ranges_are_primitives);
    return check_summary();
}
