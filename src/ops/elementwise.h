/* elementwise.h: operations on each element, with broadcasting. */
#ifndef TWILL_OPS_ELEMENTWISE_H
#define TWILL_OPS_ELEMENTWISE_H

#include "kernel/kernel.h"
#include "ops/op.h"

Array *tensor_unary(MapKind kind, Array *x);
Array *tensor_binary(MapKind kind, Array *a, Array *b);
Array *tensor_ternary(MapKind kind, Array *a, Array *b, Array *c);
Array *tensor_where(Array *condition, Array *a, Array *b);
Array *tensor_fma(Array *a, Array *b, Array *c);       /* of one dtype, f32 or f64 */
Array *tensor_clip(Array *x, Array *low, Array *high); /* the bounds are scalars */

/* Passes derivatives straight through. Gives x itself if it has that dtype. It fails if the dtype
 * cannot hold an i64 element (check_conversion() in integer.h). */
Array *tensor_cast(Array *x, DType dtype);

/* The same for a conversion that the program asks for, which never fails. */
Array *tensor_store_as(Array *x, DType dtype);

/* a * b as a term of a contraction: its rules do not keep a zero cotangent zero. */
Array *tensor_term(Array *a, Array *b);

/* For the registry: the elementwise primitives in a fixed order, and then NULL. */
const Op *elementwise_op_at(size_t index);

static inline Array *tensor_add(Array *a, Array *b) {
    return tensor_binary(MAP_ADD, a, b);
}

static inline Array *tensor_sub(Array *a, Array *b) {
    return tensor_binary(MAP_SUB, a, b);
}

static inline Array *tensor_mul(Array *a, Array *b) {
    return tensor_binary(MAP_MUL, a, b);
}

static inline Array *tensor_div(Array *a, Array *b) {
    return tensor_binary(MAP_DIV, a, b);
}

extern const Op cast_op;

/* Whether the call is elementwise, and comes to this: its operands are converted to *real, the
 * kernel for *kind runs, and its results are stored in the dtype `result`. */
bool map_kernel_of(const OpCall *call, DType result, MapKind *kind, DType *real);

#endif
