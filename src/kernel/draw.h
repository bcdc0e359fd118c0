/* draw.h: the kernel behind random numbers, which docs/random.md defines.
 *
 * Philox4x32-10 turns a key and a counter into a block of two 64-bit words. The key is the seed.
 * The counter holds the block's number, the DrawKind and the stream. Each block gives two values,
 * so value i of a kind comes from block i / 2 alone, and no two kinds share a block. */
#ifndef TWILL_KERNEL_DRAW_H
#define TWILL_KERNEL_DRAW_H

#include "base/random_state.h"

/* These numbers enter the counter, so they decide every draw. */
typedef enum {
    DRAW_UNIFORM = 0, /* a double in [0, 1) that is a multiple of 2^-53 */
    DRAW_NORMAL = 1,  /* a double */
    DRAW_WORD = 2,    /* a uint64_t */
} DrawKind;

/* Writes the values at `count` positions from `from` on. */
typedef void DrawKernel(void *out, DrawKind kind, const RandomState *from, size_t count);

/* In the instruction set that is in use. */
DrawKernel draw_values;

#endif
