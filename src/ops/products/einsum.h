/* einsum.h: Einstein summation, lowered to diagonals, sums and batched matrix products. */
#ifndef TWILL_OPS_PRODUCTS_EINSUM_H
#define TWILL_OPS_PRODUCTS_EINSUM_H

#include "base/text/text.h"
#include "tensor/array.h"

enum { MAX_EINSUM_OPERANDS = 256 };

Array *tensor_einsum(Chars spec, Array *const *operands, size_t count);

#endif
