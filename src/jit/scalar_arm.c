/* scalar_arm.c: scalar.h on AArch64, under its standard convention for calls. */
#include <string.h>

#include "jit/arm.h"
#include "jit/scalar.h"

enum { GENERAL_COUNT = 26, FIRST_PRESERVED = 16, FLOAT_COUNT = 23, SPARE = 31 };

unsigned arm_number(unsigned general) {
    assert(general < GENERAL_COUNT || general == STACK_BASE);
    return general == STACK_BASE ? ARM_SP : general < FIRST_PRESERVED ? general : general + 3;
}

unsigned arm_float_number(unsigned number) {
    assert(number < FLOAT_COUNT);
    return number < 8 ? number : number + 8;
}

/* Integers */

static const uint32_t integer_opcodes[] = {
    [INTEGER_ADD] = 0x8b000000,
    [INTEGER_SUB] = 0xcb000000,
    [INTEGER_MUL] = 0x9b007c00,
    [INTEGER_AND] = 0x8a000000,
    [INTEGER_OR] = 0xaa000000,
    [INTEGER_XOR] = 0xca000000,
    [INTEGER_SHIFT_LEFT] = 0x9ac02000,
    [INTEGER_SHIFT_RIGHT] = 0x9ac02400,
    [INTEGER_SHIFT_RIGHT_SIGNED] = 0x9ac02800,
    [INTEGER_QUOTIENT] = 0x9ac00c00,
};

enum { SETS_FLAGS = 1 << 29 };

static void operate(Assembler *as, IntegerOp op, unsigned to, unsigned a, unsigned b) {
    if (op != INTEGER_REMAINDER) {
        arm_put(as->code, integer_opcodes[op], to, a, b);
        return;
    }
    arm_put(as->code, integer_opcodes[INTEGER_QUOTIENT], ARM_SCRATCH, a, b);
    arm_put(as->code, 0x9b008000 | a << 10, to, ARM_SCRATCH, b); /* msub */
}

static void integer(Assembler *as, IntegerOp op, GeneralRegister to, GeneralRegister a,
                    GeneralRegister b) {
    operate(as, op, arm_number(to), arm_number(a), arm_number(b));
}

/* A shift by a constant is a move of a field of bits. */
static void integer_constant(Assembler *as, IntegerOp op, GeneralRegister destination,
                             GeneralRegister source, int64_t b) {
    const uint32_t ubfm = 0xd3400000, sbfm = 0x93400000;
    unsigned to = arm_number(destination), a = arm_number(source), count = b & 63;
    if (op == INTEGER_ADD || op == INTEGER_SUB) {
        arm_add_constant(as->code, to, a, op == INTEGER_ADD ? b : (int64_t)(0 - (uint64_t)b));
    } else if (op == INTEGER_SHIFT_LEFT) {
        arm_put(as->code, ubfm | (63 - count) << 10, to, a, (64 - count) & 63);
    } else if (op == INTEGER_SHIFT_RIGHT || op == INTEGER_SHIFT_RIGHT_SIGNED) {
        arm_put(as->code, (op == INTEGER_SHIFT_RIGHT ? ubfm : sbfm) | 63 << 10, to, a, count);
    } else {
        arm_constant(as->code, ARM_SECOND_SCRATCH, b);
        operate(as, op, to, a, ARM_SECOND_SCRATCH);
    }
}

static void move(Assembler *as, GeneralRegister to, GeneralRegister from) {
    arm_move(as->code, arm_number(to), arm_number(from));
}

static void constant(Assembler *as, GeneralRegister to, int64_t value) {
    arm_constant(as->code, arm_number(to), value);
}

/* Floats */

enum { NARROW = 0x1e624000, WIDEN = 0x1e22c000 };

static void put_floats(Assembler *as, uint32_t opcode, FloatRegister d, FloatRegister n,
                       FloatRegister m) {
    arm_put(as->code, opcode, arm_float_number(d), arm_float_number(n), arm_float_number(m));
}

