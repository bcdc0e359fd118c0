/* literal.h: the values of number and tensor literals. */
#ifndef TWILL_LITERAL_H
#define TWILL_LITERAL_H

#include "runtime/value.h"
#include "syntax/tree.h"

/* Of a NODE_NUMBER, or of its negation. */
Value number_literal(const Node *node, bool negated);

typedef struct {
    Array *array; /* a temporary; or NULL, and then these two say where and why */
    const Node *fault;
    const char *problem;
} TensorLiteral;

TensorLiteral tensor_literal(const Node *node);

#endif
