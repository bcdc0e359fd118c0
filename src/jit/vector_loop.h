/* vector_loop.h: a run of cheap elementwise steps, compiled to one loop in vector registers.
 *
 * A body is straight-line code for one element, in one real type. Its loop runs it over a
 * rectangle of rows and columns, and gives the bits that the kernels of kernel.h give step by
 * step. A body holds no size, address or number, so one loop serves every use of an expression. */
#ifndef TWILL_JIT_VECTOR_LOOP_H
#define TWILL_JIT_VECTOR_LOOP_H

#include <stdio.h>

#include "base/object.h"
#include "kernel/kernel.h"

enum { MOST_LOOP_STEPS = 160, MOST_LOOP_OPERANDS = 48 };

typedef enum __attribute__((packed)) {
    LOOP_LOAD,        /* the operand's element in this row and column, converted to a real */
    LOOP_LOAD_ROW,    /* the one real that the operand has for this row */
    LOOP_LOAD_SCALAR, /* the operand's only real */
    LOOP_MAP,         /* the kernel of that kind, on in[] */
    LOOP_STORE,       /* in[0], converted to the operand's dtype */
    LOOP_SUM,         /* adds in[0] to one of the operand's SUM_LANES reals for this row */
} LoopAction;

/* Step i gives value i. Fields that an action does not use are 0, so that equal bodies have equal
 * bytes. A body has at most one LOOP_SUM. */
typedef struct {
    LoopAction action;
    uint8_t kind, dtype; /* a MapKind; the DType of the operand */
    uint8_t operand;
    uint8_t in[3];
    uint8_t unused;
} LoopStep;

typedef struct {
    DType real;
    size_t count, operands;
    LoopStep step[MOST_LOOP_STEPS];
} LoopBody;

/* Returns the step's value. */
static inline int loop_body_add(LoopBody *body, LoopStep step) {
    body->step[body->count] = step;
    return (int)body->count++;
}

/* What a body may hold. */
bool loop_can_map(MapKind kind, DType real);
bool loop_can_convert(DType dtype, DType real);

void loop_body_print(FILE *out, const LoopBody *body);

/* A stored operand may alias a loaded one whose elements have the same size and layout. */
typedef struct {
    char *data;
    size_t row_bytes; /* from the start of one row to that of the next */
} LoopOperand;

typedef struct VectorLoop VectorLoop;

/* The bytes in a vector of the loops that can be made now, or 0 if none can: compiling is off, or
 * the instruction set in use has no assembler. */
size_t vector_loop_bytes(void);

/* The body's loop, which is a temporary, or NULL if the caller must do without. A body is compiled
 * once it has been asked for enough `elements` in all to repay that. */
const VectorLoop *vector_loop_for(const LoopBody *body, size_t elements);

/* rows is at least 1. It changes the operands' pointers. A piece of pool work may call it. */
void vector_loop_run(const VectorLoop *loop, LoopOperand *operands, size_t rows, size_t columns);

#endif