static void binary(Assembler *as, FloatOp op, FloatRegister to, FloatRegister a, FloatRegister b) {
    static const uint32_t opcodes[] = {
        [FLOAT_ADD] = 0x1e602800, [FLOAT_SUB] = 0x1e603800, [FLOAT_MUL] = 0x1e600800,
        [FLOAT_DIV] = 0x1e601800, [FLOAT_AND] = 0x0e201c00, [FLOAT_AND_NOT] = 0x0e601c00,
        [FLOAT_OR] = 0x0ea01c00,  [FLOAT_XOR] = 0x2e201c00,
    };
    put_floats(as, opcodes[op], to, a, b);
}

static void unary(Assembler *as, FloatUnaryOp op, FloatRegister to, FloatRegister a) {
    static const uint32_t opcodes[] = {
        [FLOAT_MOVE] = 0x1e604000, [FLOAT_SQRT] = 0x1e61c000,       [FLOAT_NEG] = 0x1e614000,
        [FLOAT_ABS] = 0x1e60c000,  [FLOAT_ROUND_EVEN] = 0x1e644000, [FLOAT_FLOOR] = 0x1e654000,
        [FLOAT_CEIL] = 0x1e64c000, [FLOAT_TRUNC] = 0x1e65c000,      [FLOAT_ROUND_TO_F32] = NARROW,
    };
    if (op != FLOAT_MOVE || to != a)
        put_floats(as, opcodes[op], to, a, 0);
    if (op == FLOAT_ROUND_TO_F32)
        put_floats(as, WIDEN, to, to, 0);
}

static void fused(Assembler *as, FloatRegister to, FloatRegister a, FloatRegister b,
                  FloatRegister c) {
    put_floats(as, 0x1f400000 | arm_float_number(c) << 10, to, a, b);
}

static void mask(Assembler *as, Comparison comparison, FloatRegister to, FloatRegister a,
                 FloatRegister b) {
    const uint32_t fcmeq = 0x5e60e400, fcmge = 0x7e60e400, fcmgt = 0x7ee0e400, mvn = 0x2e205800;
    bool is_swapped = comparison == IF_LESS || comparison == IF_LESS_EQUAL;
    bool is_strict = comparison == IF_LESS || comparison == IF_GREATER;
    uint32_t opcode = comparison <= IF_NOT_EQUAL ? fcmeq : is_strict ? fcmgt : fcmge;
    put_floats(as, opcode, to, is_swapped ? b : a, is_swapped ? a : b);
    if (comparison == IF_NOT_EQUAL)
        put_floats(as, mvn, to, to, 0);
}

/* Each of the three instructions overwrites another of the operands. */
static void blend(Assembler *as, FloatRegister to, FloatRegister chooser, FloatRegister a,
                  FloatRegister b) {
    const uint32_t bsl = 0x2e601c00, bit = 0x2ea01c00, bif = 0x2ee01c00;
    if (to == a) {
        put_floats(as, bif, to, b, chooser);
    } else if (to == b) {
        put_floats(as, bit, to, a, chooser);
    } else {
        unary(as, FLOAT_MOVE, to, chooser);
        put_floats(as, bsl, to, a, b);
    }
}

static const uint32_t transfers[] = {
    [BITS_TO_FLOAT] = 0x9e670000,
    [BITS_TO_GENERAL] = 0x9e660000,
    [INTEGER_TO_FLOAT] = 0x9e620000,
    [TRUNCATE_TO_INTEGER] = 0x9e780000,
};

static void transfer(Assembler *as, RegisterTransfer kind, uint8_t to, uint8_t from) {
    if (kind == BITS_TO_FLOAT || kind == INTEGER_TO_FLOAT)
        arm_put(as->code, transfers[kind], arm_float_number(to), arm_number(from), 0);
    else
        arm_put(as->code, transfers[kind], arm_number(to), arm_float_number(from), 0);
}

