/* Einsum by greedy pairwise contraction. Each operand first loses its diagonals and the labels that
 * nothing else needs. A pair then becomes an elementwise product, a dot product or a batched matrix
 * product. */
#include "ops/products/einsum.h"

#include <math.h>

#include "base/error.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/layout.h"
#include "ops/products/matmul.h"
#include "ops/products/subscripts.h"
#include "ops/reduce.h"

/* An operand, or the product of several. No label occurs twice in it. */
typedef struct {
    Array *x;
    AxisLabels axes;
    Labels labels;
} EinsumFactor;

typedef struct {
    Subscripts subscripts;
    EinsumFactor *factors;
    size_t count;
} Einsum;

static int axis_of(const AxisLabels *subscript, int label) {
    int axis = 0;
    while (axis < subscript->rank && subscript->label[axis] != label)
        axis++;
    return axis;
}

/* The part of a subscript that has these labels, in its order. */
static AxisLabels only(const AxisLabels *subscript, Labels labels) {
    AxisLabels part = {0};
    for (int i = 0; i < subscript->rank; i++)
        if (labels & label_bit(subscript->label[i]))
            part.label[part.rank++] = subscript->label[i];
    return part;
}

static AxisLabels joined(const AxisLabels *a, const AxisLabels *b, const AxisLabels *c) {
    AxisLabels all = *a;
    memcpy(all.label + all.rank, b->label, b->rank);
    memcpy(all.label + all.rank + b->rank, c->label, c->rank);
    all.rank += b->rank + c->rank;
    return all;
}

static Shape shape_of(const Einsum *einsum, const AxisLabels *subscript) {
    Dim *dim = shape_room(subscript->rank);
    for (int i = 0; i < subscript->rank; i++)
        dim[i] = einsum->subscripts.size[subscript->label[i]];
    return (Shape){.dim = dim, .rank = subscript->rank};
}

static Dim count_of(const Einsum *einsum, const AxisLabels *subscript) {
    return (Dim)shape_count(shape_of(einsum, subscript));
}

/* A repeated label takes a diagonal, and an axis that is to be broadcast is dropped. */
static EinsumFactor new_factor(const Einsum *einsum, Array *x, const AxisLabels *subscript) {
    View *whole = view_whole(x->shape), *view = view_new(x->shape.rank);
    AxisLabels axes = {0};
    for (int i = 0; i < subscript->rank; i++) {
        int label = subscript->label[i], axis = axis_of(&axes, label);
        if (x->shape.dim[i] != einsum->subscripts.size[label])
            continue;
        if (axis == axes.rank)
            axes.label[axes.rank++] = (uint8_t)label;
        view->axis[axis].size = x->shape.dim[i];
        view->axis[axis].stride[IN_ARRAY] += whole->axis[i].stride[IN_ARRAY];
    }
    view->rank = axes.rank;
    Shape shape = view_shape(view);
    bool is_whole = shape_count(shape) == x->count;
    x = is_whole ? tensor_reshape(x, shape) : tensor_gather(x, (Selection){.view = view});
    return (EinsumFactor){.x = x, .axes = axes, .labels = subscript_labels(&axes)};
}

/* The labels of the output and of every factor but these two. */
static Labels needed_without(const Einsum *einsum, size_t a, size_t b) {
    Labels needed = subscript_labels(&einsum->subscripts.output);
    for (size_t i = 0; i < einsum->count; i++)
        if (i != a && i != b)
            needed |= einsum->factors[i].labels;
    return needed;
}

static void sum_unneeded(EinsumFactor *factor, Labels needed) {
    Axes axes = 0;
    for (int i = 0; i < factor->axes.rank; i++)
        if (!(needed & label_bit(factor->axes.label[i])))
            axes |= axis_bit(i);
    if (axes)
        factor->x = tensor_sum(factor->x, (Reduction){.axes = axes});
    factor->axes = only(&factor->axes, needed);
    factor->labels &= needed;
}

static Array *arranged(const EinsumFactor *factor, const AxisLabels *axes) {
    int order[MAX_RANK] = {0};
    for (int i = 0; i < axes->rank; i++)
        order[i] = axis_of(&factor->axes, axes->label[i]);
    return tensor_permute(factor->x, order);
}

