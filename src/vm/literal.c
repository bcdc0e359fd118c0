#include "vm/literal.h"

/* A whole literal above 2^53, which an f64 may not hold exactly, is an I64 if it fits one. */
Value number_literal(const Node *node, bool negated) {
    uint64_t digits = node->number.digits;
    if (digits > (uint64_t)1 << 53 && digits <= (uint64_t)INT64_MAX + negated)
        return i64_value((int64_t)(negated ? 0 - digits : digits));
    return number_value(negated ? -node->number.value : node->number.value);
}

LiteralForm literal_form(const Node *node) {
    bool negated = false;
    for (; node->kind == NODE_UNARY && node->op == TOKEN_MINUS; node = node->operand)
        negated = true;
    if (node->kind != NODE_NUMBER)
        return NOT_LITERAL;
    bool fits = node->number.value < 0x1p63 || number_literal(node, negated).kind == KIND_I64;
    return node->number.is_digits && fits ? INTEGER_LITERAL : FLOAT_LITERAL;
}

static const char *describe_part(const Node *node) {
    return node->kind == NODE_TENSOR ? scratch_text("a row of %zu", node_count(node->items))
                                     : "a number";
}

/* Compares each part with the first at its depth. */
static TensorLiteral find_ragged_part(const Node *node, const Node *first, const Dim *dim) {
    bool is_row = node->kind == NODE_TENSOR;
    if (is_row != (first->kind == NODE_TENSOR) || (is_row && (Dim)node_count(node->items) != *dim))
        return (TensorLiteral){.fault = node,
                               .problem =
                                   scratch_text("this tensor is ragged: expected %s, but found %s",
                                                describe_part(first), describe_part(node))};
    TensorLiteral found = {0};
    for (const Node *item = is_row ? node->items : NULL; item && !found.fault; item = item->next)
        found = find_ragged_part(item, first->items, dim + 1);
    return found;
}

static Value element_literal(const Node *node) {
    bool negated = node->kind != NODE_NUMBER;
    return number_literal(negated ? node->operand : node, negated);
}

typedef struct {
    bool has_i64, has_float;
} LiteralContents;

static void survey_elements(LiteralContents *contents, const Node *node) {
    if (node->kind != NODE_TENSOR) {
        contents->has_i64 |= element_literal(node).kind == KIND_I64;
        contents->has_float |= literal_form(node) != INTEGER_LITERAL;
        return;
    }
    for (const Node *item = node->items; item; item = item->next)
        survey_elements(contents, item);
}

/* Gives the index of the next element. */
static size_t fill_elements(Array *array, size_t index, const Node *node) {
    if (node->kind == NODE_TENSOR) {
        for (const Node *item = node->items; item; item = item->next)
            index = fill_elements(array, index, item);
        return index;
    }
    if (array->dtype == I64)
        ((int64_t *)array_write(array))[index] = value_bits(element_literal(node));
    else
        ((double *)array_write(array))[index] = value_element(element_literal(node));
    return index + 1;
}

TensorLiteral tensor_literal(const Node *node) {
    Dim dim[MAX_RANK];
    int rank = 0;
    for (const Node *first = node; first->kind == NODE_TENSOR; first = first->items) {
        if (rank == MAX_RANK)
            return (TensorLiteral){.fault = node,
                                   .problem =
                                       scratch_text("a tensor can have at most %d axes", MAX_RANK)};
        dim[rank++] = (Dim)node_count(first->items);
    }
    TensorLiteral literal = find_ragged_part(node, node, dim);
    if (!literal.fault) {
        LiteralContents contents = {0};
        survey_elements(&contents, node);
        DType dtype = contents.has_i64 && !contents.has_float ? I64 : F64;
        literal.array = array_new(dtype, (Shape){.dim = dim, .rank = rank});
        fill_elements(literal.array, 0, node);
    }
    return literal;
}
