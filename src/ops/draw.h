/* draw.h: the primitives that draw random numbers.
 *
 * They have no operands and no state: a call's attributes hold the seed, the stream and the first
 * position, so equal calls give equal results. Each element takes one position, and the caller
 * advances its generator by that many (random/random.h). */
#ifndef TWILL_OPS_DRAW_H
#define TWILL_OPS_DRAW_H

#include "cpu/draw.h"
#include "ops/op.h"

/* kind is DRAW_UNIFORM or DRAW_NORMAL. */
Array *tensor_draw(RandomState from, DrawKind kind, DType dtype, Shape shape);

/* The range is not empty, and the dtype holds it. */
Array *tensor_draw_integers(RandomState from, IntegerRange range, DType dtype, Shape shape);

/* An i32 vector. count is at most INT32_MAX. */
Array *tensor_draw_permutation(RandomState from, Dim count);

/* A draw from so many positions after a state that is an operand: an i64 vector of its three
 * fields. A permutation is not one of its distributions. */
Array *tensor_draw_after(Array *state, uint64_t positions, Distribution distribution, Form form);

extern const Op rand_op, randn_op, randint_op, permutation_op, draw_after_op;

#endif
