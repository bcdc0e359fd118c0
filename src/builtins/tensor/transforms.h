/* transforms.h: grad and its relatives, as both the run and the checker know them. */
#ifndef TWILL_BUILTINS_TENSOR_TRANSFORMS_H
#define TWILL_BUILTINS_TENSOR_TRANSFORMS_H

#include "vm/builtin.h"

/* The variant of a transform's Builtin. Switches over it have no default, so that the compiler asks
 * for a new member in each. */
typedef enum {
    GRAD,
    GRADS,
    VALUE_AND_GRAD,
    VJP,
    JVP,
    JACOBIAN,
    HESSIAN,
    HVP,
    VMAP,
    CUSTOM_VJP,
    CHECKPOINT
} TransformKind;

/* Whether the transformed function differentiates in just its first argument. */
static inline bool takes_a_point(TransformKind kind) {
    return kind != GRADS && kind != VMAP && kind != CUSTOM_VJP && kind != CHECKPOINT;
}

/* The dtype in which f sees a tensor that is differentiated. A mask must still select, and an i64
 * must stay exact, so both keep theirs. */
static inline DType variable_dtype(DType dtype) {
    return dtype == I8 || dtype == I32 ? F64 : dtype;
}

/* Why the transformed function cannot take so many arguments by position, or NULL if it can. */
const char *transform_refusal(TransformKind kind, size_t count);

/* For the body of a transformed function: a call of f with the call's named arguments, and the
 * argument that followed f when the function was made. */
Value call_transformed_function(const Args *args, const Value *values, size_t count);
Value transform_setting(const Args *args);

/* In a tree an I64 is opaque, but as the whole point or result it can only be meant as a number. */
static inline Value whole_tree(Value x) {
    return x.kind == KIND_I64 ? number_value(value_element(x)) : x;
}

/* A copy that is constant to every running derivative. */
Value constant_tree(Value tree);

#endif
