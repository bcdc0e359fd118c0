/* The assembler for AVX2 and AVX-512. Most instructions differ only in their prefix, VEX or EVEX.
 * AVX-512 also compares into a mask register, and takes the tail of a row under another. */
#include <string.h>

#include "jit/vector_target.h"
#include "jit/x86.h"

/* The arguments come first. RAX and R10 are scratch. */
enum { OPERANDS = RDI, ROWS = RSI, COLUMNS = RDX, SPILLS = RCX, COLUMN = R8, LIMIT = R9 };
enum { TEST_MASK = 1, TAIL_MASK = 2 };

/* General opcodes, and the extensions of those that take a constant. */
enum { ADD_TO = 0x01, SUB = 0x2b, CMP = 0x3b, MOV = 0x8b, BTS = 0x0fab, WITH_BYTE = 0x83 };
enum { ADD_BYTE = 0, AND_BYTE = 4, SUB_BYTE = 5, MOVZX_BYTE = 0x0fb6 };
enum { JB = 0x820f, JAE = 0x830f, JNE = 0x850f, JUMP_BYTES = 6 };

typedef struct {
    uint8_t prefix, map, opcode;
    bool w;
    size_t bytes; /* in the longest register operand, or 0 for a whole vector */
    uint8_t mask; /* of AVX-512 */
    bool zeroes;  /* the lanes that the mask leaves out */
    uint8_t unit; /* the bytes at a memory operand, if they are not `bytes` */
} Encoding;

static bool is_evex(const VectorAssembler *as) {
    return as->target->has_masks;
}

static int spare(const VectorAssembler *as) {
    return as->target->registers;
}

static void put_evex(CodeBuffer *code, Encoding form, unsigned reg, unsigned second,
                     X86Operand rm) {
    unsigned x = rm.is_memory ? rm.index >> 3 : rm.base >> 4;
    unsigned high = (reg & 8) | x << 2 | (rm.base & 8) >> 2 | reg >> 4;
    unsigned length = (unsigned)form.bytes / 32;
    code_put(code, 0x62, 1);
    code_put(code, (~high & 15) << 4 | form.map, 1);
    code_put(code, form.w << 7 | (~second & 15) << 3 | 4 | form.prefix, 1);
    code_put(code, form.zeroes << 7 | length << 5 | (~second & 16) >> 1 | form.mask, 1);
    code_put(code, form.opcode, 1);
    x86_modrm(code, reg, rm, form.unit ? form.unit : (int32_t)form.bytes);
}

static void put(const VectorAssembler *as, Encoding form, int reg, int second, X86Operand rm) {
    form.bytes = form.bytes ? max_size(form.bytes, 16) : as->target->bytes;
    if (is_evex(as)) {
        put_evex(as->code, form, (unsigned)reg, (unsigned)second, rm);
        return;
    }
    VexOpcode opcode = {.prefix = form.prefix,
                        .map = form.map,
                        .opcode = form.opcode,
                        .w = form.w,
                        .is_256 = form.bytes == 32};
    x86_vex(as->code, opcode, (unsigned)reg, (unsigned)second, rm);
}

static void binary(const VectorAssembler *as, Encoding form, int out, int a, int b) {
    put(as, form, out, a, x86_register((unsigned)b));
}

static void unary(const VectorAssembler *as, Encoding form, int out, int a) {
    binary(as, form, out, 0, a);
}

/* An instruction that has its destination in r/m. */
static void outward(const VectorAssembler *as, Encoding form, int out, int a) {
    unary(as, form, a, out);
}

static void immediate(const VectorAssembler *as, size_t byte) {
    code_put(as->code, byte, 1);
}

static Encoding form_of(uint8_t prefix, uint8_t map, uint8_t opcode) {
    return (Encoding){.prefix = prefix, .map = map, .opcode = opcode};
}

static Encoding form_66(uint8_t map, uint8_t opcode) {
    return form_of(X86_PREFIX_66, map, opcode);
}

