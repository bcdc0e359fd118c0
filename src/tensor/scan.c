#include "tensor/scan.h"

#include "base/pool.h"
#include "tensor/elementwise.h"
#include "tensor/index.h"
#include "tensor/join.h"
#include "tensor/layout.h"
#include "tensor/op.h"

/* y[0] = x[0], and then:
 *
 *     SUM         y[i] = y[i - 1] + x[i]
 *     PRODUCT     y[i] = y[i - 1] * x[i]
 *     RECURRENCE  y[i] = y[i - 1] * a[i] + x[i]
 *
 * A recurrence is the derivative of a product, and of itself. It never divides,
 * so zeros among the factors are no trouble at any order. */
typedef enum { SUM, PRODUCT, RECURRENCE } ScanKind;

typedef struct {
    ScanKind kind;
    int axis;
} ScanOptions;

enum { RUNS_AT_ONCE = 256 };

/* The elements are held as f64, and rounded to the accumulator's dtype after each step. */
typedef struct {
    ScanKind kind;
    DType accumulator;
    const double *x, *a;
    double *y;
    Runs runs;
} Scan;

ALWAYS_INLINE double accumulated(DType accumulator, double value) {
    if (accumulator == I32)
        return element_round(I32, value);
    return accumulator == F32 ? (float)value : value;
}

ALWAYS_INLINE double scan_step(const Scan *scan, double before, size_t at) {
    DType dtype = scan->accumulator;
    if (scan->kind == PRODUCT)
        return accumulated(dtype, before * scan->x[at]);
    if (scan->kind == RECURRENCE)
        before = accumulated(dtype, before * scan->a[at]);
    return accumulated(dtype, before + scan->x[at]);
}

/* Neighbouring runs advance together, so memory is read in order. */
static void scan_strips(void *job, size_t begin, size_t end) {
    const Scan scan = *(const Scan *)job;
    size_t inner = scan.runs.inner, strips = ceil_div(inner, RUNS_AT_ONCE);
    for (size_t item = begin; item < end; item++) {
        size_t column = item % strips * RUNS_AT_ONCE;
        size_t width = min_size(RUNS_AT_ONCE, inner - column);
        size_t first = item / strips * scan.runs.length * inner + column;
        for (size_t at = first; at < first + width; at++)
            scan.y[at] = scan.x[at];
        if (inner == 1) {
            double running = scan.x[first];
            for (size_t at = first + 1; at < first + scan.runs.length; at++)
                scan.y[at] = running = scan_step(&scan, running, at);
            continue;
        }
        for (size_t i = 1, row = first + inner; i < scan.runs.length; i++, row += inner)
            for (size_t at = row; at < row + width; at++)
                scan.y[at] = scan_step(&scan, scan.y[at - inner], at);
    }
}

static Array *scan_eval(const Call *call, Form form) {
    const ScanOptions *options = call->options;
    Array *y = array_new(F64, form.shape);
    Scan scan = {.kind = options->kind,
                 .accumulator = dtype_accumulator(form.dtype),
                 .x = array_data(tensor_cast(call->in[0], F64)),
                 .a = call->count > 1 ? array_data(tensor_cast(call->in[1], F64)) : NULL,
                 .y = array_data(y),
                 .runs = shape_runs(form.shape, options->axis)};
    size_t inner = scan.runs.inner;
    if (y->count > 0)
        pool_for(scan_strips, &scan, scan.runs.outer * ceil_div(inner, RUNS_AT_ONCE),
                 4 * scan.runs.length * min_size(inner, RUNS_AT_ONCE));
    return tensor_cast(y, form.dtype);
}

static int axis_of(const Call *call) {
    return ((const ScanOptions *)call->options)->axis;
}

static Array *recurrence(Array *x, Array *a, int axis);

/* y moved one place on, with `first` in front. */
static Array *delayed(Array *y, int axis, double first) {
    return tensor_slice(tensor_pad(y, axis, 1, 0, first), axis, 0, y->shape.dim[axis]);
}

/* The transpose of a recurrence: r[i] = r[i + 1] * a[i + 1] + g[i]. */
static Array *recurrence_backward(Array *g, Array *a, int axis) {
    Array *factors = delayed(tensor_flip(a, axis), axis, 0);
    return tensor_flip(recurrence(tensor_flip(g, axis), factors, axis), axis);
}

static Array *sum_vjp(const Call *call, Array *g, UNUSED size_t operand) {
    int axis = axis_of(call);
    return tensor_flip(tensor_cumsum(tensor_flip(g, axis), axis), axis);
}

static Array *product_vjp(const Call *call, Array *g, size_t operand) {
    Array *later = recurrence_backward(g, rule_operand(call, operand), axis_of(call));
    return tensor_mul(later, delayed(rule_result(call), axis_of(call), 1));
}

static Array *product_jvp(const Call *call, Array *const *tangent) {
    Array *steps = tensor_mul(tangent[0], delayed(rule_result(call), axis_of(call), 1));
    return recurrence(steps, rule_operand(call, 0), axis_of(call));
}

static Array *recurrence_vjp(const Call *call, Array *g, size_t operand) {
    Array *later = recurrence_backward(g, call->in[1], axis_of(call));
    return operand == 0 ? later : tensor_mul(later, delayed(call->out, axis_of(call), 0));
}

static Array *recurrence_jvp(const Call *call, Array *const *tangent) {
    Array *steps = tangent[1] ? tensor_mul(tangent[1], delayed(call->out, axis_of(call), 0)) : NULL;
    return recurrence(add_if_any(tangent[0], steps), call->in[1], axis_of(call));
}

static const Op scan_ops[] = {
    [SUM] = {same_form, scan_eval, .vjp = sum_vjp, .jvp = multilinear_jvp},
    [PRODUCT] = {same_form, scan_eval, .vjp = product_vjp, .jvp = product_jvp,
                 .reads = {IN_A | OUT}},
    [RECURRENCE] = {same_form, scan_eval, .vjp = recurrence_vjp, .jvp = recurrence_jvp,
                    .reads = {IN_B, IN_B | OUT}},
};

static Array *scan_apply(ScanKind kind, Array *const *in, size_t count, int axis) {
    ScanOptions options = {kind, axis};
    return op_apply(&(Call){&scan_ops[kind], in, count, &options, sizeof options, NULL});
}

static Array *recurrence(Array *x, Array *a, int axis) {
    return scan_apply(RECURRENCE, (Array *[]){x, a}, 2, axis);
}

Array *tensor_cumsum(Array *x, int axis) {
    return scan_apply(SUM, &x, 1, axis);
}

/* The rules read the running products, so they get them as they were accumulated. */
Array *tensor_cumprod(Array *x, int axis) {
    Array *factors = tensor_cast(x, dtype_accumulator(x->dtype));
    return tensor_cast(scan_apply(PRODUCT, &factors, 1, axis), x->dtype);
}
