/* vector_code.h: the compiler of a loop's body, in two passes that serve every instruction set.
 *
 * Lowering turns steps into the operations of vector_target.h, in SSA form. Emitting allocates
 * registers and writes the loops. */
#ifndef TWILL_JIT_VECTOR_CODE_H
#define TWILL_JIT_VECTOR_CODE_H

#include "jit/vector_target.h"

/* How often a value changes, and so which loop computes it. */
typedef enum { ONCE, EACH_ROW, EACH_COLUMN } Frequency;

typedef struct {
    enum { NODE_CONSTANT, NODE_BROADCAST, NODE_LOAD, NODE_COMPUTE, NODE_STORE, NODE_SUM } kind;
    VectorOp op;
    Frequency frequency;
    int count, in[MOST_VECTOR_OPERANDS]; /* earlier nodes */
    uint64_t bits;                       /* of a constant */
    size_t operand, size;                /* of an access to memory, and of its elements */
} VectorNode;

typedef struct {
    DType real;
    int count;
    VectorNode node[];
} VectorCode;

/* A temporary. It may have dead nodes, but no repeated ones. */
VectorCode *vector_code_lower(const LoopBody *body);

/* Appends the body's function, and gives the bytes that it needs for spills. */
size_t vector_code_emit(CodeBuffer *code, const VectorTarget *target, const LoopBody *body);

#endif
