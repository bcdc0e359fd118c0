/* subscripts.h: reading an einsum specification against the shapes of its operands. */
#ifndef TWILL_OPS_PRODUCTS_SUBSCRIPTS_H
#define TWILL_OPS_PRODUCTS_SUBSCRIPTS_H

#include "base/text/text.h"
#include "tensor/array.h"

/* Labels 0 to 25 are the letters. The rest name the axes under `...`, the last axis first. */
enum { LETTERS = 26, LABELS = 64 };

/* A set of labels, with bit i for label i. */
typedef uint64_t Labels;

static inline Labels label_bit(int label) {
    return (Labels)1 << label;
}

/* A label for each axis. */
typedef struct {
    int rank;
    uint8_t label[MAX_RANK];
} AxisLabels;

typedef struct {
    AxisLabels *inputs;
    AxisLabels output;
    Dim size[LABELS]; /* an axis under `...` may instead have length 1 */
} Subscripts;

/* Fails, saying why, if the text is malformed or does not fit the operands. */
Subscripts subscripts_read(Chars spec, Array *const *operands, size_t count);

Labels subscript_labels(const AxisLabels *subscript);

#endif
