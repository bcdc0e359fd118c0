/* products.c: the builtins that contract tensors. */
#include "builtins/core/tree.h"
#include "builtins/tensor/args.h"
#include "ops/products/einsum.h"
#include "ops/products/matmul.h"
#include "value/complex.h"

static Value matmul_body(const Args *args) {
    if (args->values[0].kind == KIND_COMPLEX || args->values[1].kind == KIND_COMPLEX)
        return complex_value(
            complex_matmul(value_parts(args->values[0]), value_parts(args->values[1])));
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
    if (!arg_given(args, 2))
        return object_value(KIND_QUANTIZED, quantize(w, (int)bits));
    if (arg_count(args, 2) != 8)
        fail_argument(args, 2, "8");
    return object_value(KIND_QUANTIZED, quantize_striped(w, (int)bits));
}

static Value einsum_body(const Args *args) {
    size_t count = args->count - 1;
    Array **operands = arrays_of(args->values + 1, count, "each operand");
    return array_value(tensor_einsum(arg_text(args, 0), operands, count));
}

const Builtin products_builtins[] = {
    {.name = "matmul",
     .params = "a: Tensor, b: Tensor",
     .result = "Tensor",
     .doc = "The matrix product, also written a @ b. Leading axes are batches, and broadcast.",
     .body = matmul_body,
     .on_complex = matmul_body,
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
     .on_complex = matmul_body,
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
     .params = "W: Tensor, bits: Count = 8; [activations: Count]",
     .result = "Quantized",
     .doc = "A matrix packed into 8 or 4 bits a weight, for linear. activations = 8 rounds x too.",
     .body = quantize_body,
     .rule = RULE_QUANTIZE,
     .derivative = REFUSES_DERIVATIVE,
     .samples = "linear(ones(4), quantize(m))"},
    {.name = "einsum",
     .params = "spec: Str, x...: Tensor",
     .result = "Tensor",
     .doc = "Einstein summation, as in einsum(\"ij,jk->ik\", a, b).",
     .body = einsum_body,
     .traits = SHAPED | MULTIPLIES,
     .rule = RULE_EINSUM,
     .derivative = DIFFERENTIABLE,
     .samples = "einsum(\"bij,kj->kib\", t, m); einsum(\"bij,bik->jbk\", t, t); "
                "einsum(\"iijk->ki\", image); einsum(\"ij,k->i\", m, v); "
                "einsum(\"...j,...j,jk->...k\", t, m, w); einsum(\"ij,ij->i\", m, m); "
                "einsum(\"...,...->...\", c, m)"},
    {0},
};