static Encoding sized(Encoding form, size_t bytes) {
    form.bytes = bytes;
    return form;
}

/* EVEX gives the size of a lane in W. */
static Encoding on_reals(const VectorAssembler *as, Encoding form) {
    form.w = is_evex(as) && as->real == F64;
    return form;
}

/* The instruction whose name ends in ps or pd. */
static Encoding packed(const VectorAssembler *as, uint8_t opcode) {
    return on_reals(as, form_of(as->real == F64 ? X86_PREFIX_66 : 0, X86_MAP_0F, opcode));
}

/* Arithmetic */

static void minimum(const VectorAssembler *as, int out, int a, int b) {
    binary(as, packed(as, 0x5d), spare(as), a, b); /* vmin */
    binary(as, packed(as, 0x5d), out, b, a);
    binary(as, packed(as, 0x56), out, out, spare(as)); /* vor */
}

static void multiply_add(const VectorAssembler *as, int out, const int *in) {
    Encoding fused = form_66(X86_MAP_0F38, 0xb8); /* vfmadd231 */
    fused.w = as->real == F64;
    unary(as, packed(as, 0x28), spare(as), in[2]); /* vmova */
    binary(as, fused, spare(as), in[0], in[1]);
    unary(as, packed(as, 0x28), out, spare(as));
}

static void or_masked(const VectorAssembler *as, int out, const int *in) {
    if (!is_evex(as)) {
        binary(as, packed(as, 0x54), spare(as), in[1], in[2]); /* vand */
        binary(as, packed(as, 0x56), out, in[0], spare(as));   /* vor */
        return;
    }
    unary(as, packed(as, 0x28), spare(as), in[0]);                    /* vmova */
    binary(as, form_66(X86_MAP_0F3A, 0x25), spare(as), in[1], in[2]); /* vpternlogd */
    immediate(as, 0xf8);                                              /* the truth table */
    unary(as, packed(as, 0x28), out, spare(as));
}

static void round_toward(const VectorAssembler *as, int out, int a, size_t direction) {
    enum { NO_EXCEPTIONS = 8 };
    unary(as, on_reals(as, form_66(X86_MAP_0F3A, as->real == F64 ? 0x09 : 0x08)), out, a);
    immediate(as, direction | NO_EXCEPTIONS);
}

enum { SHIFT_RIGHT = 2, SHIFT_LEFT = 6 };

static void shift_by_16(const VectorAssembler *as, int direction, int out, int a) {
    binary(as, form_66(X86_MAP_0F, 0x72), direction, out, a);
    immediate(as, 16);
}

static void choose(const VectorAssembler *as, size_t predicate, int out, const int *in) {
    binary(as, packed(as, 0xc2), is_evex(as) ? TEST_MASK : spare(as), in[0], in[1]); /* vcmp */
    immediate(as, predicate);
    if (is_evex(as)) {
        Encoding blend = on_reals(as, form_66(X86_MAP_0F38, 0x65)); /* vblendm */
        blend.mask = TEST_MASK;
        binary(as, blend, out, in[3], in[2]);
        return;
    }
    binary(as, form_66(X86_MAP_0F3A, as->real == F64 ? 0x4b : 0x4a), out, in[3],
           in[2]); /* vblendv */
    immediate(as, (size_t)spare(as) << 4);
}

/* Conversions */

/* Narrows a 32-bit integer for each lane to 1 or 2 bytes, which hold it. */
static void pack(const VectorAssembler *as, int reg, size_t size) {
    if (is_evex(as)) {
        Encoding narrow =
            form_of(X86_PREFIX_F3, X86_MAP_0F38, size == 1 ? 0x31 : 0x33); /* vpmovd */
        outward(as, sized(narrow, 4 * as->lanes), reg, reg);
        return;
    }
    outward(as, form_66(X86_MAP_0F3A, 0x39), spare(as), reg); /* vextracti128 */
    immediate(as, 1);
    binary(as, sized(form_66(X86_MAP_0F38, 0x2b), 16), reg, reg, spare(as)); /* vpackusdw */
    if (size == 1)
        binary(as, sized(form_66(X86_MAP_0F, 0x67), 16), reg, reg, reg); /* vpackuswb */
}

