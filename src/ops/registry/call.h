/* call.h: a call of a primitive as data, to be kept, looked up in a cache and shown.
 *
 * A call's signature is its Op, its attributes and the forms of its operands. That
 * decides the forms of its results and the code that computes them. Hashing,
 * comparing and printing see only the signature, and read no elements. */
#ifndef TWILL_OPS_REGISTRY_CALL_H
#define TWILL_OPS_REGISTRY_CALL_H

#include "ops/op.h"

typedef struct {
    Object object;
    OpCall call;
    Array *in[]; /* then the attributes */
} SavedCall;

/* A temporary that owns the operands and a copy of the attributes. It has no `out`. */
SavedCall *op_call_copy(const OpCall *call);

/* Attributes are compared by their bits, so 0 and -0 differ. */
bool op_call_equal(const OpCall *a, const OpCall *b);

/* The same in every run, and equal for equal calls. */
uint64_t op_call_hash(const OpCall *call);

/* "sum(f32[2, 3], axes = [1], keep = 0)", as a temporary. */
const char *op_call_text(const OpCall *call);

#endif
