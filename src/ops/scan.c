#include "ops/scan.h"

#include "base/pool.h"
#include "ops/elementwise.h"
#include "ops/index.h"
#include "ops/join.h"
#include "ops/layout.h"
#include "ops/op.h"

typedef struct {
    ScanKind kind;
    int axis;
} ScanOptions;

/* The runs in one item of pool work, if they are consecutive and if they lie side by side. */
enum { ROWS_AT_ONCE = 16, COLUMNS_AT_ONCE = 512 };

/* The elements have the accumulator's dtype. a is x unless the scan is a recurrence. */
typedef struct {
    ScanKind kind;
    DType dtype;
    const void *x, *a;
    void *y;
    Runs runs;
} Scan;

/* Integers saturate at each step. */
static void scan_integers(const Scan *scan, size_t first, Bundle runs) {
    for (size_t r = 0; r < runs.count; r++) {
        double y = scan->kind == SCAN_PRODUCT;
        for (size_t i = 0, at = first + r * runs.apart; i < runs.length; i++, at += runs.step) {
            double x = element_get(scan->x, I32, at);
            y = element_round(I32, scan->kind == SCAN_PRODUCT ? y * x : y + x);
            ((int32_t *)scan->y)[at] = (int32_t)y;
        }
    }
}

static void scan_bundle(const Scan *scan, size_t first, size_t count, size_t apart) {
    Bundle runs = {count, apart, scan->runs.length, scan->runs.inner};
    DType dtype = scan->dtype;
    if (dtype == I32)
        scan_integers(scan, first, runs);
    else
        kernels_for(dtype)->scan(scan->kind, element_address(scan->y, dtype, first),
                                 element_address(scan->x, dtype, first),
                                 element_address(scan->a, dtype, first), runs);
}

static void scan_rows(void *job, size_t begin, size_t end) {
    const Scan *scan = job;
    size_t row = begin * ROWS_AT_ONCE, length = scan->runs.length;
    scan_bundle(scan, row * length, min_size(end * ROWS_AT_ONCE, scan->runs.outer) - row, length);
}

static void scan_columns(void *job, size_t begin, size_t end) {
    const Scan *scan = job;
    size_t inner = scan->runs.inner, strips = ceil_div(inner, COLUMNS_AT_ONCE);
    for (size_t item = begin; item < end; item++) {
        size_t column = item % strips * COLUMNS_AT_ONCE;
        scan_bundle(scan, item / strips * scan->runs.length * inner + column,
                    min_size(COLUMNS_AT_ONCE, inner - column), 1);
    }
}

static Array *scan_eval(const OpCall *call, Form form) {
    const ScanOptions *options = call->options;
    bool chooses = options->kind == SCAN_GREATEST || options->kind == SCAN_LEAST;
    DType dtype = chooses ? dtype_real(form.dtype) : dtype_accumulator(form.dtype);
    Array *y = array_new(dtype, form.shape);
    Runs runs = shape_runs(form.shape, options->axis);
    Scan scan = {.kind = options->kind,
                 .dtype = dtype,
                 .x = array_data(tensor_cast(call->in[0], dtype)),
                 .y = array_data(y),
                 .runs = runs};
    scan.a = call->count > 1 ? array_data(tensor_cast(call->in[1], dtype)) : scan.x;
    if (y->count > 0 && runs.inner == 1)
        pool_for(scan_rows, &scan, ceil_div(runs.outer, ROWS_AT_ONCE),
                 4 * runs.length * ROWS_AT_ONCE);
    else if (y->count > 0)
        pool_for(scan_columns, &scan, runs.outer * ceil_div(runs.inner, COLUMNS_AT_ONCE),
                 4 * runs.length * min_size(runs.inner, COLUMNS_AT_ONCE));
    return tensor_cast(y, form.dtype);
}

static int axis_of(const OpCall *call) {
    return ((const ScanOptions *)call->options)->axis;
}

/* A recurrence is the derivative of a running product, and of itself. It never divides, so zeros
 * among the factors are no trouble at any order. */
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

static Array *sum_vjp(const OpCall *call, Array *g, UNUSED size_t operand) {
    int axis = axis_of(call);
    return tensor_flip(tensor_cumsum(tensor_flip(g, axis), axis), axis);
}

static Array *product_vjp(const OpCall *call, Array *g, size_t operand) {
    Array *later = recurrence_backward(g, rule_operand(call, operand), axis_of(call));
    return tensor_mul(later, delayed(rule_result(call), axis_of(call), 1));
}

static Array *product_jvp(const OpCall *call, Array *const *tangent) {
    Array *steps = tensor_mul(tangent[0], delayed(rule_result(call), axis_of(call), 1));
    return recurrence(steps, rule_operand(call, 0), axis_of(call));
}

static Array *recurrence_vjp(const OpCall *call, Array *g, size_t operand) {
    Array *later = recurrence_backward(g, call->in[1], axis_of(call));
    return operand == 0 ? later : tensor_mul(later, delayed(call->out, axis_of(call), 0));
}

static Array *recurrence_jvp(const OpCall *call, Array *const *tangent) {
    Array *steps = tangent[1] ? tensor_mul(tangent[1], delayed(call->out, axis_of(call), 0)) : NULL;
    return recurrence(add_if_any(tangent[0], steps), call->in[1], axis_of(call));
}

static const Op scan_ops[] = {
    [SCAN_SUM] = {same_form, scan_eval, .vjp = sum_vjp, .jvp = multilinear_jvp},
    [SCAN_PRODUCT] = {same_form, scan_eval, .vjp = product_vjp, .jvp = product_jvp,
                      .reads = {IN_A | OUT}},
    [SCAN_RECURRENCE] = {same_form, scan_eval, .vjp = recurrence_vjp, .jvp = recurrence_jvp,
                         .reads = {IN_B, IN_B | OUT}},
    [SCAN_GREATEST] = {same_form, scan_eval, .constant = IN_A},
    [SCAN_LEAST] = {same_form, scan_eval, .constant = IN_A},
};

static Array *scan_apply(ScanKind kind, Array *const *in, size_t count, int axis) {
    ScanOptions options = {kind, axis};
    return op_apply(&(OpCall){&scan_ops[kind], in, count, &options, sizeof options, NULL});
}

static Array *recurrence(Array *x, Array *a, int axis) {
    return scan_apply(SCAN_RECURRENCE, (Array *[]){x, a}, 2, axis);
}

Array *tensor_cumsum(Array *x, int axis) {
    return scan_apply(SCAN_SUM, &x, 1, axis);
}

/* The rules read the running products, so they get them as they were accumulated. */
Array *tensor_cumprod(Array *x, int axis) {
    Array *factors = tensor_cast(x, dtype_accumulator(x->dtype));
    return tensor_cast(scan_apply(SCAN_PRODUCT, &factors, 1, axis), x->dtype);
}

Array *constant_running_extreme(Array *x, int axis, Extreme extreme) {
    return scan_apply(extreme == GREATEST ? SCAN_GREATEST : SCAN_LEAST, &x, 1, axis);
}
