/* scalar_x86.c: scalar.h on x86-64, with AVX and FMA, under the System V convention.
 *
 * Division and shifts need RAX, RCX and RDX, so those are the scratch registers. The third and
 * fourth arguments are moved between them and the numbered registers. */
#include <string.h>

#include "jit/scalar.h"
#include "jit/x86.h"

enum { GENERAL_COUNT = 12, FIRST_PRESERVED = 6, SPARE = 15 };

unsigned x86_number(unsigned general) {
    static const uint8_t numbers[] = {
        RDI,
        RSI,
        R8,
        R9,
        R10,
        R11,
        RBX,
        RBP,
        R12,
        R13,
        R14,
        R15,
        [STACK_BASE] = RSP,
        [NO_INDEX] = RSP,
    };
    assert(general < GENERAL_COUNT || general == STACK_BASE || general == NO_INDEX);
    return numbers[general];
}

static X86Operand general(GeneralRegister number) {
    return x86_register(x86_number(number));
}

static X86Operand memory(CellAddress address) {
    X86Operand operand = x86_memory(x86_number(address.base), address.offset);
    operand.index = (uint8_t)x86_number(address.index);
    operand.shift = address.shift;
    return operand;
}

static VexOpcode vex_0f(uint8_t prefix, uint8_t opcode) {
    return (VexOpcode){.prefix = prefix, .map = X86_MAP_0F, .opcode = opcode};
}

static VexOpcode vex_0f3a(uint8_t opcode) {
    return (VexOpcode){.prefix = X86_PREFIX_66, .map = X86_MAP_0F3A, .opcode = opcode};
}

static VexOpcode widened(VexOpcode opcode) {
    opcode.w = true;
    return opcode;
}

static void scalar_double(Assembler *as, uint8_t opcode, unsigned to, unsigned a, unsigned b) {
    x86_vex(as->code, vex_0f(X86_PREFIX_F2, opcode), to, a, x86_register(b));
}

static void packed_double(Assembler *as, uint8_t opcode, unsigned to, unsigned a, unsigned b) {
    x86_vex(as->code, vex_0f(X86_PREFIX_66, opcode), to, a, x86_register(b));
}

/* Integers */

enum { LEA = 0x8d };
enum { GROUP_ADD = 0, GROUP_OR = 1, GROUP_AND = 4, GROUP_SUB = 5, GROUP_XOR = 6, GROUP_CMP = 7 };

/* The extension that picks an operation within its group of opcodes. */
static const uint8_t groups[] = {
    [INTEGER_ADD] = GROUP_ADD, [INTEGER_SUB] = GROUP_SUB,        [INTEGER_AND] = GROUP_AND,
    [INTEGER_OR] = GROUP_OR,   [INTEGER_XOR] = GROUP_XOR,        [INTEGER_SHIFT_LEFT] = 4,
    [INTEGER_SHIFT_RIGHT] = 5, [INTEGER_SHIFT_RIGHT_SIGNED] = 7,
};

static bool is_shift(IntegerOp op) {
    return op >= INTEGER_SHIFT_LEFT && op <= INTEGER_SHIFT_RIGHT_SIGNED;
}

static void with_immediate(Assembler *as, unsigned group, unsigned number, int32_t value) {
    bool is_short = value == (int8_t)value;
    x86_general(as->code, true, is_short ? 0x83 : 0x81, group, x86_register(number));
    code_put(as->code, (uint32_t)value, is_short ? 1 : 4);
}

static void divide(Assembler *as, IntegerOp op, unsigned to, unsigned a, unsigned b) {
    x86_move(as->code, RAX, a);
    code_put(as->code, 0x9948, 2);                         /* cqo */
    x86_general(as->code, true, 0xf7, 7, x86_register(b)); /* idiv */
    x86_move(as->code, to, op == INTEGER_QUOTIENT ? RAX : RDX);
}

static void shift(Assembler *as, IntegerOp op, unsigned to, unsigned a, unsigned b) {
    x86_move(as->code, RCX, b);
    x86_move(as->code, to, a);
    x86_general(as->code, true, 0xd3, groups[op], x86_register(to));
}

/* Leaves the flags of the operation. */
static void arithmetic(Assembler *as, IntegerOp op, unsigned to, unsigned a, unsigned b) {
    unsigned opcode = op == INTEGER_MUL ? 0x0faf : groups[op] << 3 | 3;
    if (to == b && op != INTEGER_SUB) {
        x86_general(as->code, true, opcode, to, x86_register(a));
        return;
    }
    unsigned work = to == b ? RAX : to;
    x86_move(as->code, work, a);
    x86_general(as->code, true, opcode, work, x86_register(b));
    x86_move(as->code, to, work);
}

