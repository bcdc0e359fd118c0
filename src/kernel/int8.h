/* int8.h: the kernels of the integer product (W8A8 and W4A8), in which both operands are quantised.
 *
 * Each group of INT8_GROUP columns of a row has a scale of its own, in the weights and in the
 * activations. The codes of two groups meet in an exact integer dot product. An element of the
 * result is one chain over the groups, from +0, of fma(dot, weight scale * activation scale, sum).
 *
 * Weights lie in stripes of STRIPE_ROWS rows, and a stripe is a cell for each group. In a cell,
 * four consecutive codes of a row (a quad) fill one 32-bit lane, so that lanes hold different rows
 * and memory is read from front to back. Codes past the last row or column are 0. */
#ifndef TWILL_KERNEL_INT8_H
#define TWILL_KERNEL_INT8_H

#include "base/common.h"

enum {
    INT8_GROUP = 32,
    STRIPE_ROWS = 16,
    QUAD = 4,
    GROUP_QUADS = INT8_GROUP / QUAD,
    NIBBLE_BIAS = 8, /* what is added to a 4-bit code, from -8 to 7, to store it */
};

/* At 8 bits, codes are from -127 to 127 in two's complement. At 4 bits there are half as many
 * quads: the low half of a byte is of quad q, and its high half of quad q + GROUP_QUADS / 2. */
typedef struct {
    uint16_t scales[STRIPE_ROWS]; /* bf16 */
    uint8_t quads[][STRIPE_ROWS][QUAD];
} WeightCell;

static inline size_t cell_bytes(int bits) {
    return sizeof(WeightCell) + STRIPE_ROWS * INT8_GROUP * (size_t)bits / 8;
}

typedef struct {
    int8_t codes[INT8_GROUP];
    float scale;
    int32_t unbias; /* -NIBBLE_BIAS times the sum of the codes, as an i16 in the low half */
} ActivationGroup;

/* out [count, rows] = x [count, groups] times the transpose of one stripe. */
typedef struct {
    float *out;
    size_t out_step;
    const ActivationGroup *x;
    const void *cells;
    int bits;
    size_t count, rows, groups; /* rows <= STRIPE_ROWS */
} StripeProduct;

/* A group that holds a NaN or an infinity gets a scale that is not finite, so no product hides it.
 * docs/products.md says how scales and codes are chosen. */
typedef struct {
    /* w is [INT8_GROUP, STRIPE_ROWS]. */
    void (*encode_weights)(WeightCell *cell, int bits, const float *w);

    /* Quantises one row. */
    void (*encode_activations)(ActivationGroup *out, const float *x, size_t columns);

    void (*multiply)(const StripeProduct *product);
} Int8Kernels;

/* As kernels_for(F32). */
const Int8Kernels *int8_kernels(void);

#endif
