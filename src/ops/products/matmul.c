#include "ops/products/matmul.h"

#include <inttypes.h>

#include "base/error.h"
#include "cpu/gemm.h"
#include "cpu/quantized_product.h"
#include "gpu/kernels/kernels.h"
#include "ops/elementwise.h"
#include "ops/integer.h"
#include "ops/layout.h"
#include "ops/lazy/swapped.h"
#include "ops/products/int8_linear.h"
#include "ops/reduce.h"
#include "ops/rule.h"

/* The attributes of a product: 1 for an operand that is read transposed. The operands have one
 * batch shape, or one of them has none. */
typedef struct {
    int64_t a, b;
} Swaps;

static Shape batch_of(const Array *x) {
    return shape_part(x->shape, 0, x->shape.rank - 2);
}

static Dim rows_of(const Array *x, bool swap) {
    return shape_from_end(x->shape, swap ? 1 : 2);
}

static Dim columns_of(const Array *x, bool swap) {
    return rows_of(x, !swap);
}

static Form product_shape(const OpCall *call) {
    const Swaps *swap = call->attributes;
    const Array *a = call->in[0], *b = call->in[1];
    assert(columns_of(a, swap->a) == rows_of(b, swap->b));
    Shape batch = batch_of(a->shape.rank > 2 ? a : b);
    return (Form){.shape = shape_join(batch, SHAPE(rows_of(a, swap->a), columns_of(b, swap->b))),
                  .dtype = dtype_arithmetic(a->dtype, b->dtype)};
}

static Matrix layout_of(const Array *x, bool swap) {
    size_t width = columns_of(x, false), area = rows_of(x, false) * width;
    return (Matrix){.dtype = x->dtype,
                    .row_step = swap ? 1 : width,
                    .column_step = swap ? width : 1,
                    .batch_step = x->shape.rank > 2 ? area : 0};
}

static Matrix matrix_of(const Array *x, bool swap) {
    Matrix matrix = layout_of(x, swap);
    matrix.data = array_read(x);
    return matrix;
}

static ProductSize size_of_product(const OpCall *call, Shape result) {
    return (ProductSize){.batch = shape_count(shape_part(result, 0, result.rank - 2)),
                         .m = shape_from_end(result, 2),
                         .n = shape_from_end(result, 1),
                         .k = columns_of(call->in[0], ((const Swaps *)call->attributes)->a)};
}

ProductSize product_layout(const OpCall *call, Shape result, Matrix *a, Matrix *b) {
    const Swaps *swap = call->attributes;
    *a = layout_of(call->in[0], swap->a);
    *b = layout_of(call->in[1], swap->b);
    return size_of_product(call, result);
}

/* A transpose that has not been copied is its original, read the other way round. */
static Array *unswapped(Array *x, int64_t *swap) {
    *swap ^= x->swapped;
    return x->swapped ? temporary(retain(swapped_original(x))) : x;
}

/* With an inner size of 1, each element is one multiply-add. As an elementwise operation that can
 * be fused into whatever reads it, and is then never stored. */
static Array *outer_product(Array *a, Array *b, Form form, ProductSize size) {
    a = tensor_reshape(a, shape_join(batch_of(a), SHAPE((Dim)size.m, 1)));
    b = tensor_reshape(b, shape_join(batch_of(b), SHAPE(1, (Dim)size.n)));
    return tensor_fma(a, b, array_filled(form.dtype, SCALAR_SHAPE, 0));
}