static void operate(Assembler *as, IntegerOp op, unsigned to, unsigned a, unsigned b) {
    (op >= INTEGER_QUOTIENT ? divide : is_shift(op) ? shift : arithmetic)(as, op, to, a, b);
}

static void integer(Assembler *as, IntegerOp op, GeneralRegister to, GeneralRegister a,
                    GeneralRegister b) {
    if (op == INTEGER_ADD && to != a && to != b)
        x86_general(as->code, true, LEA, x86_number(to),
                    memory((CellAddress){.base = a, .index = b}));
    else
        operate(as, op, x86_number(to), x86_number(a), x86_number(b));
}

static void integer_constant(Assembler *as, IntegerOp op, GeneralRegister destination,
                             GeneralRegister source, int64_t b) {
    unsigned to = x86_number(destination), a = x86_number(source);
    if (op == INTEGER_SHIFT_LEFT && b == 1) {
        integer(as, INTEGER_ADD, destination, source, source);
    } else if (is_shift(op)) {
        x86_move(as->code, to, a);
        x86_general(as->code, true, 0xc1, groups[op], x86_register(to));
        code_put(as->code, (uint64_t)b & 63, 1);
    } else if (b != (int32_t)b || op >= INTEGER_QUOTIENT) {
        x86_constant(as->code, RCX, b);
        operate(as, op, to, a, RCX);
    } else if (op == INTEGER_MUL) {
        x86_general(as->code, true, 0x69, to, x86_register(a));
        code_put(as->code, (uint64_t)b, 4);
    } else if (op == INTEGER_ADD && to != a) {
        x86_general(as->code, true, LEA, to, x86_memory(a, (int32_t)b));
    } else {
        x86_move(as->code, to, a);
        with_immediate(as, groups[op], to, (int32_t)b);
    }
}

static void move(Assembler *as, GeneralRegister to, GeneralRegister from) {
    x86_move(as->code, x86_number(to), x86_number(from));
}

static void constant(Assembler *as, GeneralRegister to, int64_t value) {
    x86_constant(as->code, x86_number(to), value);
}

/* Floats. Where an instruction keeps the upper half of some register, that is an operand or has
 * just been cleared, so that it waits for no earlier work. */

enum { VMOVAPD = 0x28, VANDPD = 0x54, VANDNPD = 0x55, VORPD = 0x56, VXORPD = 0x57, VCVT = 0x5a };

static void binary(Assembler *as, FloatOp op, FloatRegister to, FloatRegister a, FloatRegister b) {
    static const uint8_t opcodes[] = {
        [FLOAT_ADD] = 0x58,   [FLOAT_SUB] = 0x5c, [FLOAT_MUL] = 0x59,   [FLOAT_DIV] = 0x5e,
        [FLOAT_AND] = VANDPD, [FLOAT_OR] = VORPD, [FLOAT_XOR] = VXORPD,
    };
    if (op == FLOAT_AND_NOT)
        packed_double(as, VANDNPD, to, b, a);
    else
        (op <= FLOAT_DIV ? scalar_double : packed_double)(as, opcodes[op], to, a, b);
}

/* All ones, shifted left to leave the sign or right to leave the rest. */
static void sign_mask(Assembler *as, bool is_sign) {
    packed_double(as, 0x76, SPARE, SPARE, SPARE);           /* vpcmpeqd */
    packed_double(as, 0x73, is_sign ? 6 : 2, SPARE, SPARE); /* vpsllq, vpsrlq */
    code_put(as->code, is_sign ? 63 : 1, 1);
}

static void widen_single(Assembler *as, unsigned number) {
    x86_vex(as->code, vex_0f(X86_PREFIX_F3, VCVT), number, number, x86_register(number));
}

static void unary(Assembler *as, FloatUnaryOp op, FloatRegister to, FloatRegister a) {
    enum { QUIETLY = 8 };
    switch (op) {
    case FLOAT_MOVE:
        if (to != a)
            packed_double(as, VMOVAPD, to, 0, a);
        break;
    case FLOAT_SQRT:
        scalar_double(as, 0x51, to, a, a);
        break;
    case FLOAT_NEG:
    case FLOAT_ABS:
        sign_mask(as, op == FLOAT_NEG);
        packed_double(as, op == FLOAT_NEG ? VXORPD : VANDPD, to, SPARE, a);
        break;
    case FLOAT_ROUND_EVEN:
    case FLOAT_FLOOR:
    case FLOAT_CEIL:
    case FLOAT_TRUNC:
        x86_vex(as->code, vex_0f3a(0x0b), to, a, x86_register(a));
        code_put(as->code, QUIETLY | (op - FLOAT_ROUND_EVEN), 1);
        break;
    case FLOAT_ROUND_TO_F32:
        scalar_double(as, VCVT, to, a, a);
        widen_single(as, to);
        break;
    }
}