static void from_bool(const VectorAssembler *as, int out, int a) {
    unary(as, sized(form_66(X86_MAP_0F38, 0x21), 4 * as->lanes), out, a); /* vpmovsxbd */
    bool is_f64 = as->real == F64;
    unary(as, form_of(is_f64 ? X86_PREFIX_F3 : 0, X86_MAP_0F, is_f64 ? 0xe6 : 0x5b), out,
          out); /* vcvtdq2 */
}

static void to_bool(const VectorAssembler *as, int out, int a) {
    Encoding truncate =
        as->real == F64 ? packed(as, 0xe6) : form_of(X86_PREFIX_F3, X86_MAP_0F, 0x5b);
    unary(as, truncate, out, a);
    pack(as, out, 1);
}

static void compute(const VectorAssembler *as, VectorOp op, int out, const int *in) {
    static const uint8_t opcodes[] = {
        [VECTOR_ADD] = 0x58, [VECTOR_SUB] = 0x5c, [VECTOR_MUL] = 0x59,  [VECTOR_DIV] = 0x5e,
        [VECTOR_AND] = 0x54, [VECTOR_XOR] = 0x57, [VECTOR_SQRT] = 0x51, [VECTOR_TO_F32] = 0x5a};
    static const uint8_t predicates[] = {
        [VECTOR_IF_GREATER] = 0x1e, [VECTOR_IF_AT_LEAST] = 0x1d, [VECTOR_IF_EQUAL] = 0};
    enum { TO_NEAREST = 0, DOWNWARD = 1, TOWARD_ZERO = 3 };
    switch (op) {
    case VECTOR_ADD:
    case VECTOR_SUB:
    case VECTOR_MUL:
    case VECTOR_DIV:
    case VECTOR_AND:
    case VECTOR_XOR:
        binary(as, packed(as, opcodes[op]), out, in[0], in[1]);
        break;
    case VECTOR_SQRT:
    case VECTOR_TO_F32:
        unary(as, packed(as, opcodes[op]), out, in[0]);
        break;
    case VECTOR_MINIMUM:
        minimum(as, out, in[0], in[1]);
        break;
    case VECTOR_ADD_BITS:
        binary(as, form_66(X86_MAP_0F, 0xfe), out, in[0], in[1]);
        break;
    case VECTOR_FMA:
        multiply_add(as, out, in);
        break;
    case VECTOR_OR_MASKED:
        or_masked(as, out, in);
        break;
    case VECTOR_FLOOR:
    case VECTOR_TRUNC:
        round_toward(as, out, in[0], op == VECTOR_FLOOR ? DOWNWARD : TOWARD_ZERO);
        break;
    case VECTOR_HIGH_HALF:
        shift_by_16(as, SHIFT_RIGHT, out, in[0]);
        break;
    case VECTOR_IF_GREATER:
    case VECTOR_IF_AT_LEAST:
    case VECTOR_IF_EQUAL:
        choose(as, predicates[op], out, in);
        break;
    case VECTOR_FROM_BOOL:
        from_bool(as, out, in[0]);
        break;
    case VECTOR_FROM_BF16:
        unary(as, form_66(X86_MAP_0F38, 0x33), out, in[0]); /* vpmovzxwd */
        shift_by_16(as, SHIFT_LEFT, out, out);
        break;
    case VECTOR_FROM_F16:
        unary(as, form_66(X86_MAP_0F38, 0x13), out, in[0]);
        break;
    case VECTOR_FROM_F32:
        unary(as, form_of(0, X86_MAP_0F, 0x5a), out, in[0]);
        break;
    case VECTOR_TO_BOOL:
        to_bool(as, out, in[0]);
        break;
    case VECTOR_TO_BF16:
        shift_by_16(as, SHIFT_RIGHT, out, in[0]);
        pack(as, out, 2);
        break;
    case VECTOR_TO_F16:
        outward(as, form_66(X86_MAP_0F3A, 0x1d), out, in[0]);
        immediate(as, TO_NEAREST);
    }
}

