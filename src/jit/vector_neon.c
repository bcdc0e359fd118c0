/* The assembler for NEON. It leaves v8 to v15 alone, because a callee would have to save them. */
#include <string.h>

#include "jit/arm.h"
#include "jit/vector_target.h"

/* General registers. The arguments come first. */
enum { OPERANDS, ROWS, COLUMNS, SPILLS, COLUMN, LIMIT, POINTER, OFFSET };

enum { REGISTERS = 23, SPARE = REGISTERS };
enum { IF_UNEQUAL = 1, IF_NOT_BELOW = 2, IF_BELOW = 3 };

static const uint32_t LDUR = 0xf8400000, STUR = 0xf8000000, ADD = 0x8b000000, ORR = 0x4ea01c00;

static unsigned number_of(int reg) {
    return (unsigned)(reg < 8 ? reg : reg + 8);
}

static void binary(const VectorAssembler *as, uint32_t opcode, int out, int a, int b) {
    arm_put(as->code, opcode, number_of(out), number_of(a), number_of(b));
}

static void unary(const VectorAssembler *as, uint32_t opcode, int out, int a) {
    binary(as, opcode, out, a, 0);
}

/* Sets the bit that tells two doubles from four floats. */
static uint32_t on_reals(const VectorAssembler *as, uint32_t opcode) {
    return opcode | (uint32_t)(as->real == F64) << 22;
}

static void from_bool(const VectorAssembler *as, int out, int a) {
    unary(as, 0x0f08a400, out, a); /* sxtl, from each size in turn */
    unary(as, 0x0f10a400, out, out);
    if (as->real == F64)
        unary(as, 0x0f20a400, out, out);
    unary(as, on_reals(as, 0x4e21d800), out, out); /* scvtf */
}

static void to_bool(const VectorAssembler *as, int out, int a) {
    unary(as, on_reals(as, 0x4ea1b800), out, a); /* fcvtzs */
    if (as->real == F64)
        unary(as, 0x0ea12800, out, out); /* xtn, to each size in turn */
    unary(as, 0x0e612800, out, out);
    unary(as, 0x0e212800, out, out);
}

typedef struct {
    uint32_t opcode;
    bool is_on_reals, is_binary;
} Encoding;

static const Encoding encodings[] = {
    [VECTOR_ADD] = {.opcode = 0x4e20d400, .is_on_reals = true, .is_binary = true},
    [VECTOR_SUB] = {.opcode = 0x4ea0d400, .is_on_reals = true, .is_binary = true},
    [VECTOR_MUL] = {.opcode = 0x6e20dc00, .is_on_reals = true, .is_binary = true},
    [VECTOR_DIV] = {.opcode = 0x6e20fc00, .is_on_reals = true, .is_binary = true},
    [VECTOR_MINIMUM] = {.opcode = 0x4ea0f400, .is_on_reals = true, .is_binary = true},
    [VECTOR_AND] = {.opcode = 0x4e201c00, .is_binary = true},
    [VECTOR_XOR] = {.opcode = 0x6e201c00, .is_binary = true},
    [VECTOR_ADD_BITS] = {.opcode = 0x4ea08400, .is_binary = true},
    [VECTOR_FMA] = {.opcode = 0x4e20cc00, .is_on_reals = true, .is_binary = true},
    [VECTOR_SQRT] = {.opcode = 0x6ea1f800, .is_on_reals = true},
    [VECTOR_FLOOR] = {.opcode = 0x4e219800, .is_on_reals = true},
    [VECTOR_TRUNC] = {.opcode = 0x4ea19800, .is_on_reals = true},
    [VECTOR_HIGH_HALF] = {.opcode = 0x6f300400}, /* ushr */
    [VECTOR_IF_GREATER] = {.opcode = 0x6ea0e400, .is_on_reals = true, .is_binary = true},
    [VECTOR_IF_AT_LEAST] = {.opcode = 0x6e20e400, .is_on_reals = true, .is_binary = true},
    [VECTOR_IF_EQUAL] = {.opcode = 0x4e20e400, .is_on_reals = true, .is_binary = true},
    [VECTOR_FROM_BF16] = {.opcode = 0x2e613800}, /* shll */
    [VECTOR_FROM_F16] = {.opcode = 0x0e217800},  /* fcvtl */
    [VECTOR_FROM_F32] = {.opcode = 0x0e617800},
    [VECTOR_TO_BF16] = {.opcode = 0x0f108400}, /* shrn */
    [VECTOR_TO_F16] = {.opcode = 0x0e216800},  /* fcvtn */
    [VECTOR_TO_F32] = {.opcode = 0x0e616800},
};

static void put(const VectorAssembler *as, VectorOp op, int out, const int *in) {
    Encoding encoding = encodings[op];
    binary(as, encoding.is_on_reals ? on_reals(as, encoding.opcode) : encoding.opcode, out, in[0],
           encoding.is_binary ? in[1] : 0);
}

static void compute(const VectorAssembler *as, VectorOp op, int out, const int *in) {
    if (op == VECTOR_FROM_BOOL) {
        from_bool(as, out, in[0]);
    } else if (op == VECTOR_TO_BOOL) {
        to_bool(as, out, in[0]);
    } else if (op == VECTOR_OR_MASKED) {
        put(as, VECTOR_AND, SPARE, in + 1);
        binary(as, ORR, out, in[0], SPARE);
    } else if (op == VECTOR_FMA) {
        binary(as, ORR, SPARE, in[2], in[2]);
        put(as, op, SPARE, in);
        binary(as, ORR, out, SPARE, SPARE);
    } else if (op == VECTOR_IF_GREATER || op == VECTOR_IF_AT_LEAST || op == VECTOR_IF_EQUAL) {
        put(as, op, SPARE, in);
        binary(as, 0x6e601c00, SPARE, in[2], in[3]); /* bsl */
        binary(as, ORR, out, SPARE, SPARE);
    } else {
        put(as, op, out, in);
    }
}