static void fused(Assembler *as, FloatRegister to, FloatRegister a, FloatRegister b,
                  FloatRegister c) {
    enum { VFMADD213SD = 0xa9, VFMADD231SD = 0xb9 };
    VexOpcode opcode = {.prefix = X86_PREFIX_66, .map = X86_MAP_0F38, .w = true};
    if (to == a || to == b) {
        opcode.opcode = VFMADD213SD;
        x86_vex(as->code, opcode, to, to == a ? b : a, x86_register(c));
    } else {
        opcode.opcode = VFMADD231SD;
        unary(as, FLOAT_MOVE, to, c);
        x86_vex(as->code, opcode, to, a, x86_register(b));
    }
}

static void mask(Assembler *as, Comparison comparison, FloatRegister to, FloatRegister a,
                 FloatRegister b) {
    static const uint8_t predicates[] = {
        [IF_EQUAL] = 0,     [IF_LESS] = 1,           [IF_LESS_EQUAL] = 2,
        [IF_NOT_EQUAL] = 4, [IF_GREATER_EQUAL] = 13, [IF_GREATER] = 14,
    };
    scalar_double(as, 0xc2, to, a, b);
    code_put(as->code, predicates[comparison], 1);
}

static void blend(Assembler *as, FloatRegister to, FloatRegister chooser, FloatRegister a,
                  FloatRegister b) {
    x86_vex(as->code, vex_0f3a(0x4b), to, b, x86_register(a));
    code_put(as->code, (unsigned)chooser << 4, 1);
}

static void bits_to_float(Assembler *as, FloatRegister to, X86Operand from) {
    x86_vex(as->code, widened(vex_0f(X86_PREFIX_66, 0x6e)), to, 0, from);
}

static void float_bits(Assembler *as, FloatRegister to, uint64_t bits) {
    if (bits == 0) {
        packed_double(as, VXORPD, to, to, to);
        return;
    }
    x86_constant(as->code, RAX, (int64_t)bits);
    bits_to_float(as, to, x86_register(RAX));
}

static void transfer(Assembler *as, RegisterTransfer kind, uint8_t to, uint8_t from) {
    switch (kind) {
    case BITS_TO_FLOAT:
        bits_to_float(as, to, general(from));
        break;
    case BITS_TO_GENERAL:
        x86_vex(as->code, widened(vex_0f(X86_PREFIX_66, 0x7e)), from, 0, general(to));
        break;
    case INTEGER_TO_FLOAT:
        float_bits(as, to, 0);
        x86_vex(as->code, widened(vex_0f(X86_PREFIX_F2, 0x2a)), to, to, general(from));
        break;
    case TRUNCATE_TO_INTEGER:
        x86_vex(as->code, widened(vex_0f(X86_PREFIX_F2, 0x2c)), x86_number(to), 0,
                x86_register(from));
        break;
    }
}

/* Memory */

static void load(Assembler *as, CellType type, uint8_t to, CellAddress address) {
    static const unsigned opcodes[] = {
        [CELL_U8] = 0x0fb6, [CELL_U32] = 0x8b, [CELL_I32] = 0x63, [CELL_I64] = 0x8b};
    if (type < CELL_F32) {
        x86_general(as->code, type >= CELL_I32, opcodes[type], x86_number(to), memory(address));
        return;
    }
    uint8_t prefix = type == CELL_F32 ? X86_PREFIX_F3 : X86_PREFIX_F2;
    x86_vex(as->code, vex_0f(prefix, 0x10), to, 0, memory(address));
    if (type == CELL_F32)
        widen_single(as, to);
}

static void store(Assembler *as, CellType type, uint8_t from, CellAddress address) {
    if (type == CELL_F64) {
        x86_vex(as->code, vex_0f(X86_PREFIX_F2, 0x11), from, 0, memory(address));
    } else if (type == CELL_F32) {
        scalar_double(as, VCVT, SPARE, from, from);
        x86_vex(as->code, vex_0f(X86_PREFIX_F3, 0x11), SPARE, 0, memory(address));
    } else {
        x86_general(as->code, type == CELL_I64, type == CELL_U8 ? 0x88 : 0x89, x86_number(from),
                    memory(address));
    }
}

/* Control */

enum { JO = 0, JB = 2, JAE, JE, JNE, JBE, JA, JP = 10, JL = 12, JGE, JLE, JG };