/* Memory */

static X86Operand operand_field(size_t operand, size_t field) {
    return x86_memory(OPERANDS, (int32_t)(operand * sizeof(LoopOperand) + field));
}

static void with_byte(const VectorAssembler *as, unsigned extension, unsigned reg, size_t byte) {
    x86_general(as->code, true, WITH_BYTE, extension, x86_register(reg));
    immediate(as, byte);
}

/* Pointers are loaded at each use, which costs a vector loop next to nothing. */
static X86Operand locate(const VectorAssembler *as, VectorAddress address) {
    X86Operand memory =
        x86_memory(address.base == IN_SPILLS ? SPILLS : RAX, (int32_t)address.offset);
    if (address.base != IN_SPILLS)
        x86_general(as->code, true, MOV, RAX,
                    operand_field(address.operand, offsetof(LoopOperand, data)));
    if (address.base == AT_LANE) {
        x86_move(as->code, R10, COLUMN);
        with_byte(as, AND_BYTE, R10, SUM_LANES - 1);
    }
    if (address.base == AT_COLUMN || address.base == AT_LANE) {
        memory.index = address.base == AT_LANE ? R10 : COLUMN;
        memory.shift = (uint8_t)__builtin_ctzll(address.size);
    }
    return memory;
}

/* vmovdqu, or under a mask the one for elements of that size. */
static Encoding whole_move(const VectorAssembler *as, VectorAddress address, bool stores) {
    Encoding form =
        sized(form_of(X86_PREFIX_F3, X86_MAP_0F, stores ? 0x7f : 0x6f), as->lanes * address.size);
    if (address.is_tail) {
        form.prefix = address.size < 4 ? X86_PREFIX_F2 : X86_PREFIX_F3;
        form.w = address.size == 2 || address.size == 8;
        form.mask = TAIL_MASK;
        form.zeroes = !stores;
    }
    return form;
}

/* Of up to 8 bytes: vpbroadcastb or vpextrb, their twins for words, vmovd and vmovq. */
static Encoding part_move(const VectorAssembler *as, size_t bytes, bool stores) {
    Encoding form = form_66(X86_MAP_0F, stores ? 0x7e : 0x6e);
    if (bytes < 4)
        form = form_66(stores ? X86_MAP_0F3A : X86_MAP_0F38, (stores ? 0x14 : 0x78) + (bytes == 2));
    else if (bytes == 8)
        form = stores ? form_66(X86_MAP_0F, 0xd6) : form_of(X86_PREFIX_F3, X86_MAP_0F, 0x7e);
    form.w = is_evex(as);
    form.unit = (uint8_t)bytes;
    return sized(form, bytes);
}

static void move(const VectorAssembler *as, int reg, VectorAddress address, bool stores) {
    bool is_masked = address.is_tail && is_evex(as);
    size_t bytes = address.size * (address.is_tail ? 1 : as->lanes);
    Encoding form =
        is_masked || bytes >= 16 ? whole_move(as, address, stores) : part_move(as, bytes, stores);
    put(as, form, reg, 0, locate(as, address));
    if (form.map == X86_MAP_0F3A)
        immediate(as, 0);
}

static void load(const VectorAssembler *as, int out, VectorAddress from) {
    move(as, out, from, false);
}

static void store(const VectorAssembler *as, int value, VectorAddress to) {
    move(as, value, to, true);
}

static void broadcast_from(const VectorAssembler *as, int out, X86Operand from) {
    Encoding form = on_reals(as, form_66(X86_MAP_0F38, as->real == F64 ? 0x19 : 0x18));
    form.unit = (uint8_t)dtype_size(as->real);
    put(as, form, out, 0, from);
}

