/* transforms.h: grad and its relatives, as both the run and the checker know them. */
#ifndef TWILL_BUILTINS_TENSOR_TRANSFORMS_H
#define TWILL_BUILTINS_TENSOR_TRANSFORMS_H

#include "vm/builtin.h"

/* The variant of a transform's Builtin. Switches over it have no default, so that the compiler asks
 * for a new member in each. */
typedef enum { GRAD, GRADS, VALUE_AND_GRAD, VJP, JVP, JACOBIAN, HESSIAN, HVP } TransformKind;

/* The dtype in which f sees a tensor that is differentiated. A mask must still select, and an i64
 * must stay exact, so both keep theirs. */
static inline DType variable_dtype(DType dtype) {
    return dtype == I8 || dtype == I32 ? F64 : dtype;
}

/* Why the transformed function cannot take so many arguments by position, or NULL if it can. */
const char *transform_refusal(TransformKind kind, size_t count);

#endif