/* Memory */

static void access_field(const VectorAssembler *as, uint32_t opcode, unsigned reg, size_t operand,
                         size_t field) {
    arm_access(as->code, opcode, 3, reg, OPERANDS,
               (int32_t)(operand * sizeof(LoopOperand) + field));
}

/* Gives the register that holds the address, but for its offset. */
static unsigned locate(const VectorAssembler *as, VectorAddress address) {
    static_assert(SUM_LANES == 16, "the mask below has four bits");
    if (address.base == IN_SPILLS)
        return SPILLS;
    access_field(as, LDUR, POINTER, address.operand, offsetof(LoopOperand, data));
    if (address.base == AT_LANE)
        arm_put(as->code, 0x92400c00, OFFSET, COLUMN, 0); /* and */
    if (address.base != AT_START)
        arm_put(as->code, ADD | (uint32_t)__builtin_ctzll(address.size) << 10, POINTER, POINTER,
                address.base == AT_LANE ? OFFSET : COLUMN);
    return POINTER;
}

static void move(const VectorAssembler *as, int reg, VectorAddress address, bool loads) {
    unsigned shift = (unsigned)__builtin_ctzll(address.size * (address.is_tail ? 1 : as->lanes));
    uint32_t opcode = 0x3c000000 | (shift & 3) << 30 | (shift & 4) << 21 | (uint32_t)loads << 22;
    arm_access(as->code, opcode, shift, number_of(reg), locate(as, address),
               (int32_t)address.offset);
}

static void load(const VectorAssembler *as, int out, VectorAddress from) {
    move(as, out, from, true);
}

static void store(const VectorAssembler *as, int value, VectorAddress to) {
    move(as, value, to, false);
}

static void broadcast(const VectorAssembler *as, int out, size_t operand) {
    unsigned pointer = locate(as, (VectorAddress){.base = AT_START, .operand = operand});
    arm_put(as->code, as->real == F64 ? 0x4d40cc00 : 0x4d40c800, number_of(out), pointer,
            0); /* ld1r */
}

static void constant(const VectorAssembler *as, int out, uint64_t bits) {
    arm_constant(as->code, OFFSET, (int64_t)bits);
    arm_put(as->code, as->real == F64 ? 0x4e080c00 : 0x4e040c00, number_of(out), OFFSET,
            0); /* dup */
}

/* Loops */

static uint32_t branch(unsigned condition, size_t from, size_t to) {
    return 0x54000000 | ((uint32_t)(to - from) / 4 & 0x7ffff) << 5 | condition;
}

static void branch_back(const VectorAssembler *as, unsigned condition, size_t to) {
    code_put(as->code, branch(condition, as->code->length, to), 4);
}

static size_t open_rows(const VectorAssembler *as) {
    size_t top = as->code->length;
    arm_constant(as->code, COLUMN, 0);
    return top;
}

static void compare_column(const VectorAssembler *as) {
    arm_put(as->code, 0xeb000000, ARM_ZERO, COLUMN, LIMIT);
}

/* The last word is for the branch that skips the loop. */
static size_t open_columns(const VectorAssembler *as, size_t stride, UNUSED bool is_tail) {
    arm_constant(as->code, LIMIT, -(int64_t)stride);
    arm_put(as->code, 0x8a000000, LIMIT, COLUMNS, LIMIT); /* and */
    compare_column(as);
    code_put(as->code, 0, 4);
    return as->code->length;
}

static void close_columns(const VectorAssembler *as, size_t opened, size_t stride) {
    arm_add_constant(as->code, COLUMN, COLUMN, (int64_t)stride);
    compare_column(as);
    branch_back(as, IF_BELOW, opened);
    uint32_t skip = branch(IF_NOT_BELOW, opened - sizeof skip, as->code->length);
    memcpy(as->code->bytes + opened - sizeof skip, &skip, sizeof skip);
}

static void next_row(const VectorAssembler *as, size_t operand) {
    access_field(as, LDUR, POINTER, operand, offsetof(LoopOperand, data));
    access_field(as, LDUR, OFFSET, operand, offsetof(LoopOperand, row_bytes));
    arm_put(as->code, ADD, POINTER, POINTER, OFFSET);
    access_field(as, STUR, POINTER, operand, offsetof(LoopOperand, data));
}

static void close_rows(const VectorAssembler *as, size_t opened) {
    arm_put(as->code, 0xf1000400, ROWS, ROWS, 0); /* subs, of 1 */
    branch_back(as, IF_UNEQUAL, opened);
    code_put(as->code, 0xd65f03c0, 4); /* ret */
}

const VectorTarget neon_vectors = {.name = "neon",
                                   .bytes = 16,
                                   .registers = REGISTERS,
                                   .compute = compute,
                                   .constant = constant,
                                   .broadcast = broadcast,
                                   .load = load,
                                   .store = store,
                                   .open_rows = open_rows,
                                   .open_columns = open_columns,
                                   .close_columns = close_columns,
                                   .next_row = next_row,
                                   .close_rows = close_rows};
