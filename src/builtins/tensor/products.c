/* products.c: the builtins that contract tensors or slide a window over them. */
#include "builtins/core/tree.h"
#include "builtins/tensor/args.h"
#include "ops/products/convolution.h"
#include "ops/products/einsum.h"
#include "ops/products/matmul.h"
#include "ops/products/pooling.h"

static Value matmul_body(const Args *args) {
    return array_value(tensor_matmul(arg_array(args, 0), arg_array(args, 1)));
}

static Value linear_body(const Args *args) {
    Array *x = arg_array(args, 0);
    if (args->values[1].kind == KIND_QUANTIZED)
        return array_value(tensor_linear_quantized(x, args->values[1].quantized));
    return array_value(tensor_linear(x, arg_array(args, 1)));
}

static Value quantize_body(const Args *args) {
    refuse_derivatives(args, 0);
    const Array *w = arg_array(args, 0);
    int64_t bits = arg_count(args, 1);
    if (w->shape.rank != 2)
        fail_argument(args, 0, "a matrix");
    if (bits != 8 && bits != 4)
        fail_argument(args, 1, "8 or 4");
    return object_value(KIND_QUANTIZED, quantize(w, (int)bits));
}

static Value einsum_body(const Args *args) {
    size_t count = args->count - 1;
    Array **operands = arrays_of(args->values + 1, count, "each operand");
    return array_value(tensor_einsum(arg_text(args, 0), operands, count));
}

static Value conv2d_body(const Args *args) {
    return array_value(tensor_conv2d(arg_array(args, 0), arg_array(args, 1), arg_count(args, 2),
                                     arg_count(args, 3)));
}

static Value maxpool2d_body(const Args *args) {
    return array_value(
        tensor_maxpool2d(arg_array(args, 0), arg_count(args, 1), arg_count(args, 2)));
}

static Value avgpool2d_body(const Args *args) {
    return array_value(
        tensor_avgpool2d(arg_array(args, 0), arg_count(args, 1), arg_count(args, 2)));
}

const Builtin products_builtins[] = {
    {.name = "matmul",
     .params = "a: Tensor, b: Tensor",
     .result = "Tensor",
     .doc = "The matrix product, also written a @ b. Leading axes are batches, and broadcast.",
     .body = matmul_body,
     .traits = SHAPED | MULTIPLIES,
     .rule = RULE_PRODUCT,
     .derivative = DIFFERENTIABLE,
     .samples = "matmul(m, w); matmul(m, v); matmul(v, w); matmul(t, w); matmul(t, v); "
                "matmul(m, image); matmul(unsqueeze(t, 1), image[0]); matmul(v, image)"},
    {.name = "dot",
     .params = "a: Tensor, b: Tensor",
     .result = "Tensor",
     .doc = "Another name for matmul.",
     .body = matmul_body,
     .traits = SHAPED | MULTIPLIES,
     .rule = RULE_PRODUCT,
     .derivative = DIFFERENTIABLE,
     .samples = "dot(v, m[1])"},
    {.name = "linear",
     .params = "x: Tensor, W: Tensor|Quantized",
     .result = "Tensor",
     .doc = "x times the transpose of W, which is [outputs, inputs] and may be quantised.",
     .body = linear_body,
     .traits = SHAPED | MULTIPLIES,
     .rule = RULE_PRODUCT,
     .derivative = DIFFERENTIABLE,
     .samples = "linear(v, m); linear(t, m); linear(m, t); "
                "linear(t, quantize([[1, -2, 3, 4], [0.5, 7, -1, 2]], 4))"},
    {.name = "quantize",
     .params = "W: Tensor, bits: Count = 8",
     .result = "Quantized",
     .doc = "A weight matrix packed into 8 or 4 bits an element, for linear.",
     .body = quantize_body,
     .rule = RULE_QUANTIZE,
     .derivative = REFUSES_DERIVATIVE,
     .samples = "linear(ones(4), quantize(m))"},
    {.name = "einsum",
     .params = "spec: Str, x...: Tensor",
     .result = "Tensor",
     .doc = "Einstein summation, as in einsum(\"ij,jk->ik\", a, b).",
     .body = einsum_body,
     .traits = SHAPED,
     .rule = RULE_EINSUM,
     .derivative = DIFFERENTIABLE,
     .samples = "einsum(\"bij,kj->kib\", t, m); einsum(\"bij,bik->jbk\", t, t); "
                "einsum(\"iijk->ki\", image); einsum(\"ij,k->i\", m, v); "
                "einsum(\"...j,...j,jk->...k\", t, m, w); einsum(\"ij,ij->i\", m, m); "
                "einsum(\"...,...->...\", c, m)"},
    {.name = "conv2d",
     .params = "x: Tensor, W: Tensor, stride: Count = 1, pad: Count = 0",
     .result = "Tensor",
     .doc = "Convolves [C, H, W] or [N, C, H, W] with a kernel [O, C, KH, KW].",
     .body = conv2d_body,
     .traits = SHAPED | RULED_FIRST,
     .rule = RULE_CONV2D,
     .derivative = DIFFERENTIABLE,
     .samples = "conv2d(image[0], kernel); conv2d(image, kernel, stride = 2, pad = 1)"},
    {.name = "maxpool2d",
     .params = "x: Tensor, k: Count, stride: Count = k",
     .result = "Tensor",
     .doc = "The maximum of each k by k window of an image or a batch of them.",
     .body = maxpool2d_body,
     .traits = SHAPED,
     .rule = RULE_POOLING,
     .derivative = DIFFERENTIABLE,
     .samples = "maxpool2d(t, 2); maxpool2d(image, 3, stride = 1)"},
    {.name = "avgpool2d",
     .params = "x: Tensor, k: Count, stride: Count = k",
     .result = "Tensor",
     .doc = "The mean of each k by k window of an image or a batch of them.",
     .body = avgpool2d_body,
     .traits = SHAPED,
     .rule = RULE_POOLING,
     .derivative = DIFFERENTIABLE,
     .samples = "avgpool2d(t, 2); avgpool2d(image, 3, stride = 1)"},
    {0},
};
