#include "jit/x86.h"

void x86_modrm(CodeBuffer *code, unsigned reg, X86Operand rm, int32_t unit) {
    unsigned base = rm.base & 7, fields = (reg & 7) << 3;
    if (!rm.is_memory) {
        code_put(code, 0xc0 | fields | base, 1);
        return;
    }
    /* With no displacement, RBP and R13 would mean that there is no base. */
    bool is_bare = rm.offset == 0 && base != RBP;
    int32_t units = unit == 1 ? rm.offset : rm.offset / unit;
    bool is_short = units * unit == rm.offset && units == (int8_t)units;
    fields |= is_bare ? 0x00 : is_short ? 0x40 : 0x80;
    if (rm.index != RSP || base == RSP)
        code_put(code, fields | RSP | (rm.shift << 6 | (rm.index & 7) << 3 | base) << 8, 2);
    else
        code_put(code, fields | base, 1);
    if (!is_bare)
        code_put(code, (uint32_t)(is_short ? units : rm.offset), is_short ? 1 : 4);
}

/* The bits R, X and B, which extend the three registers. */
static unsigned extensions(unsigned reg, X86Operand rm) {
    return (reg & 8) >> 1 | (rm.index & 8) >> 2 | (rm.base & 8) >> 3;
}

void x86_general(CodeBuffer *code, bool is_64, unsigned opcode, unsigned reg, X86Operand rm) {
    code_put(code, 0x40 | is_64 << 3 | extensions(reg, rm), 1);
    if (opcode > 0xff)
        code_put(code, opcode >> 8, 1);
    code_put(code, opcode, 1);
    x86_modrm(code, reg, rm, 1);
}

void x86_vex(CodeBuffer *code, VexOpcode opcode, unsigned reg, unsigned second, X86Operand rm) {
    unsigned inverted = ~extensions(reg, rm) & 7;
    unsigned last = (~second & 15) << 3 | opcode.is_256 << 2 | opcode.prefix;
    if (opcode.map == X86_MAP_0F && !opcode.w && (inverted & 3) == 3)
        code_put(code, 0xc5 | ((inverted & 4) << 5 | last) << 8, 2);
    else
        code_put(code, 0xc4 | (inverted << 5 | opcode.map) << 8 | (opcode.w << 7 | last) << 16, 3);
    code_put(code, opcode.opcode, 1);
    x86_modrm(code, reg, rm, 1);
}

void x86_move(CodeBuffer *code, unsigned to, unsigned from) {
    if (to != from)
        x86_general(code, true, 0x8b, to, x86_register(from));
}

/* An instruction whose register is added to its opcode. */
static void put_with_register(CodeBuffer *code, bool is_64, unsigned opcode, unsigned number) {
    if (is_64 || number >= R8)
        code_put(code, 0x40 | is_64 << 3 | number >> 3, 1);
    code_put(code, opcode | (number & 7), 1);
}

void x86_constant(CodeBuffer *code, unsigned to, int64_t value) {
    bool is_64 = value != (uint32_t)value;
    if (is_64 && value == (int32_t)value) {
        x86_general(code, true, 0xc7, 0, x86_register(to));
        code_put(code, (uint64_t)value, 4);
        return;
    }
    put_with_register(code, is_64, 0xb8, to);
    code_put(code, (uint64_t)value, is_64 ? 8 : 4);
}

void x86_push(CodeBuffer *code, unsigned number) {
    put_with_register(code, false, 0x50, number);
}

void x86_pop(CodeBuffer *code, unsigned number) {
    put_with_register(code, false, 0x58, number);
}
