/* scalar.h: a macro-assembler for scalars, the same on x86-64 and AArch64.
 *
 * This makes `double f(double *p) { return p[1] + p[1]; }`:
 *
 *     Assembler *as = assembler_new(scalar_target());
 *     asm_enter(as, 0);
 *     asm_load(as, CELL_F64, 0, address_at(0, 8));
 *     asm_float(as, FLOAT_ADD, 0, 0, 0);
 *     asm_leave(as);
 *     MachineCode *f = assembler_finish(as);
 *
 * There are two files of registers, each numbered from 0. General ones hold 64 bits, and float
 * ones an f64 or a mask. The assembler keeps its scratch registers out of the numbering, so an
 * instruction changes only its destination, which may be any of its operands.
 *
 * On entry, and in a call of C, integer and pointer arguments are in the general registers 0 to 3,
 * and doubles in the float registers 0 to 7. A result is in register 0 of its file. A result of
 * fewer than 64 bits, such as a bool, has garbage above it. */
#ifndef TWILL_JIT_SCALAR_H
#define TWILL_JIT_SCALAR_H

#include "jit/machine_code.h"

typedef uint8_t GeneralRegister, FloatRegister;
typedef uint32_t Label;

enum {
    MOST_REGISTERS = 26, /* in one file, on any target */
    STACK_BASE = 30,     /* a base of addresses: the bytes that asm_enter() reserved */
    NO_INDEX = 31,
    MOST_STACK_BYTES = 4080 /* less than a page, so no guard page is skipped */
};

/* base + (index << shift) + offset. The shift is at most 3. */
typedef struct {
    GeneralRegister base, index;
    uint8_t shift;
    int32_t offset;
} CellAddress;

static inline CellAddress address_at(GeneralRegister base, int32_t offset) {
    return (CellAddress){.base = base, .index = NO_INDEX, .offset = offset};
}

/* What lies at an address. The integers go to a general register, with zeros above unless they
 * are signed. The floats go to a float register, as an f64: a store to an f32 rounds. */
typedef enum { CELL_U8, CELL_U32, CELL_I32, CELL_I64, CELL_F32, CELL_F64 } CellType;

/* These wrap around. A shift takes its count modulo 64. A quotient is truncated, and its divisor
 * must not be 0, nor -1 under the least integer. */
typedef enum {
    INTEGER_ADD,
    INTEGER_SUB,
    INTEGER_MUL,
    INTEGER_AND,
    INTEGER_OR,
    INTEGER_XOR,
    INTEGER_SHIFT_LEFT,
    INTEGER_SHIFT_RIGHT,        /* zeros come in */
    INTEGER_SHIFT_RIGHT_SIGNED, /* the sign comes in */
    INTEGER_QUOTIENT,
    INTEGER_REMAINDER,
} IntegerOp;

/* The last four work on bits. FLOAT_AND_NOT is a & ~b. */
typedef enum {
    FLOAT_ADD,
    FLOAT_SUB,
    FLOAT_MUL,
    FLOAT_DIV,
    FLOAT_AND,
    FLOAT_AND_NOT,
    FLOAT_OR,
    FLOAT_XOR,
} FloatOp;

typedef enum {
    FLOAT_MOVE,
    FLOAT_SQRT,
    FLOAT_NEG,
    FLOAT_ABS,
    FLOAT_ROUND_EVEN,
    FLOAT_FLOOR,
    FLOAT_CEIL,
    FLOAT_TRUNC,
    FLOAT_ROUND_TO_F32, /* and back to an f64 */
} FloatUnaryOp;

/* From one file to the other. TRUNCATE_TO_INTEGER gives any value if there is no such integer. */
typedef enum {
    BITS_TO_FLOAT,
    BITS_TO_GENERAL,
    INTEGER_TO_FLOAT,
    TRUNCATE_TO_INTEGER
} RegisterTransfer;

/* As in C: with a NaN, only IF_NOT_EQUAL holds. The last two are unsigned, and not for floats.
 * Opposites differ in the lowest bit. */