static Array *product_eval(const OpCall *call, Form form) {
    Swaps swap = *(const Swaps *)call->attributes;
    Array *a = unswapped(call->in[0], &swap.a), *b = unswapped(call->in[1], &swap.b);
    if (a->count == 0 || b->count == 0)
        return array_filled(form.dtype, form.shape, 0);
    ProductSize size = size_of_product(call, form.shape);
    if (form.dtype == I64) {
        Matrix left = matrix_of(tensor_cast(a, I64), swap.a);
        Matrix right = matrix_of(tensor_cast(b, I64), swap.b);
        Array *out = array_filled(I64, form.shape, 0);
        require_exact(integers_multiply(array_write(out), left, right, size));
        return out;
    }
    if (size.k == 1 && size.batch > 1 && a->dtype == b->dtype && dtype_is_real(a->dtype))
        return outer_product(a, b, form, size);
    check_conversion(a, form.dtype);
    check_conversion(b, form.dtype);
    Array *out = array_new(dtype_real(form.dtype), form.shape);
    gemm(out->dtype, array_write(out), matrix_of(a, swap.a), matrix_of(b, swap.b), size);
    return tensor_cast(out, form.dtype);
}

static Array *product_on_device(const OpCall *call, Form form) {
    if (form.dtype == I64 || has_i64_operand(call))
        return NULL;
    Swaps swap = *(const Swaps *)call->attributes;
    Array *a = unswapped(call->in[0], &swap.a), *b = unswapped(call->in[1], &swap.b);
    DeviceMatrix left = {.array = a, .layout = layout_of(a, swap.a)};
    DeviceMatrix right = {.array = b, .layout = layout_of(b, swap.b)};
    return cast_if_any(gpu_product(left, right, size_of_product(call, form.shape), form),
                       form.dtype);
}

static Shape without_last(const Array *x) {
    return shape_part(x->shape, 0, x->shape.rank - 1);
}

/* All of x's rows as one matrix. */
static Array *all_rows(Array *x) {
    return tensor_reshape(x, SHAPE((Dim)shape_count(without_last(x)), columns_of(x, false)));
}

static Array *product_apply(Array *a, bool swap_a, Array *b, bool swap_b);

/* The sum of a batch of products, as one product with a longer inner axis, so that the batch is
 * never stored. */
static Array *summed_product(Array *a, bool swap_a, Array *b, bool swap_b) {
    Array *left = all_rows(swap_a ? a : tensor_transposed(a));
    return product_apply(left, true, all_rows(swap_b ? tensor_transposed(b) : b), false);
}

static Array *product_vjp(const OpCall *call, Array *g, size_t operand) {
    const Swaps *swap = call->attributes;
    Array *a = call->in[0], *b = call->in[1];
    bool serves_batch = call->in[operand]->shape.rank < g->shape.rank;
    Array *(*product)(Array *, bool, Array *, bool) = serves_batch ? summed_product : product_apply;
    if (operand == 0)
        return swap->a ? product(b, swap->b, g, true) : product(g, false, b, !swap->b);
    return swap->b ? product(g, true, a, swap->a) : product(a, !swap->a, g, false);
}

/* A shared matrix times a column for each member is one product, with the columns as its rows. */
static Array *product_batch(const OpCall *call, Batch batch) {
    const Swaps *swap = call->attributes;
    OpCall member = member_call(call, batch);
    Shape shape = product_shape(&member).shape;
    Array *a = call->in[0], *b = call->in[1];
    if (shape.rank == 2 && shape.dim[1] == 1 && !has_members(call, batch, 0)) {
        Array *rows = tensor_reshape(b, SHAPE(batch.size, columns_of(a, swap->a)));
        return tensor_reshape(product_apply(rows, false, a, !swap->a),
                              shape_inserted(shape, 0, batch.size));
    }
    a = aligned_members(call, batch, 0, shape.rank);
    return tensor_product(a, swap->a, aligned_members(call, batch, 1, shape.rank), swap->b);
}

const Op matmul_op = {.name = "matmul",
                      .attributes = "swap_a, swap_b",
                      .shape = product_shape,
                      .eval = product_eval,
                      .eval_on_device = product_on_device,
                      .is_total = true,
                      .vjp = product_vjp,
                      .jvp = multilinear_jvp,
                      .batch = product_batch,
                      .reads = {IN_B, IN_A},
                      .takes_swapped = true};

