/* vector_target.h: what the assembler of a vector instruction set supplies.
 *
 * The code is a function of (operands, rows, columns, spills), as vector_loop.c calls it. A target
 * keeps those, and the column in hand, in general registers of its own choice. Vector registers are
 * numbered from 0, and the target has one more for its own use. */
#ifndef TWILL_JIT_VECTOR_TARGET_H
#define TWILL_JIT_VECTOR_TARGET_H

#include "jit/machine_code.h"
#include "jit/vector_loop.h"

/* Operations on the lanes of a, b, c and d. */
typedef enum {
    VECTOR_ADD,
    VECTOR_SUB,
    VECTOR_MUL,
    VECTOR_DIV,
    VECTOR_MINIMUM, /* NaN if either is, and -0 is less than +0 */
    VECTOR_AND,
    VECTOR_XOR,
    VECTOR_ADD_BITS, /* as 32-bit integers */
    VECTOR_FMA,
    VECTOR_OR_MASKED, /* a | (b & c) */
    VECTOR_SQRT,
    VECTOR_FLOOR,
    VECTOR_TRUNC,
    VECTOR_HIGH_HALF, /* each 32 bits, shifted right by 16 */

    /* c where a and b compare so, and else d */
    VECTOR_IF_GREATER,
    VECTOR_IF_AT_LEAST,
    VECTOR_IF_EQUAL,

    /* Between reals and narrower elements, which are packed at the low end of a register. The
     * 16-bit ones go only with f32, and f32 only with f64. */
    VECTOR_FROM_BOOL,
    VECTOR_FROM_BF16,
    VECTOR_FROM_F16,
    VECTOR_FROM_F32,
    VECTOR_TO_BOOL, /* of 0 and 1 */
    VECTOR_TO_BF16, /* of reals that bf16 holds exactly */
    VECTOR_TO_F16,
    VECTOR_TO_F32,
} VectorOp;

enum { MOST_VECTOR_OPERANDS = 4 };

/* As many elements as a vector has lanes, or in the tail of a row those that one turn takes. */
typedef struct {
    enum {
        AT_COLUMN, /* of an operand */
        AT_LANE,   /* of an operand, at the column modulo SUM_LANES */
        AT_START,  /* of an operand's row */
        IN_SPILLS,
    } base;
    size_t operand;
    size_t size;   /* of an element */
    size_t offset; /* in bytes: a multiple of those that it moves */
    bool is_tail;
} VectorAddress;

typedef struct {
    CodeBuffer *code;
    const struct VectorTarget *target;
    DType real;
    size_t lanes;
} VectorAssembler;

typedef struct VectorTarget {
    const char *name; /* as kernel_isa() gives it */
    size_t bytes;     /* in a vector */
    int registers;
    bool has_masks; /* a turn of the tail takes up to a vector, and not one element */

    /* out may be among the operands. */
    void (*compute)(const VectorAssembler *as, VectorOp op, int out, const int *in);
    void (*constant)(const VectorAssembler *as, int out, uint64_t bits);
    void (*broadcast)(const VectorAssembler *as, int out, size_t operand);
    void (*load)(const VectorAssembler *as, int out, VectorAddress from);
    void (*store)(const VectorAssembler *as, int value, VectorAddress to);

    /* Each loop over columns goes on where the last stopped. It takes whole strides, each a power
     * of two, or else the tail. Opening a loop gives a position in the code, for closing it. */
    size_t (*open_rows)(const VectorAssembler *as);
    size_t (*open_columns)(const VectorAssembler *as, size_t stride, bool is_tail);
    void (*close_columns)(const VectorAssembler *as, size_t opened, size_t stride);
    void (*next_row)(const VectorAssembler *as, size_t operand);
    void (*close_rows)(const VectorAssembler *as, size_t opened); /* and returns */
} VectorTarget;

extern const VectorTarget avx2_vectors, avx512_vectors, neon_vectors;

#endif
