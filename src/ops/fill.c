#include "ops/fill.h"

#include "ops/lazy/map.h"
#include "ops/rule.h"

/* There is no operand to be hollow, so the caller says when only the form is wanted. */
static Array *apply_source(const OpCall *call, bool hollow) {
    if (!hollow)
        return op_apply(call);
    Form form = call->op->shape(call);
    return array_hollow(form.dtype, form.shape);
}

/* Nor is there one to be traced or computed, so no call needs the general dispatch. */
static Array *source_shortcut(const OpCall *call) {
    return call->op->eval(call, call->op->shape(call));
}

/* A call has only as many sizes as its shape has axes. */
typedef struct {
    int64_t dtype;
    double value;
    Dim dim[MAX_RANK];
} FillAttributes;

static Form fill_shape(const OpCall *call) {
    const FillAttributes *fill = call->attributes;
    return (Form){.shape = attribute_shape(call, offsetof(FillAttributes, dim)),
                  .dtype = (DType)fill->dtype};
}

static Array *fill_eval(const OpCall *call, Form form) {
    const FillAttributes *fill = call->attributes;
    return map_filled(form.dtype, form.shape, fill->value);
}

const Op fill_op = {.name = "fill",
                    .attributes = "dtype: DType, value: F64, shape...",
                    .shape = fill_shape,
                    .eval = fill_eval,
                    .shortcut = source_shortcut,
                    .constant = ALL_IN};

Array *tensor_fill(DType dtype, Shape shape, double value, bool hollow) {
    assert(shape.rank <= MAX_RANK);
    FillAttributes fill; /* an initialiser would clear every unused size */
    fill.dtype = dtype;
    fill.value = value;
    for (int i = 0; i < shape.rank; i++)
        fill.dim[i] = shape.dim[i];
    size_t bytes = offsetof(FillAttributes, dim) + (size_t)shape.rank * sizeof(Dim);
    return apply_source(&(OpCall){.op = &fill_op, .attributes = &fill, .attribute_bytes = bytes},
                        hollow);
}

typedef struct {
    int64_t dtype;
    Dim dim[2];
} EyeAttributes;

static Form eye_shape(const OpCall *call) {
    const EyeAttributes *eye = call->attributes;
    return (Form){.shape = {.dim = eye->dim, .rank = 2}, .dtype = (DType)eye->dtype};
}

static Array *eye_eval(UNUSED const OpCall *call, Form form) {
    Array *out = array_filled(form.dtype, form.shape, 0);
    void *elements = array_write(out);
    for (size_t i = 0; i < out->count; i += (size_t)form.shape.dim[1] + 1)
        element_set(elements, form.dtype, i, 1);
    return out;
}

const Op eye_op = {.name = "eye",
                   .attributes = "dtype: DType, shape...",
                   .shape = eye_shape,
                   .eval = eye_eval,
                   .shortcut = source_shortcut,
                   .constant = ALL_IN};

Array *tensor_eye(DType dtype, Dim n, bool hollow) {
    EyeAttributes eye = {.dtype = dtype, .dim = {n, n}};
    return apply_source(&(OpCall){.op = &eye_op, WITH_ATTRIBUTES(eye)}, hollow);
}

/* The last element is given, so that it can be exactly a bound that the steps would miss. */
typedef struct {
    double start, step, last;
    Dim count;
} RangeAttributes;

static Form range_shape(const OpCall *call) {
    const RangeAttributes *range = call->attributes;
    return (Form){.shape = {.dim = &range->count, .rank = 1}, .dtype = F64};
}

static Array *range_eval(const OpCall *call, Form form) {
    RangeAttributes range = *(const RangeAttributes *)call->attributes;
    Array *out = array_new(F64, form.shape);
    double *element = array_write(out);
    for (Dim i = 0; i < range.count - 1; i++)
        element[i] = range.start + (double)i * range.step;
    if (range.count > 0)
        element[range.count - 1] = range.last;
    return out;
}

const Op range_op = {.name = "range",
                     .attributes = "start: F64, step: F64, last: F64, count",
                     .shape = range_shape,
                     .eval = range_eval,
                     .shortcut = source_shortcut,
                     .constant = ALL_IN};

static Array *range_to(double start, double step, double last, Dim count, bool hollow) {
    RangeAttributes range = {.start = start, .step = step, .last = last, .count = count};
    return apply_source(&(OpCall){.op = &range_op, WITH_ATTRIBUTES(range)}, hollow);
}

Array *tensor_range(double start, double step, Dim count, bool hollow) {
    return range_to(start, step, start + (double)(count - 1) * step, count, hollow);
}

Array *tensor_linspace(double start, double stop, Dim count, bool hollow) {
    double step = (stop - start) / ((double)count - 1);
    return range_to(start, step, count == 1 ? start : stop, count, hollow);
}