static void float_bits(Assembler *as, FloatRegister to, uint64_t bits) {
    unsigned from = bits ? ARM_SCRATCH : ARM_ZERO;
    if (bits)
        arm_constant(as->code, from, (int64_t)bits);
    arm_put(as->code, transfers[BITS_TO_FLOAT], arm_float_number(to), from, 0);
}

/* Memory */

static const struct {
    uint32_t load, store;
    unsigned shift;
} cells[] = {
    [CELL_U8] = {.load = 0x38400000, .store = 0x38000000, .shift = 0},
    [CELL_U32] = {.load = 0xb8400000, .store = 0xb8000000, .shift = 2},
    [CELL_I32] = {.load = 0xb8800000, .store = 0xb8000000, .shift = 2},
    [CELL_I64] = {.load = 0xf8400000, .store = 0xf8000000, .shift = 3},
    [CELL_F32] = {.load = 0xbc400000, .store = 0xbc000000, .shift = 2},
    [CELL_F64] = {.load = 0xfc400000, .store = 0xfc000000, .shift = 3},
};

static void access(Assembler *as, uint32_t opcode, unsigned shift, unsigned data,
                   CellAddress address) {
    unsigned base = arm_number(address.base);
    if (address.index != NO_INDEX) {
        unsigned index = arm_number(address.index);
        if (address.offset == 0 && (address.shift == 0 || address.shift == shift)) {
            arm_access_indexed(as->code, opcode, data, base, index, address.shift != 0);
            return;
        }
        arm_put(as->code, 0x8b206000 | address.shift << 10, ARM_SCRATCH, base, index); /* add */
        base = ARM_SCRATCH;
    }
    arm_access(as->code, opcode, shift, data, base, address.offset);
}

static void load(Assembler *as, CellType type, uint8_t to, CellAddress address) {
    unsigned data = type < CELL_F32 ? arm_number(to) : arm_float_number(to);
    access(as, cells[type].load, cells[type].shift, data, address);
    if (type == CELL_F32)
        arm_put(as->code, WIDEN, data, data, 0);
}

static void store(Assembler *as, CellType type, uint8_t from, CellAddress address) {
    unsigned data = type < CELL_F32 ? arm_number(from) : arm_float_number(from);
    if (type == CELL_F32)
        arm_put(as->code, NARROW, SPARE, data, 0);
    access(as, cells[type].store, cells[type].shift, type == CELL_F32 ? SPARE : data, address);
}

/* Control */

enum { EQ, NE, HS, LO, MI, PL, VS, VC, HI, LS, GE, LT, GT, LE };
enum { BRANCH = 0x14000000, BRANCH_IF = 0x54000000 };

static const uint8_t conditions[] = {
    [IF_EQUAL] = EQ,   [IF_NOT_EQUAL] = NE,  [IF_LESS] = LT,  [IF_GREATER_EQUAL] = GE,
    [IF_GREATER] = GT, [IF_LESS_EQUAL] = LE, [IF_BELOW] = LO, [IF_ABOVE_EQUAL] = HS,
};

static void jump(Assembler *as, Label label) {
    code_put(as->code, BRANCH, 4);
    asm_refer(as, label);
}

static void jump_if(Assembler *as, unsigned condition, Label label) {
    if (as->has_far_branches) {
        code_put(as->code, BRANCH_IF | 2 << 5 | (condition ^ 1), 4); /* over the next */
        jump(as, label);
        return;
    }
    code_put(as->code, BRANCH_IF | condition, 4);
    asm_refer(as, label);
}

static bool patch(uint8_t *place, ptrdiff_t distance) {
    uint32_t word;
    memcpy(&word, place, sizeof word);
    bool is_conditional = word != BRANCH;
    ptrdiff_t words = distance / 4, reach = is_conditional ? 1 << 18 : 1 << 25;
    word |= (uint32_t)(words & (2 * reach - 1)) << (is_conditional ? 5 : 0);
    memcpy(place, &word, sizeof word);
    return words >= -reach && words < reach;
}