static Array *product_apply(Array *a, bool swap_a, Array *b, bool swap_b) {
    Swaps swap = {.a = swap_a, .b = swap_b};
    return op_apply(
        &(OpCall){.op = &matmul_op, .in = (Array *[]){a, b}, .count = 2, WITH_ATTRIBUTES(swap)});
}

/* A product of all_rows(x), with x's leading axes again. */
static Array *rows_like(Array *rows, const Array *x) {
    return tensor_reshape(rows, shape_join(without_last(x), SHAPE(columns_of(rows, false))));
}

static Array *with_batch(Array *x, Shape batch) {
    return tensor_broadcast(x, shape_join(batch, SHAPE(rows_of(x, false), columns_of(x, false))));
}

static bool is_one_matrix(const Array *x) {
    return shape_count(batch_of(x)) == 1;
}

/* A matrix that serves the whole batch is not copied for each of its members. */
Array *tensor_product(Array *a, bool swap_a, Array *b, bool swap_b) {
    if (a->shape.rank == 2 && b->shape.rank == 2)
        return product_apply(a, swap_a, b, swap_b);
    Shape batch;
    if (!shape_broadcast(batch_of(a), batch_of(b), &batch))
        fail("cannot multiply %s by %s: the leading axes %s and %s do not broadcast",
             shape_text(a->shape), shape_text(b->shape), shape_text(batch_of(a)),
             shape_text(batch_of(b)));
    if (is_one_matrix(b)) {
        a = with_batch(a, batch);
        b = all_rows(b);
    } else {
        a = is_one_matrix(a) ? all_rows(a) : with_batch(a, batch);
        b = with_batch(b, batch);
    }
    /* One tall product is faster than many short ones, and so is its derivative in b. */
    if (b->shape.rank == 2 && !swap_a)
        return rows_like(product_apply(all_rows(a), false, b, swap_b), a);
    return product_apply(a, swap_a, b, swap_b);
}

Array *tensor_dot(Array *a, Array *b) {
    DType dtype = dtype_arithmetic(a->dtype, b->dtype), accumulator = dtype_accumulator(dtype);
    Array *left = tensor_cast(a, accumulator);
    Array *terms = tensor_term(left, tensor_cast(b, accumulator));
    Reduction last = {.axes = axis_bit(terms->shape.rank - 1)};
    return tensor_cast(tensor_sum(terms, last), dtype);
}

static void check_inner_sizes(Shape a, Shape b, bool swap_b) {
    const char *how = swap_b ? "the transpose of " : "";
    if (a.rank == 0 || b.rank == 0)
        fail("cannot multiply %s by %s%s: a matrix product takes no scalar, though `*` does",
             shape_text(a), how, shape_text(b));
    Dim left = shape_from_end(a, 1), right = shape_from_end(b, swap_b || b.rank == 1 ? 1 : 2);
    if (left != right)
        fail("cannot multiply %s by %s%s: the inner sizes %" PRId64 " and %" PRId64 " differ",
             shape_text(a), how, shape_text(b), left, right);
}

static Array *multiply(Array *a, Array *b, bool swap_b) {
    check_inner_sizes(a->shape, b->shape, swap_b);
    if (a->shape.rank == 1 && b->shape.rank == 1)
        return tensor_dot(a, b);
    if (a->shape.rank == 1) {
        Array *row = tensor_product(tensor_unsqueeze(a, 0), false, b, swap_b);
        return tensor_squeeze(row, row->shape.rank - 2);
    }
    if (b->shape.rank == 1) {
        Array *column = tensor_product(a, false, tensor_unsqueeze(b, 1), false);
        return tensor_squeeze(column, column->shape.rank - 1);
    }
    return tensor_product(a, false, b, swap_b);
}

Array *tensor_matmul(Array *a, Array *b) {
    return multiply(a, b, false);
}