static Array *as_matrices(const Einsum *einsum, const EinsumFactor *factor, const AxisLabels *batch,
                          const AxisLabels *rows, const AxisLabels *columns) {
    AxisLabels axes = joined(batch, rows, columns);
    Shape shape = SHAPE(count_of(einsum, batch), count_of(einsum, rows), count_of(einsum, columns));
    return tensor_reshape(arranged(factor, &axes), shape);
}

static bool ends_in(const EinsumFactor *factor, const AxisLabels *part) {
    return subscript_labels(part) & label_bit(factor->axes.label[factor->axes.rank - 1]);
}

static EinsumFactor contract(const Einsum *einsum, const EinsumFactor *a, const EinsumFactor *b,
                             Labels needed) {
    Labels shared = a->labels & b->labels;
    AxisLabels batch = only(&a->axes, shared & needed), inner = only(&a->axes, shared & ~needed);
    AxisLabels left = only(&a->axes, ~shared), right = only(&b->axes, ~shared);
    Array *product;
    if (inner.rank == 0) {
        Array *column = as_matrices(einsum, a, &batch, &left, &inner);
        product = tensor_term(column, as_matrices(einsum, b, &batch, &inner, &right));
    } else if (left.rank == 0 && right.rank == 0) {
        Array *row = as_matrices(einsum, a, &batch, &left, &inner);
        product = tensor_dot(row, as_matrices(einsum, b, &batch, &right, &inner));
    } else {
        /* The matrix kernel reads a transpose at no cost, so each operand keeps its last axis last.
         */
        bool swap_a = ends_in(a, &left), swap_b = ends_in(b, &inner);
        Array *x = as_matrices(einsum, a, &batch, swap_a ? &inner : &left, swap_a ? &left : &inner);
        Array *y =
            as_matrices(einsum, b, &batch, swap_b ? &right : &inner, swap_b ? &inner : &right);
        product = tensor_product(x, swap_a, y, swap_b);
    }
    AxisLabels axes = joined(&batch, &left, &right);
    return (EinsumFactor){.x = tensor_reshape(product, shape_of(einsum, &axes)),
                          .axes = axes,
                          .labels = subscript_labels(&axes)};
}

static double multiplications(const Einsum *einsum, Labels labels) {
    double count = 1;
    for (; labels; labels &= labels - 1)
        count *= (double)einsum->subscripts.size[__builtin_ctzll(labels)];
    return count;
}

/* Contracts the pair that takes the fewest multiplications, or the first of several such. */
static void contract_cheapest_pair(Einsum *einsum) {
    EinsumFactor *factors = einsum->factors;
    size_t first = 0, second = 1;
    double fewest = INFINITY;
    for (size_t a = 0; a < einsum->count; a++) {
        for (size_t b = a + 1; b < einsum->count; b++) {
            double count = multiplications(einsum, factors[a].labels | factors[b].labels);
            if (count < fewest) {
                fewest = count;
                first = a;
                second = b;
            }
        }
    }
    factors[first] =
        contract(einsum, &factors[first], &factors[second], needed_without(einsum, first, second));
    einsum->count--;
    memmove(&factors[second], &factors[second + 1],
            (einsum->count - second) * sizeof(EinsumFactor));
}

Array *tensor_einsum(Chars spec, Array *const *operands, size_t count) {
    if (count > MAX_EINSUM_OPERANDS)
        fail("expected at most %d operands, found %zu", MAX_EINSUM_OPERANDS, count);
    Einsum einsum = {.subscripts = subscripts_read(spec, operands, count),
                     .factors = scratch(count, sizeof(EinsumFactor)),
                     .count = count};
    DType promoted = BOOL, dtype = I64;
    for (size_t i = 0; i < count; i++)
        promoted = dtype_promote(promoted, operands[i]->dtype);
    for (size_t i = 0; i < count && dtype == I64; i++)
        dtype = dtype_arithmetic(promoted, operands[i]->dtype);
    for (size_t i = 0; i < count; i++)
        einsum.factors[i] = new_factor(&einsum, tensor_cast(operands[i], dtype_accumulator(dtype)),
                                       &einsum.subscripts.inputs[i]);
    for (size_t i = 0; i < count; i++)
        sum_unneeded(&einsum.factors[i], needed_without(&einsum, i, i));
    while (einsum.count > 1)
        contract_cheapest_pair(&einsum);
    return tensor_cast(arranged(&einsum.factors[0], &einsum.subscripts.output), dtype);
}
