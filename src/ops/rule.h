/* rule.h: rules that many Ops share, and the helpers that rules and transforms are written with. */
#ifndef TWILL_OPS_RULE_H
#define TWILL_OPS_RULE_H

#include "ops/op.h"

/* The shape rule of an operation whose result is like its first operand. */
Form same_form(const OpCall *call);

/* The jvp of an operation that is linear in each operand: the sum of its results with one
 * operand at a time replaced by its tangent. */
Array *multilinear_jvp(const OpCall *call, Array *const *tangent);

/* The eval of an operation whose result is its second operand, a constant, to which it only gives
 * derivatives in the first. */
Array *second_operand(const OpCall *call, Form form);

/* The vjp of an operation that only broadcasts or converts. */
Array *unchanged_vjp(const OpCall *call, Array *g, size_t operand);

/* An operand, the result, or a number, in the dtype in which a rule works. */
Array *rule_operand(const OpCall *call, size_t operand);
Array *rule_result(const OpCall *call);
Array *rule_number(const OpCall *call, double value);

/* The Shape that the attributes end in, after `offset` bytes. */
static inline Shape attribute_shape(const OpCall *call, size_t offset) {
    int rank = (int)((call->attribute_bytes - offset) / sizeof(Dim));
    return rank ? (Shape){.dim = (const Dim *)call->attributes + offset / sizeof(Dim), .rank = rank}
                : SCALAR_SHAPE;
}

/* Room for a pointer for each operand: `few`, which holds NAMED_OPERANDS, or else scratch memory.
 */
static inline void *operand_room(const OpCall *call, void *few) {
    return call->count <= NAMED_OPERANDS ? few : scratch(call->count, sizeof(void *));
}

/* Zeros of the shape and dtype that a derivative of x has. */
Array *zero_derivative(const Array *x);

/* Zeros that the caller owns, and the stack does not, so that a write to them works in place. */
Array *owned_zeros(DType dtype, Shape shape);

/* a + b, where NULL stands for zero. */
Array *add_if_any(Array *a, Array *b);

/* Adds share to the cotangent that *total owns, which may be NULL. */
void cotangent_add(Array **total, Array *share);

/* For batching rules */

static inline bool has_members(const OpCall *call, Batch batch, size_t operand) {
    return batch.members[operand] != call->in[operand];
}

/* The call as one member sees it, for its shape rule. */
static inline OpCall member_call(const OpCall *call, Batch batch) {
    OpCall member = *call;
    member.in = batch.members;
    return member;
}

/* x repeated along a new leading axis. */
Array *repeat_for_members(Array *x, Dim size);

/* An operand with the members' axis, and the call with that on every operand. */
Array *all_members(const OpCall *call, Batch batch, size_t operand);
OpCall call_on_all_members(const OpCall *call, Batch batch);

/* An operand that broadcasts against members of this rank: if it has their axis, it gets axes of
 * length 1 after that. */
Array *aligned_members(const OpCall *call, Batch batch, size_t operand, int rank);

/* The rule of an Op whose attributes start with an axis, and whose operands all have that axis. */
Array *axis_batch(const OpCall *call, Batch batch);

/* The rule of a product with a weight that never has members, for which they are only more rows. */
Array *rows_batch(const OpCall *call, Batch batch);

bool has_i64_operand(const OpCall *call);

/* tensor_cast(), or NULL for NULL. */
Array *cast_if_any(Array *x, DType dtype);

#endif
