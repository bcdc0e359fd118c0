#include "ops/products/int8_linear.h"

#include "base/error.h"
#include "gpu/kernels/kernels.h"
#include "ops/elementwise.h"
#include "ops/rule.h"

/* The weight is the second operand, as an i8 array of its cells. */
typedef struct {
    int64_t bits;
    uint64_t rows, columns;
} Int8Attributes;

static Form int8_shape(const OpCall *call) {
    const Int8Attributes *w = call->attributes;
    const Array *x = call->in[0];
    return (Form){.shape = shape_with(x->shape, x->shape.rank - 1, (Dim)w->rows),
                  .dtype = dtype_fractional(x->dtype)};
}

static Stripes sizes_of(const OpCall *call) {
    const Int8Attributes *layout = call->attributes;
    return (Stripes){.bits = (int)layout->bits, .rows = layout->rows, .columns = layout->columns};
}

static Array *int8_on_device(const OpCall *call, Form form) {
    Array *x = tensor_cast(call->in[0], F32);
    return cast_if_any(gpu_int8_product(x, call->in[1], sizes_of(call), form.shape), form.dtype);
}

static Array *int8_eval(const OpCall *call, Form form) {
    Stripes w = sizes_of(call);
    w.cells = (uint8_t *)array_read(call->in[1]);
    Array *x = tensor_cast(call->in[0], F32), *out = array_new(F32, form.shape);
    size_t count = shape_count(shape_part(x->shape, 0, x->shape.rank - 1));
    stripes_linear(array_write(out), array_read(x), count, w);
    return tensor_cast(out, form.dtype);
}

/* The true derivative is that of a staircase, which is never the one that a caller wants. */
static Array *no_derivative(void) {
    fail("linear has no derivative where it quantises x: to train, give quantize no `activations`");
}

static Array *int8_vjp(UNUSED const OpCall *call, UNUSED Array *g, UNUSED size_t operand) {
    return no_derivative();
}

static Array *int8_jvp(UNUSED const OpCall *call, UNUSED Array *const *tangent) {
    return no_derivative();
}

const Op int8_linear_op = {.name = "int8_linear",
                           .attributes = "bits, rows, columns",
                           .shape = int8_shape,
                           .eval = int8_eval,
                           .eval_on_device = int8_on_device,
                           .vjp = int8_vjp,
                           .jvp = int8_jvp,
                           .batch = rows_batch,
                           .constant = IN_B};

Array *tensor_int8_linear(Array *x, Quantized *w) {
    Int8Attributes layout = {.bits = w->bits, .rows = w->rows, .columns = w->columns};
    Array *in[] = {x, w->bytes};
    return op_apply(
        &(OpCall){.op = &int8_linear_op, .in = in, .count = 2, WITH_ATTRIBUTES(layout)});
}
