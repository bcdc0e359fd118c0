/* x86.h: the encoding of x86-64 instructions: REX, VEX, ModRM and SIB.
 *
 * Registers have the processor's numbers here. */
#ifndef TWILL_JIT_X86_H
#define TWILL_JIT_X86_H

#include "jit/machine_code.h"

enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15 };

/* The operand that ModRM's r/m field names: a register of any file, or memory. */
typedef struct {
    bool is_memory;
    uint8_t base;  /* or the register itself */
    uint8_t index; /* RSP for none, as in a SIB byte */
    uint8_t shift;
    int32_t offset;
} X86Operand;

static inline X86Operand x86_register(unsigned number) {
    return (X86Operand){.base = (uint8_t)number, .index = RSP};
}

static inline X86Operand x86_memory(unsigned base, int32_t offset) {
    return (X86Operand){.is_memory = true, .base = (uint8_t)base, .index = RSP, .offset = offset};
}

/* The fields mm and pp of VEX and EVEX. */
enum { X86_MAP_0F = 1, X86_MAP_0F38, X86_MAP_0F3A };
enum { X86_NO_PREFIX, X86_PREFIX_66, X86_PREFIX_F3, X86_PREFIX_F2 };

typedef struct {
    uint8_t prefix, map, opcode;
    bool w, is_256;
} VexOpcode;

/* ModRM, with any SIB byte and displacement. A displacement of one byte counts in `unit`s, which
 * is 1 except under EVEX. Only the low three bits of each register are written. */
void x86_modrm(CodeBuffer *code, unsigned reg, X86Operand rm, int32_t unit);

/* An instruction on general registers, which always has a REX prefix. An opcode of two bytes is
 * written as 0x0faf. `reg` may be an extension of the opcode. Any immediate is for the caller to
 * put next. */
void x86_general(CodeBuffer *code, bool is_64, unsigned opcode, unsigned reg, X86Operand rm);

/* `second` is the register in vvvv, and 0 where there is none. */
void x86_vex(CodeBuffer *code, VexOpcode opcode, unsigned reg, unsigned second, X86Operand rm);

/* Nothing, if they are the same. */
void x86_move(CodeBuffer *code, unsigned to, unsigned from);

/* Leaves the flags alone. */
void x86_constant(CodeBuffer *code, unsigned to, int64_t value);

void x86_push(CodeBuffer *code, unsigned number);
void x86_pop(CodeBuffer *code, unsigned number);

/* The processor's number for a general register of scalar.h, or for STACK_BASE. RAX, RCX and RDX
 * are never among them. Float registers keep their numbers, and xmm15 is the scratch. */
unsigned x86_number(unsigned general);

#endif