static const uint8_t conditions[] = {
    [IF_EQUAL] = JE,   [IF_NOT_EQUAL] = JNE,  [IF_LESS] = JL,  [IF_GREATER_EQUAL] = JGE,
    [IF_GREATER] = JG, [IF_LESS_EQUAL] = JLE, [IF_BELOW] = JB, [IF_ABOVE_EQUAL] = JAE,
};

static void jump(Assembler *as, Label label) {
    code_put(as->code, 0xe9, 5);
    asm_refer(as, label);
}

static void jump_if(Assembler *as, unsigned condition, Label label) {
    code_put(as->code, 0x800f | condition << 8, 6);
    asm_refer(as, label);
}

static bool patch(uint8_t *place, ptrdiff_t distance) {
    int32_t from_end = (int32_t)(distance - 4);
    memcpy(place, &from_end, sizeof from_end);
    return from_end == distance - 4;
}

static void checked(Assembler *as, IntegerOp op, GeneralRegister to, GeneralRegister a,
                    GeneralRegister b, Label overflow) {
    arithmetic(as, op, x86_number(to), x86_number(a), x86_number(b));
    jump_if(as, JO, overflow);
}

static void compare(Assembler *as, GeneralRegister a, X86Operand b) {
    x86_general(as->code, true, GROUP_CMP << 3 | 3, x86_number(a), b);
}

static void branch(Assembler *as, Comparison comparison, GeneralRegister a, GeneralRegister b,
                   Label label) {
    compare(as, a, general(b));
    jump_if(as, conditions[comparison], label);
}

static void branch_constant(Assembler *as, Comparison comparison, GeneralRegister a, int64_t b,
                            Label label) {
    if (b == (int32_t)b) {
        with_immediate(as, GROUP_CMP, x86_number(a), (int32_t)b);
    } else {
        x86_constant(as->code, RAX, b);
        compare(as, a, x86_register(RAX));
    }
    jump_if(as, conditions[comparison], label);
}

/* A NaN sets the flags of "below", "equal" and "parity" together, so "above" alone excludes it. */
static void branch_float(Assembler *as, Comparison comparison, bool outcome, FloatRegister a,
                         FloatRegister b, Label label) {
    bool is_swapped = comparison == IF_LESS || comparison == IF_LESS_EQUAL;
    packed_double(as, 0x2e, is_swapped ? b : a, 0, is_swapped ? a : b); /* vucomisd */
    if (comparison > IF_NOT_EQUAL) {
        unsigned holds = comparison == IF_LESS || comparison == IF_GREATER ? JA : JAE;
        jump_if(as, outcome ? holds : holds ^ 1, label);
    } else if (outcome == (comparison == IF_EQUAL)) {
        code_put(as->code, 0x70 | JP | 6 << 8, 2); /* over the next jump */
        jump_if(as, JE, label);
    } else {
        jump_if(as, JNE, label);
        jump_if(as, JP, label);
    }
}

/* With the return address and six registers, another 8 bytes align the stack. */
static void enter(Assembler *as) {
    for (unsigned i = FIRST_PRESERVED; i < GENERAL_COUNT; i++)
        x86_push(as->code, x86_number(i));
    with_immediate(as, GROUP_SUB, RSP, (int32_t)as->stack_bytes + 8);
    x86_move(as->code, x86_number(2), RDX);
    x86_move(as->code, x86_number(3), RCX);
}

static void leave(Assembler *as) {
    x86_move(as->code, RAX, x86_number(0));
    with_immediate(as, GROUP_ADD, RSP, (int32_t)as->stack_bytes + 8);
    for (unsigned i = GENERAL_COUNT; i-- > FIRST_PRESERVED;)
        x86_pop(as->code, x86_number(i));
    code_put(as->code, 0xc3, 1);
}

static void call(Assembler *as, uintptr_t function) {
    x86_move(as->code, RDX, x86_number(2));
    x86_move(as->code, RCX, x86_number(3));
    x86_constant(as->code, RAX, (int64_t)function);
    code_put(as->code, 0xd0ff, 2); /* call rax */
    x86_move(as->code, x86_number(0), RAX);
}

const ScalarTarget scalar_x86 = {
    .name = "x86-64",
    .general_count = GENERAL_COUNT,
    .first_preserved = FIRST_PRESERVED,
    .float_count = SPARE,
    .enter = enter,
    .leave = leave,
    .call = call,
    .load = load,
    .store = store,
    .move = move,
    .constant = constant,
    .float_bits = float_bits,
    .transfer = transfer,
    .integer = integer,
    .integer_constant = integer_constant,
    .checked = checked,
    .binary = binary,
    .unary = unary,
    .fma = fused,
    .mask = mask,
    .select = blend,
    .jump = jump,
    .branch = branch,
    .branch_constant = branch_constant,
    .branch_float = branch_float,
    .patch = patch,
};