static void broadcast(const VectorAssembler *as, int out, size_t operand) {
    broadcast_from(as, out, locate(as, (VectorAddress){.base = AT_START, .operand = operand}));
}

static void constant(const VectorAssembler *as, int out, uint64_t bits) {
    Encoding vmovq = sized(form_66(X86_MAP_0F, 0x6e), 16);
    vmovq.w = true;
    x86_constant(as->code, RAX, (int64_t)bits);
    unary(as, vmovq, out, RAX);
    broadcast_from(as, out, x86_register((unsigned)out));
}

/* Loops */

static void jump(const VectorAssembler *as, unsigned opcode, size_t to) {
    size_t next = as->code->length + JUMP_BYTES;
    code_put(as->code, opcode | (uint64_t)(uint32_t)(to - next) << 16, JUMP_BYTES);
}

static size_t open_rows(const VectorAssembler *as) {
    size_t top = as->code->length;
    x86_constant(as->code, COLUMN, 0);
    return top;
}

/* A bit for each column that is left, of which there are fewer than SUM_LANES. */
static void set_tail_mask(const VectorAssembler *as) {
    x86_move(as->code, R10, COLUMNS);
    x86_general(as->code, true, SUB, R10, x86_register(COLUMN));
    x86_constant(as->code, RAX, 0);
    x86_general(as->code, true, BTS, R10, x86_register(RAX));
    with_byte(as, SUB_BYTE, RAX, 1);
    if (as->lanes == 8)
        x86_general(as->code, false, MOVZX_BYTE, RAX, x86_register(RAX));
    x86_vex(as->code, (VexOpcode){.map = X86_MAP_0F, .opcode = 0x92}, TAIL_MASK, 0,
            x86_register(RAX)); /* kmovw */
}

static size_t open_columns(const VectorAssembler *as, size_t stride, bool is_tail) {
    x86_move(as->code, LIMIT, COLUMNS);
    if (!is_tail)
        with_byte(as, AND_BYTE, LIMIT, -stride);
    x86_general(as->code, true, CMP, COLUMN, x86_register(LIMIT));
    jump(as, JAE, 0);
    size_t top = as->code->length;
    if (is_tail && is_evex(as))
        set_tail_mask(as);
    return top;
}

static void close_columns(const VectorAssembler *as, size_t opened, size_t stride) {
    with_byte(as, ADD_BYTE, COLUMN, stride);
    x86_general(as->code, true, CMP, COLUMN, x86_register(LIMIT));
    jump(as, JB, opened);
    uint32_t skipped = (uint32_t)(as->code->length - opened);
    memcpy(as->code->bytes + opened - sizeof skipped, &skipped, sizeof skipped);
}

static void next_row(const VectorAssembler *as, size_t operand) {
    x86_general(as->code, true, MOV, RAX, operand_field(operand, offsetof(LoopOperand, row_bytes)));
    x86_general(as->code, true, ADD_TO, RAX, operand_field(operand, offsetof(LoopOperand, data)));
}

static void close_rows(const VectorAssembler *as, size_t opened) {
    with_byte(as, SUB_BYTE, ROWS, 1);
    jump(as, JNE, opened);
    code_put(as->code, 0x77f8c5, 3); /* vzeroupper */
    code_put(as->code, 0xc3, 1);     /* ret */
}

#define X86_ASSEMBLER                                                                              \
    .compute = compute, .constant = constant, .broadcast = broadcast, .load = load,                \
    .store = store, .open_rows = open_rows, .open_columns = open_columns,                          \
    .close_columns = close_columns, .next_row = next_row, .close_rows = close_rows

const VectorTarget avx2_vectors = {.name = "avx2", .bytes = 32, .registers = 15, X86_ASSEMBLER};

const VectorTarget avx512_vectors = {
    .name = "avx512", .bytes = 64, .registers = 31, .has_masks = true, X86_ASSEMBLER};
