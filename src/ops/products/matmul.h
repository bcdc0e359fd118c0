/* matmul.h: products of vectors, matrices and batches of matrices. */
#ifndef TWILL_OPS_PRODUCTS_MATMUL_H
#define TWILL_OPS_PRODUCTS_MATMUL_H

#include "cpu/quantize.h"
#include "kernel/product.h"
#include "ops/op.h"

/* a @ b, as NumPy's matmul. */
Array *tensor_matmul(Array *a, Array *b);

/* x @ w with w's last two axes swapped. */
Array *tensor_linear(Array *x, Array *w);

/* tensor_linear with the weights that w stands for. It is differentiable in x. */
Array *tensor_linear_quantized(Array *x, Quantized *w);

/* The sums of a * b along the last axis, in the order of sums, with that axis dropped. */
Array *tensor_dot(Array *a, Array *b);

/* a @ b for ranks of 2 or more, each read with its last two axes swapped if asked. */
Array *tensor_product(Array *a, bool swap_a, Array *b, bool swap_b);

extern const Op matmul_op, quantized_matmul_op;

/* For a call of matmul_op: its size, and how it reads its operands, but for their data. */
ProductSize product_layout(const OpCall *call, Shape result, Matrix *a, Matrix *b);

#endif