static void compare(Assembler *as, unsigned a, unsigned b) {
    arm_put(as->code, integer_opcodes[INTEGER_SUB] | SETS_FLAGS, ARM_ZERO, a, b);
}

/* A product fits if its high word is only the sign of its low word. */
static void checked(Assembler *as, IntegerOp op, GeneralRegister to, GeneralRegister a,
                    GeneralRegister b, Label overflow) {
    const uint32_t smulh = 0x9b407c00, compare_with_sign = 0xeb80fc00;
    if (op != INTEGER_MUL) {
        arm_put(as->code, integer_opcodes[op] | SETS_FLAGS, arm_number(to), arm_number(a),
                arm_number(b));
        jump_if(as, VS, overflow);
        return;
    }
    arm_put(as->code, smulh, ARM_SCRATCH, arm_number(a), arm_number(b));
    integer(as, INTEGER_MUL, to, a, b);
    arm_put(as->code, compare_with_sign, ARM_ZERO, ARM_SCRATCH, arm_number(to));
    jump_if(as, NE, overflow);
}

static void branch(Assembler *as, Comparison comparison, GeneralRegister a, GeneralRegister b,
                   Label label) {
    compare(as, arm_number(a), arm_number(b));
    jump_if(as, conditions[comparison], label);
}

static void branch_constant(Assembler *as, Comparison comparison, GeneralRegister a, int64_t b,
                            Label label) {
    if (b >= 0 && b < 4096) {
        arm_put(as->code, 0xf1000000 | (uint32_t)b << 10, ARM_ZERO, arm_number(a), 0);
    } else {
        arm_constant(as->code, ARM_SCRATCH, b);
        compare(as, arm_number(a), ARM_SCRATCH);
    }
    jump_if(as, conditions[comparison], label);
}

/* LT and LE would hold of a NaN. */
static void branch_float(Assembler *as, Comparison comparison, bool outcome, FloatRegister a,
                         FloatRegister b, Label label) {
    unsigned holds = comparison == IF_LESS         ? MI
                     : comparison == IF_LESS_EQUAL ? LS
                                                   : conditions[comparison];
    put_floats(as, 0x1e602000, 0, a, b); /* fcmp */
    jump_if(as, outcome ? holds : holds ^ 1, label);
}

/* x19 to x30 are saved in pairs, which takes in the frame pointer and the return address. */
enum { SAVED_BYTES = 96 };

static void access_saved(Assembler *as, uint32_t opcode) {
    for (unsigned i = 0; i < SAVED_BYTES / 8; i += 2)
        arm_put(as->code, opcode | i << 15 | (20 + i) << 10, 19 + i, ARM_SP, 0);
}

static void enter(Assembler *as) {
    arm_add_constant(as->code, ARM_SP, ARM_SP, -SAVED_BYTES);
    access_saved(as, 0xa9000000); /* stp */
    arm_add_constant(as->code, ARM_SP, ARM_SP, -(int64_t)as->stack_bytes);
}

static void leave(Assembler *as) {
    arm_add_constant(as->code, ARM_SP, ARM_SP, as->stack_bytes);
    access_saved(as, 0xa9400000); /* ldp */
    arm_add_constant(as->code, ARM_SP, ARM_SP, SAVED_BYTES);
    code_put(as->code, 0xd65f03c0, 4); /* ret */
}

static void call(Assembler *as, uintptr_t function) {
    arm_constant(as->code, ARM_SCRATCH, (int64_t)function);
    arm_put(as->code, 0xd63f0000, 0, ARM_SCRATCH, 0); /* blr */
}

const ScalarTarget scalar_arm = {
    .name = "AArch64",
    .general_count = GENERAL_COUNT,
    .first_preserved = FIRST_PRESERVED,
    .float_count = FLOAT_COUNT,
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