typedef enum {
    IF_EQUAL,
    IF_NOT_EQUAL,
    IF_LESS,
    IF_GREATER_EQUAL,
    IF_GREATER,
    IF_LESS_EQUAL,
    IF_BELOW,
    IF_ABOVE_EQUAL,
} Comparison;

/* For integers. That of floats must allow for NaN: see asm_branch_float(). */
static inline Comparison comparison_opposite(Comparison comparison) {
    return (Comparison)(comparison ^ 1);
}

typedef struct Assembler Assembler;

/* One processor. The functions below say what each of these emits. */
typedef struct {
    const char *name;
    uint8_t general_count;   /* 12 on x86-64, and 26 on AArch64 */
    uint8_t first_preserved; /* general registers from this one on survive a call: 6, and 16 */
    uint8_t float_count;     /* 15, and 23. None survives a call. */

    void (*enter)(Assembler *);
    void (*leave)(Assembler *);
    void (*call)(Assembler *, uintptr_t function);
    void (*load)(Assembler *, CellType, uint8_t to, CellAddress);
    void (*store)(Assembler *, CellType, uint8_t from, CellAddress);
    void (*move)(Assembler *, GeneralRegister to, GeneralRegister from);
    void (*constant)(Assembler *, GeneralRegister to, int64_t);
    void (*float_bits)(Assembler *, FloatRegister to, uint64_t);
    void (*transfer)(Assembler *, RegisterTransfer, uint8_t to, uint8_t from);
    void (*integer)(Assembler *, IntegerOp, GeneralRegister to, GeneralRegister, GeneralRegister);
    void (*integer_constant)(Assembler *, IntegerOp, GeneralRegister to, GeneralRegister, int64_t);
    void (*checked)(Assembler *, IntegerOp, GeneralRegister to, GeneralRegister, GeneralRegister,
                    Label);
    void (*binary)(Assembler *, FloatOp, FloatRegister to, FloatRegister, FloatRegister);
    void (*unary)(Assembler *, FloatUnaryOp, FloatRegister to, FloatRegister);
    void (*fma)(Assembler *, FloatRegister to, FloatRegister, FloatRegister, FloatRegister);
    void (*mask)(Assembler *, Comparison, FloatRegister to, FloatRegister, FloatRegister);
    void (*select)(Assembler *, FloatRegister to, FloatRegister, FloatRegister, FloatRegister);
    void (*jump)(Assembler *, Label);
    void (*branch)(Assembler *, Comparison, GeneralRegister, GeneralRegister, Label);
    void (*branch_constant)(Assembler *, Comparison, GeneralRegister, int64_t, Label);
    void (*branch_float)(Assembler *, Comparison, bool outcome, FloatRegister, FloatRegister,
                         Label);

    /* Aims the four bytes at `place` so far from their start. False if they cannot reach. */
    bool (*patch)(uint8_t *place, ptrdiff_t distance);
} ScalarTarget;

extern const ScalarTarget scalar_x86, scalar_arm;

/* This machine's, or NULL if it has none. The portable kernels have none. */
const ScalarTarget *scalar_target(void);

typedef struct {
    uint32_t place;
    Label label;
} LabelUse;

struct Assembler {
    Object object;
    const ScalarTarget *target;
    CodeBuffer *code;

    /* Set this if a branch may have to pass a megabyte of code. AArch64 then takes two
     * instructions for each. */
    bool has_far_branches;

    uint32_t stack_bytes;
    uint32_t *labels; /* where each is bound */
    size_t label_count, label_capacity;
    LabelUse *uses;
    size_t use_count, use_capacity;
};

/* A temporary. */
Assembler *assembler_new(const ScalarTarget *target);

/* Aims the branches, whose labels must all be bound. False if one cannot reach. */
bool assembler_link(Assembler *as);

/* Links and installs. A temporary, or NULL if either cannot be done. */
MachineCode *assembler_finish(Assembler *as);

Label asm_label(Assembler *as);
void asm_bind(Assembler *as, Label label);

/* For targets: the last four bytes are to be patched with the way to this label. */
void asm_refer(Assembler *as, Label label);

/* Saves the registers that a function must preserve, and reserves bytes at STACK_BASE. */
static inline void asm_enter(Assembler *as, size_t stack_bytes) {
    assert(stack_bytes <= MOST_STACK_BYTES);
    as->stack_bytes = (uint32_t)round_up(stack_bytes, 16);
    as->target->enter(as);
}

