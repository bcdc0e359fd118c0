#include "ops/scan.h"

#include "base/pool.h"
#include "gpu/kernels/kernels.h"
#include "ops/elementwise.h"
#include "ops/index.h"
#include "ops/integer.h"
#include "ops/join.h"
#include "ops/layout.h"
#include "ops/rule.h"

/* The runs in one item of pool work, for a scan along the last axis and along any other. */
enum { ROWS_AT_ONCE = 16, COLUMNS_AT_ONCE = 512 };

/* The elements are reals. a is x unless the scan is a recurrence. */
typedef struct {
    ScanKind kind;
    DType dtype;
    const void *x, *a;
    void *y;
    Runs runs;
} Scan;

static void scan_bundle(const Scan *scan, size_t first, size_t count, size_t apart) {
    Bundle runs = {
        .count = count, .apart = apart, .length = scan->runs.length, .step = scan->runs.inner};
    DType dtype = scan->dtype;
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

static int axis_of(const OpCall *call) {
    return (int)*(const Dim *)call->attributes;
}

static Form scan_shape(const OpCall *call) {
    const Array *x = call->in[0];
    bool chooses = call->op->variant == SCAN_GREATEST || call->op->variant == SCAN_LEAST;
    return (Form){.shape = x->shape, .dtype = chooses ? x->dtype : dtype_summed(x->dtype)};
}

static Array *scan_integers(ScanKind kind, Array *x, int axis) {
    const void *elements = array_read(tensor_cast(x, I64));
    Array *y = array_new(I64, x->shape);
    if (y->count > 0)
        require_exact(integers_scan(kind, array_write(y), elements, shape_runs(x->shape, axis)));
    return y;
}

static Array *scan_eval(const OpCall *call, Form form) {
    ScanKind kind = call->op->variant;
    if (form.dtype == I64)
        return scan_integers(kind, call->in[0], axis_of(call));
    DType dtype = dtype_real(form.dtype);
    Array *y = array_new(dtype, form.shape);
    Runs runs = shape_runs(form.shape, axis_of(call));
    Scan scan = {.kind = kind,
                 .dtype = dtype,
                 .x = array_read(tensor_cast(call->in[0], dtype)),
                 .y = array_write(y),
                 .runs = runs};
    scan.a = call->count > 1 ? array_read(tensor_cast(call->in[1], dtype)) : scan.x;
    if (y->count > 0 && runs.inner == 1)
        pool_for(scan_rows, &scan, ceil_div(runs.outer, ROWS_AT_ONCE),
                 4 * runs.length * ROWS_AT_ONCE);
    else if (y->count > 0)
        pool_for(scan_columns, &scan, runs.outer * ceil_div(runs.inner, COLUMNS_AT_ONCE),
                 4 * runs.length * min_size(runs.inner, COLUMNS_AT_ONCE));
    return tensor_cast(y, form.dtype);
}

static Array *scan_on_device(const OpCall *call, Form form) {
    if (form.dtype == I64)
        return NULL;
    Array *x = tensor_cast(call->in[0], dtype_real(form.dtype));
    Array *a = call->count > 1 ? tensor_cast(call->in[1], x->dtype) : x;
    Runs runs = shape_runs(form.shape, axis_of(call));
    return cast_if_any(gpu_scan(call->op->variant, x, a, runs), form.dtype);
}

/* The linear recurrence y[i] = y[i - 1] * a[i] + x[i]. The derivatives of a running product, and
 * its own, are such recurrences. It never divides, so factors of zero are safe at any order. */
static Array *recurrence(Array *x, Array *a, int axis);

/* y moved one place on, with `first` in front. */
static Array *delayed(Array *y, int axis, double first) {
    return tensor_slice(tensor_pad(y, axis, 1, 0, array_number(first)), axis, 0,
                        y->shape.dim[axis]);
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

#define SCAN_RULES(kind)                                                                           \
    .attributes = "axis", .variant = (kind), .shape = scan_shape, .eval = scan_eval,               \
    .eval_on_device = scan_on_device, .batch = axis_batch

const Op cumsum_op = {
    .name = "cumsum", SCAN_RULES(SCAN_SUM), .vjp = sum_vjp, .jvp = multilinear_jvp};
const Op cumprod_op = {.name = "cumprod",
                       SCAN_RULES(SCAN_PRODUCT),
                       .vjp = product_vjp,
                       .jvp = product_jvp,
                       .reads = {IN_A | OUT}};
const Op recurrence_op = {.name = "recurrence",
                          SCAN_RULES(SCAN_RECURRENCE),
                          .vjp = recurrence_vjp,
                          .jvp = recurrence_jvp,
                          .reads = {IN_B, IN_B | OUT}};
const Op cummax_op = {.name = "cummax", SCAN_RULES(SCAN_GREATEST), .constant = ALL_IN};
const Op cummin_op = {.name = "cummin", SCAN_RULES(SCAN_LEAST), .constant = ALL_IN};

static Array *scan_apply(const Op *op, Array *const *in, size_t count, Dim axis) {
    return op_apply(&(OpCall){.op = op, .in = in, .count = count, WITH_ATTRIBUTES(axis)});
}

static Array *recurrence(Array *x, Array *a, int axis) {
    return scan_apply(&recurrence_op, (Array *[]){x, a}, 2, axis);
}

Array *tensor_cumsum(Array *x, int axis) {
    return scan_apply(&cumsum_op, &x, 1, axis);
}

/* The rules read the running products, so the Op works in the accumulator's dtype. */
Array *tensor_cumprod(Array *x, int axis) {
    Array *factors = tensor_cast(x, dtype_accumulator(x->dtype));
    return tensor_cast(scan_apply(&cumprod_op, &factors, 1, axis), dtype_summed(x->dtype));
}

Array *tensor_recurrence(Array *x, Array *a, int axis) {
    DType real = dtype_real(x->dtype);
    Array *terms = tensor_cast(x, real);
    Array *factors = tensor_broadcast(tensor_cast(a, real), x->shape);
    return tensor_cast(recurrence(terms, factors, axis), dtype_fractional(x->dtype));
}

Array *constant_running_extreme(Array *x, int axis, Extreme extreme) {
    return scan_apply(extreme == GREATEST ? &cummax_op : &cummin_op, &x, 1, axis);
}
