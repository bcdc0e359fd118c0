/* arm.h: the encoding of AArch64 instructions, each of which is one word.
 *
 * Registers have the processor's numbers here. */
#ifndef TWILL_JIT_ARM_H
#define TWILL_JIT_ARM_H

#include "jit/machine_code.h"

/* 31 is the stack pointer in addresses and in additions of a constant, and elsewhere zero. */
enum { ARM_SCRATCH = 16, ARM_SECOND_SCRATCH = 17, ARM_SP = 31, ARM_ZERO = 31 };

/* An opcode with its fields Rd, Rn and Rm. Give 0 for one that it lacks. */
static inline void arm_put(CodeBuffer *code, uint32_t opcode, unsigned d, unsigned n, unsigned m) {
    code_put(code, opcode | m << 16 | n << 5 | d, 4);
}

/* Nothing, if they are the same. Neither is the stack pointer. */
void arm_move(CodeBuffer *code, unsigned to, unsigned from);
void arm_constant(CodeBuffer *code, unsigned to, int64_t value);

/* Either may be the stack pointer. A large constant goes through ARM_SECOND_SCRATCH. */
void arm_add_constant(CodeBuffer *code, unsigned to, unsigned from, int64_t value);

/* A load or store of 1 << shift bytes. The opcode is that of the form with an unscaled offset,
 * such as LDUR. A large offset goes through ARM_SECOND_SCRATCH. */
void arm_access(CodeBuffer *code, uint32_t opcode, unsigned shift, unsigned data, unsigned base,
                int32_t offset);

/* The same at base + index, where the index may count in cells. */
void arm_access_indexed(CodeBuffer *code, uint32_t opcode, unsigned data, unsigned base,
                        unsigned index, bool is_scaled);

/* The processor's numbers for the registers of scalar.h, and for STACK_BASE. The scratch float
 * register is v31, and v8 to v15 are left alone. */
unsigned arm_number(unsigned general);
unsigned arm_float_number(unsigned number);

#endif