Array *tensor_linear(Array *x, Array *w) {
    if (w->shape.rank < 2)
        fail("expected weights of shape [outputs, inputs], found %s", shape_text(w->shape));
    return multiply(x, w, true);
}

/* A quantised weight is the second operand, as an i8 array of its scales and then its codes. These
 * attributes, which are Quantized's fields, say how to read that. */
typedef struct {
    int64_t swap, bits;
    uint64_t rows, columns, row_scales, row_bytes;
} QuantizedAttributes;

static Form quantized_shape(const OpCall *call) {
    const QuantizedAttributes *w = call->attributes;
    const Array *x = call->in[0];
    return (Form){
        .shape = shape_with(x->shape, x->shape.rank - 1, (Dim)(w->swap ? w->rows : w->columns)),
        .dtype = dtype_fractional(x->dtype)};
}

static Quantized sizes_of(const QuantizedAttributes *layout) {
    return (Quantized){.bits = (int)layout->bits,
                       .rows = layout->rows,
                       .columns = layout->columns,
                       .row_scales = layout->row_scales,
                       .row_bytes = layout->row_bytes};
}

static Array *quantized_on_device(const OpCall *call, Form form) {
    const QuantizedAttributes *layout = call->attributes;
    Quantized w = sizes_of(layout);
    if (has_i64_operand(call) || w.rows == 0 || w.columns == 0)
        return NULL;
    return cast_if_any(gpu_quantized_product(call->in[0], call->in[1], &w, layout->swap, form),
                       form.dtype);
}

static Array *quantized_eval(const OpCall *call, Form form) {
    const QuantizedAttributes *layout = call->attributes;
    Quantized w = sizes_of(layout);
    w.scales = (double *)array_read(call->in[1]);
    w.codes = (uint8_t *)(w.scales + w.rows * w.row_scales);
    Array *out = array_new(dtype_real(form.dtype), form.shape);
    Array *x = tensor_cast(call->in[0], out->dtype);
    size_t rows = shape_count(without_last(x));
    if (layout->swap)
        quantized_linear(out->dtype, array_write(out), array_read(x), rows, &w);
    else
        quantized_matmul(out->dtype, array_write(out), array_read(x), rows, &w);
    return tensor_cast(out, form.dtype);
}

static Array *quantized_apply(Array *x, Array *bytes, QuantizedAttributes layout) {
    Array *in[] = {x, bytes};
    return op_apply(
        &(OpCall){.op = &quantized_matmul_op, .in = in, .count = 2, WITH_ATTRIBUTES(layout)});
}

static Array *quantized_vjp(const OpCall *call, Array *g, UNUSED size_t operand) {
    QuantizedAttributes transposed = *(const QuantizedAttributes *)call->attributes;
    transposed.swap = !transposed.swap;
    return quantized_apply(g, call->in[1], transposed);
}

const Op quantized_matmul_op = {.name = "quantized_matmul",
                                .attributes = "swap, bits, rows, columns, row_scales, row_bytes",
                                .shape = quantized_shape,
                                .eval = quantized_eval,
                                .eval_on_device = quantized_on_device,
                                .vjp = quantized_vjp,
                                .jvp = multilinear_jvp,
                                .batch = rows_batch,
                                .reads = {IN_B},
                                .constant = IN_B};

Array *tensor_linear_quantized(Array *x, Quantized *w) {
    check_inner_sizes(x->shape, SHAPE((Dim)w->rows, (Dim)w->columns), true);
    if (w->is_striped)
        return tensor_int8_linear(x, w);
    QuantizedAttributes layout = {.swap = true,
                                  .bits = w->bits,
                                  .rows = w->rows,
                                  .columns = w->columns,
                                  .row_scales = w->row_scales,
                                  .row_bytes = w->row_bytes};
    return quantized_apply(x, w->bytes, layout);
}