/* Returns. A function may do so in many places. */
static inline void asm_leave(Assembler *as) {
    as->target->leave(as);
}

static inline void asm_call(Assembler *as, uintptr_t function) {
    as->target->call(as, function);
}

static inline void asm_load(Assembler *as, CellType type, uint8_t to, CellAddress address) {
    as->target->load(as, type, to, address);
}

static inline void asm_store(Assembler *as, CellType type, uint8_t from, CellAddress address) {
    as->target->store(as, type, from, address);
}

static inline void asm_move(Assembler *as, GeneralRegister to, GeneralRegister from) {
    as->target->move(as, to, from);
}

static inline void asm_constant(Assembler *as, GeneralRegister to, int64_t value) {
    as->target->constant(as, to, value);
}

static inline void asm_float_bits(Assembler *as, FloatRegister to, uint64_t bits) {
    as->target->float_bits(as, to, bits);
}

static inline void asm_float_constant(Assembler *as, FloatRegister to, double value) {
    uint64_t bits;
    __builtin_memcpy(&bits, &value, sizeof bits);
    asm_float_bits(as, to, bits);
}

static inline void asm_transfer(Assembler *as, RegisterTransfer transfer, uint8_t to,
                                uint8_t from) {
    as->target->transfer(as, transfer, to, from);
}

static inline void asm_integer(Assembler *as, IntegerOp op, GeneralRegister to, GeneralRegister a,
                               GeneralRegister b) {
    as->target->integer(as, op, to, a, b);
}

static inline void asm_integer_constant(Assembler *as, IntegerOp op, GeneralRegister to,
                                        GeneralRegister a, int64_t b) {
    as->target->integer_constant(as, op, to, a, b);
}

/* Adds, subtracts or multiplies, and branches if that overflows. `to` is written either way. */
static inline void asm_checked(Assembler *as, IntegerOp op, GeneralRegister to, GeneralRegister a,
                               GeneralRegister b, Label overflow) {
    assert(op <= INTEGER_MUL);
    as->target->checked(as, op, to, a, b, overflow);
}

static inline void asm_float(Assembler *as, FloatOp op, FloatRegister to, FloatRegister a,
                             FloatRegister b) {
    as->target->binary(as, op, to, a, b);
}

static inline void asm_float_unary(Assembler *as, FloatUnaryOp op, FloatRegister to,
                                   FloatRegister a) {
    as->target->unary(as, op, to, a);
}

/* a * b + c, rounded once. */
static inline void asm_fma(Assembler *as, FloatRegister to, FloatRegister a, FloatRegister b,
                           FloatRegister c) {
    as->target->fma(as, to, a, b, c);
}

/* All ones if the comparison holds, and otherwise all zeros. */
static inline void asm_mask(Assembler *as, Comparison comparison, FloatRegister to, FloatRegister a,
                            FloatRegister b) {
    assert(comparison < IF_BELOW);
    as->target->mask(as, comparison, to, a, b);
}

/* mask ? a : b. The mask is all ones or all zeros. */
static inline void asm_select(Assembler *as, FloatRegister to, FloatRegister mask, FloatRegister a,
                              FloatRegister b) {
    as->target->select(as, to, mask, a, b);
}

static inline void asm_jump(Assembler *as, Label label) {
    as->target->jump(as, label);
}

static inline void asm_branch(Assembler *as, Comparison comparison, GeneralRegister a,
                              GeneralRegister b, Label label) {
    as->target->branch(as, comparison, a, b, label);
}

static inline void asm_branch_constant(Assembler *as, Comparison comparison, GeneralRegister a,
                                       int64_t b, Label label) {
    as->target->branch_constant(as, comparison, a, b, label);
}

/* Branches if the comparison has that outcome. */
static inline void asm_branch_float(Assembler *as, Comparison comparison, bool outcome,
                                    FloatRegister a, FloatRegister b, Label label) {
    assert(comparison < IF_BELOW);
    as->target->branch_float(as, comparison, outcome, a, b, label);
}

#endif
