/* op.h: a primitive tensor operation: its shape rule, its kernel and its derivative rules.
 *
 * op_apply() is the one door to all three. It finds the innermost derivative that
 * the operands depend on, applies the operation to their primals, and wraps the
 * result with a tangent or a graph node. The rules call ordinary tensor
 * operations on those primals, so an outer derivative sees them as it would any
 * other part of the program. That is all it takes for transforms to nest.
 *
 * Everything else in tensor/ is composed of primitives and inherits their rules.
 * That includes the shape rule: if an operand is hollow, only the shape rule
 * runs and the result is hollow, so running an operation on hollow arrays checks
 * its shapes by the very code that the run time uses.
 *
 * The order of operations decides that in which their cotangents are added, and
 * C leaves open the order of a call's arguments. So two operations that may reach
 * one traced array are never arguments of the same call. */
#ifndef TWILL_OPS_OP_H
#define TWILL_OPS_OP_H

#include "tensor/array.h"

typedef struct {
    Shape shape;
    DType dtype;
} Form;

typedef struct Op Op;

typedef struct {
    const Op *op;
    Array *const *in;
    size_t count;
    const void *options; /* plain data; a graph node keeps a copy of options_size bytes */
    size_t options_size;
    Array *out; /* the result, for the derivative rules */
} OpCall;

/* Sets of a call's arrays. Operands past the third are in none of them. */
enum { IN_A = 1, IN_B = 2, IN_C = 4, OUT = 8, NAMED_OPERANDS = 3, ALL_IN = IN_A | IN_B | IN_C };

struct Op {
    /* Fails if the operands do not fit together. It reads no elements. */
    Form (*shape)(const OpCall *call);

    /* The operands are constants, and the result has the given form. */
    Array *(*eval)(const OpCall *call, Form form);

    /* Optional, and tried first: the result of some common case, or NULL for any other. It must
     * refuse traced and hollow operands, and make no temporary but the result. */
    Array *(*shortcut)(const OpCall *call);

    /* An operand's share of the cotangent g, which has the derivative dtype of the result.
     * The sweep sums the share over any broadcast axes and converts it. */
    Array *(*vjp)(const OpCall *call, Array *g, size_t operand);

    /* In place of vjp, for a rule that touches only part of a cotangent: adds the share to
     * *total, which may be NULL. Both slots own their arrays, and the last operand may use up g. */
    void (*add_vjp)(const OpCall *call, Array **g, size_t operand, Array **total);

    /* The result's tangent, perhaps still to be broadcast. An operand's tangent has the
     * derivative dtype of the result, or is NULL if the operand is constant. */
    Array *(*jvp)(const OpCall *call, Array *const *tangent);

    /* The arrays whose elements each operand's vjp reads. It finds the others hollow. */
    uint8_t reads[NAMED_OPERANDS];

    /* The operands through which no derivative passes. */
    uint8_t constant;

    /* eval may be given pending operands. For any other Op they are computed first. */
    bool fuses;

    /* eval may be given swapped operands (swapped.h). For any other Op they are copied first. */
    bool takes_swapped;

    /* The options start with a pointer to an Object, which a graph node keeps alive. */
    bool options_hold_object;
};

Array *op_apply(const OpCall *call);

static inline Form form_of(const Array *x) {
    return (Form){x->shape, x->dtype};
}

/* The shape rule of an operation whose result is like its first operand. */
Form same_form(const OpCall *call);

/* The jvp of an operation that is linear in each operand: the sum of its results with one
 * operand at a time replaced by its tangent. */
Array *multilinear_jvp(const OpCall *call, Array *const *tangent);

/* The vjp of an operation that only broadcasts or converts. */
Array *unchanged_vjp(const OpCall *call, Array *g, size_t operand);

/* An operand, the result, or a number, in the dtype in which a rule works. */
Array *rule_operand(const OpCall *call, size_t operand);
Array *rule_result(const OpCall *call);
Array *rule_number(const OpCall *call, double value);

/* a + b, where NULL stands for a derivative that is not there. */
Array *add_if_any(Array *a, Array *b);

#endif
