/* literal.h: the values of number and tensor literals. */
#ifndef TWILL_VM_LITERAL_H
#define TWILL_VM_LITERAL_H

#include "syntax/tree.h"
#include "value/value.h"

/* Of a NODE_NUMBER, or of its negation. */
Value number_literal(const Node *node, bool negated);

typedef enum __attribute__((packed)) {
    NOT_LITERAL,
    INTEGER_LITERAL, /* digits alone, which fit an I64 */
    FLOAT_LITERAL,   /* any other */
} LiteralForm;

/* How an expression is written. Minus signs and parentheses round a number change nothing. */
LiteralForm literal_form(const Node *node);

typedef struct {
    Array *array; /* a temporary; or NULL, and then the fields below describe the error */
    const Node *fault;
    const char *problem;
} TensorLiteral;

/* It is f64, unless it is written in digits alone and one of its numbers is an I64. */
TensorLiteral tensor_literal(const Node *node);

#endif
