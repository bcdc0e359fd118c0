/* op.h: a primitive tensor operation: its name, shape rule, kernel and transforms' rules.
 *
 * Every call goes through op_apply(), op_apply_several() or op_write(). If a running
 * transform follows an operand, they hand the call to the innermost one (trace.h).
 * Otherwise they run the shape rule and the kernel. Rules are written in ordinary
 * tensor operations, so outer transforms see them as they see the rest of a program.
 *
 * All other tensor functions are composed of primitives and inherit their rules,
 * the shape rule included. If an operand is hollow, only the shape rule runs and
 * the result is hollow. That is abstract evaluation, by the run time's own code.
 *
 * The order of operations decides that in which their cotangents are added, and
 * C leaves open the order of a call's arguments. So two operations that may reach
 * one traced array are never arguments of the same call. */
#ifndef TWILL_OPS_OP_H
#define TWILL_OPS_OP_H

#include "tensor/array.h"

typedef struct Op Op;

typedef struct {
    const Op *op;
    Array *const *in;
    size_t count;

    /* The call's static arguments. Every field is an integer or a double of 8 bytes, so they hold
     * no pointer and no padding, and can be copied, hashed and compared as bytes (call.h). */
    const void *attributes;
    size_t attribute_bytes;

    Array *out; /* the first result, for the derivative rules */
} OpCall;

/* For the initialiser of an OpCall: a variable, or the sizes of a Shape, as its attributes. */
#define WITH_ATTRIBUTES(variable) .attributes = &(variable), .attribute_bytes = sizeof(variable)
#define WITH_SHAPE(shape)                                                                          \
    .attributes = (shape).dim, .attribute_bytes = (size_t)(shape).rank * sizeof(Dim)

/* Sets of a call's arrays. Operands past the third are in none of them. */
enum { IN_A = 1, IN_B = 2, IN_C = 4, OUT = 8, NAMED_OPERANDS = 3, ALL_IN = IN_A | IN_B | IN_C };

/* The first operands of a write. The value is first because the sweep takes operands in order, and
 * the target's share may use up the cotangent. */
enum { WRITE_VALUE, WRITE_TARGET };

/* The members of a vmap, for a batching rule. An operand of its call either has a leading axis of
 * them, or is shared by them all (has_members() in rule.h). */
typedef struct {
    Dim size;
    Array *const *members; /* each operand as one member sees it. Only its form may be read. */
} Batch;

/* The rules of an Op with several results. They are Op's, with a list in place of each result. */
typedef struct {
    size_t (*count)(const OpCall *call);
    void (*shape)(const OpCall *call, Form *forms);
    void (*eval)(const OpCall *call, const Form *forms, Array **results);

    /* g[i] is NULL if no cotangent reached result i. An operand's share is left NULL for zero. */
    void (*vjp)(const OpCall *call, Array *const *results, Array *const *g, Array **shares);

    /* A result whose tangent is left NULL is a constant. */
    void (*jvp)(const OpCall *call, Array *const *results, Array *const *tangent,
                Array **result_tangents);

    /* Optional. */
    void (*batch)(const OpCall *call, Batch batch, Array **results);
} SeveralResults;

struct Op {
    const char *name; /* as registry.h lists it */

    /* The names of the attributes' fields, as in "axes: Axes, scale: F64, dtype: DType, shape...".
     * A field with no type is an integer, and one with dots takes all the integers that remain. */
    const char *attributes;

    /* Tells apart the Ops that share their rules. */
    int variant;

    /* Fails if the operands do not fit together. It reads no elements. */
    Form (*shape)(const OpCall *call);

    /* No operand is traced or hollow, and the result has the given form. */
    Array *(*eval)(const OpCall *call, Form form);

    /* Optional: eval on the device, or NULL to leave the call to eval. It is tried for calls that
     * go there (lazy/placement.h), and have nothing empty. An operand may be lazy. An Op that fuses
     * needs none, since its eval sees to the device. */
    Array *(*eval_on_device)(const OpCall *call, Form form);

    /* Optional, and tried first: the result of some common case, or NULL for any other. It must
     * refuse traced and hollow operands, and make no temporary but the result. */
    Array *(*shortcut)(const OpCall *call);

    /* For a write: what eval does, but in place, on a writable array with the target's elements. */
    void (*update)(const OpCall *call, Array *target);

    /* Optional: likewise on the device, or false to leave it to update. */
    bool (*update_on_device)(const OpCall *call, Array *target);

    /* The vector-Jacobian product: an operand's share of the cotangent g, which has the derivative
     * dtype of the result. The sweep sums the share over any broadcast axes and converts it. */
    Array *(*vjp)(const OpCall *call, Array *g, size_t operand);

    /* In place of vjp, for a rule that touches only part of a cotangent: adds the share to
     * *total, which may be NULL. Both slots own their arrays, and the last operand may use up g. */
    void (*add_vjp)(const OpCall *call, Array **g, size_t operand, Array **total);

    /* The Jacobian-vector product: the result's tangent, perhaps still to be broadcast. An
     * operand's tangent has the derivative dtype of the result, or is NULL for a constant. */
    Array *(*jvp)(const OpCall *call, Array *const *tangent);

    /* Optional: the members' results along a leading axis, each with the bits that it would have
     * alone. If this is or gives NULL, vmap loops over the members. */
    Array *(*batch)(const OpCall *call, Batch batch);

    /* In place of all the rules above. */
    const SeveralResults *several;

    /* The arrays whose elements each operand's vjp reads. It finds the others hollow. */
    uint8_t reads[NAMED_OPERANDS];

    /* In place of `reads`, for an Op with several results: they and every operand are read. */
    bool reads_all;

    /* In place of a batching rule: the same call serves if every operand has one more leading axis.
     */
    bool takes_batches;

    /* The operands through which no derivative passes. ALL_IN needs no derivative rules. */
    uint8_t constant;

    /* eval may be given pending operands. For any other Op they are fetched first. */
    bool fuses;

    /* eval may be given swapped operands (lazy/swapped.h). For any other Op they are copied. */
    bool takes_swapped;

    /* No elements make it fail, if none is an i64. So a call whose result is not used is dead. */
    bool is_total;

    /* It is a write that adds its value to the target, so a value of zero need not be written. */
    bool accumulates;
};

/* Applies an Op that has one result. */
Array *op_apply(const OpCall *call);

static inline size_t op_result_count(const OpCall *call) {
    return call->op->several ? call->op->several->count(call) : 1;
}

/* Applies any Op, and gives its op_result_count() results. */
void op_apply_several(const OpCall *call, Array **results);

/* Applies a write to the array that *slot owns, which stands for operand WRITE_TARGET, and puts the
 * result in the slot. It works in place, under any transforms, if nothing else holds the array. */
void op_write(Array **slot, const OpCall *call);

/* x as a constant to every running derivative. Other transforms still follow it. */
Array *tensor_stop_gradient(Array *x);
extern const Op stop_gradient_op;

#endif
