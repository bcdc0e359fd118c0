/* Each instruction of scalar.h does on this processor what C does, with any choice of registers,
 * and changes no register but its destination. */
#include "jit/scalar.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "../harness/check.h"

enum { TRIALS = 1500 };

/* The last general register points at one of these, and the others are loaded from it. */
typedef struct {
    int64_t general[MOST_REGISTERS];
    double real[MOST_REGISTERS];
    int64_t has_branched;
    uint8_t memory[1 << 16];
} State;

static State got, wanted;
static Assembler *as;
static Label taken;
static GeneralRegister home, to, a, b;
static FloatRegister float_to, x, y, z;

static uint64_t bits_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static double from_bits(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static int64_t any_integer(void) {
    static const int64_t edges[] = {0,    1,     -1,        127,       128,        -129,     4095,
                                    4096, -4096, INT32_MAX, INT32_MIN, UINT32_MAX, INT64_MIN};
    return random_below(2) ? edges[random_below(COUNT_OF(edges))]
                           : (int64_t)random_bits() >> random_below(64);
}

static double any_real(void) {
    static const double edges[] = {0, -0.0, 1, 2.5, -3.5, INFINITY, NAN, 1e-310};
    return random_below(2) ? edges[random_below(COUNT_OF(edges))] : random_between(-1e3, 1e3);
}

static void access_registers(void (*access)(Assembler *, CellType, uint8_t, CellAddress)) {
    for (uint8_t i = 0; i < home; i++)
        access(as, CELL_I64, i, address_at(home, 8 * i));
    for (uint8_t i = 0; i < as->target->float_count; i++)
        access(as, CELL_F64, i, address_at(home, (int32_t)offsetof(State, real) + 8 * i));
}

static uint8_t often(uint8_t same, size_t count) {
    return random_below(4) ? (uint8_t)random_below(count) : same;
}

static void begin(void) {
    as = assembler_new(scalar_target());
    as->has_far_branches = random_below(2);
    home = as->target->general_count - 1;
    to = (uint8_t)random_below(home), a = often(to, home), b = often(to, home);
    size_t floats = as->target->float_count;
    float_to = (uint8_t)random_below(floats);
    x = often(float_to, floats), y = often(float_to, floats), z = often(float_to, floats);
    for (size_t i = 0; i < MOST_REGISTERS; i++) {
        got.general[i] = wanted.general[i] = any_integer();
        got.real[i] = wanted.real[i] = any_real();
    }
    got.has_branched = true, wanted.has_branched = false;
    taken = asm_label(as);
    asm_enter(as, random_below(MOST_STACK_BYTES - 8) + 8);
    asm_move(as, home, 0);
    access_registers(asm_load);
}

static void run_and_compare(size_t trial) {
    Label end = asm_label(as);
    access_registers(asm_store);
    asm_constant(as, 0, false);
    asm_jump(as, end);
    asm_bind(as, taken);
    access_registers(asm_store);
    asm_constant(as, 0, true);
    asm_bind(as, end);
    asm_leave(as);
    got.has_branched = ((int64_t(*)(State *))assembler_finish(as)->entry)(&got);
    for (size_t i = 0; i < MOST_REGISTERS; i++) {
        CHECK(got.general[i] == wanted.general[i], "trial %zu: general register %zu", trial, i);
        CHECK(same_bits(got.real[i], wanted.real[i]), "trial %zu: float register %zu", trial, i);
    }
    CHECK(got.has_branched == wanted.has_branched, "trial %zu: the branch", trial);
    CHECK(memcmp(got.memory, wanted.memory, sizeof got.memory) == 0, "trial %zu: memory", trial);
}

static void try_many(void (*emit)(void)) {
    for (size_t trial = 0; trial < TRIALS; trial++) {
        Mark mark = temporaries_mark();
        begin();
        emit();
        run_and_compare(trial);
        temporaries_cut(mark);
    }
}

static int64_t integer_result(IntegerOp op, int64_t left, int64_t right) {
    uint64_t l = (uint64_t)left, r = (uint64_t)right;
    if (op >= INTEGER_QUOTIENT)
        return op == INTEGER_QUOTIENT ? left / right : left % right;
    uint64_t results[] = {l + r,         l - r,         l * r,
                          l & r,         l | r,         l ^ r,
                          l << (r & 63), l >> (r & 63), (uint64_t)(left >> (r & 63))};
    return (int64_t)results[op];
}

static void emit_integer(void) {
    IntegerOp op = (IntegerOp)random_below(INTEGER_REMAINDER + 1);
    int64_t left = got.general[a], right = got.general[b], unused;
    if (op >= INTEGER_QUOTIENT && (right == 0 || right == -1)) {
        asm_constant(as, to, wanted.general[to] = any_integer());
        return;
    }
    wanted.general[to] = integer_result(op, left, right);
    if (op <= INTEGER_MUL && random_below(2)) {
        asm_checked(as, op, to, a, b, taken);
        wanted.has_branched = op == INTEGER_ADD   ? __builtin_add_overflow(left, right, &unused)
                              : op == INTEGER_SUB ? __builtin_sub_overflow(left, right, &unused)
                                                  : __builtin_mul_overflow(left, right, &unused);
    } else if (random_below(2)) {
        asm_integer(as, op, to, a, b);
    } else {
        asm_integer_constant(as, op, to, a, right);
    }
}

static void emit_arithmetic(void) {
    double l = got.real[x], r = got.real[y];
    uint64_t p = bits_of(l), q = bits_of(r);
    double binary[] = {
        l + r,           l - r, l * r, l / r, from_bits(p & q), from_bits(p & ~q), from_bits(p | q),
        from_bits(p ^ q)};
    double unary[] = {l, sqrt(l), -l, fabs(l), nearbyint(l), floor(l), ceil(l), trunc(l), (float)l};
    size_t op = random_below(COUNT_OF(binary) + COUNT_OF(unary) + 2);
    if (op < COUNT_OF(binary)) {
        asm_float(as, (FloatOp)op, float_to, x, y);
        wanted.real[float_to] = binary[op];
    } else if ((op -= COUNT_OF(binary)) < COUNT_OF(unary)) {
        asm_float_unary(as, (FloatUnaryOp)op, float_to, x);
        wanted.real[float_to] = unary[op];
    } else {
        asm_fma(as, float_to, x, y, z);
        wanted.real[float_to] = fma(l, r, got.real[z]);
    }
}

static void emit_transfer(void) {
    RegisterTransfer kind = (RegisterTransfer)random_below(TRUNCATE_TO_INTEGER + 1);
    if (kind == BITS_TO_FLOAT || kind == INTEGER_TO_FLOAT) {
        asm_transfer(as, kind, float_to, a);
        int64_t from = got.general[a];
        wanted.real[float_to] = kind == BITS_TO_FLOAT ? from_bits((uint64_t)from) : (double)from;
    } else if (isfinite(got.real[x])) {
        asm_transfer(as, kind, to, x);
        double from = got.real[x];
        wanted.general[to] = kind == BITS_TO_GENERAL ? (int64_t)bits_of(from) : (int64_t)from;
    } else {
        asm_float_constant(as, float_to, wanted.real[float_to] = any_real());
    }
}

#define OUTCOMES(l, r) (l) == (r), (l) != (r), (l)<(r), (l) >= (r), (l)>(r), (l) <= (r)

static void emit_integer_branch(void) {
    int64_t l = got.general[a], r = got.general[b];
    bool holds[] = {OUTCOMES(l, r), (uint64_t)l < (uint64_t)r, (uint64_t)l >= (uint64_t)r};
    Comparison comparison = (Comparison)random_below(COUNT_OF(holds));
    if (random_below(2))
        asm_branch(as, comparison, a, b, taken);
    else
        asm_branch_constant(as, comparison, a, r, taken);
    wanted.has_branched = holds[comparison];
}

static void emit_float_comparison(void) {
    bool holds[] = {OUTCOMES(got.real[x], got.real[y])}, outcome = random_below(2);
    Comparison comparison = (Comparison)random_below(COUNT_OF(holds));
    if (random_below(2)) {
        asm_branch_float(as, comparison, outcome, x, y, taken);
        wanted.has_branched = holds[comparison] == outcome;
        return;
    }
    asm_mask(as, comparison, z, x, y);
    wanted.real[z] = from_bits(holds[comparison] ? UINT64_MAX : 0);
    asm_select(as, float_to, z, x, y);
    wanted.real[float_to] = wanted.real[holds[comparison] ? x : y];
}

/* Stores, and loads the same cell again. The base is far from the memory if the offset is. */
static void emit_access(void) {
    static const size_t sizes[] = {1, 4, 4, 8, 4, 8};
    CellType type = (CellType)random_below(COUNT_OF(sizes));
    size_t place = random_below(sizeof got.memory - 8);
    CellAddress address = address_at(a, (int32_t)any_integer());
    uint64_t base = (uintptr_t)&got.memory[place] - (uint64_t)address.offset;
    if (a != b && random_below(2)) {
        address.index = b, address.shift = (uint8_t)random_below(4);
        base -= (uint64_t)got.general[b] << address.shift;
    }
    asm_constant(as, a, wanted.general[a] = (int64_t)base);
    GeneralRegister from = (uint8_t)random_below(home);
    asm_store(as, type, type < CELL_F32 ? from : x, address);
    asm_load(as, type, type < CELL_F32 ? to : float_to, address);
    int64_t n = wanted.general[from];
    float single = (float)got.real[x];
    const void *stored = type < CELL_F32    ? (void *)&n
                         : type == CELL_F32 ? (void *)&single
                                            : &got.real[x];
    memcpy(&wanted.memory[place], stored, sizes[type]);
    if (type < CELL_F32)
        wanted.general[to] = (int64_t[]){(uint8_t)n, (uint32_t)n, (int32_t)n, n}[type];
    else
        wanted.real[float_to] = type == CELL_F32 ? single : got.real[x];
}

static void test_instructions(void) {
    try_many(emit_integer);
    try_many(emit_arithmetic);
    try_many(emit_transfer);
    try_many(emit_integer_branch);
    try_many(emit_float_comparison);
    try_many(emit_access);
}

static int64_t digits(int64_t p, int64_t q, int64_t r, int64_t s, double t) {
    char text[32]; /* printing a double needs an aligned stack */
    snprintf(text, sizeof text, "%.0f", t);
    return (((p * 10 + q) * 10 + r) * 10 + s) * 10 + text[0] - '0';
}

static void test_calls(void) {
    as = assembler_new(scalar_target());
    GeneralRegister kept = as->target->first_preserved;
    asm_enter(as, 24);
    asm_move(as, kept, 3);
    asm_store(as, CELL_I64, 2, address_at(STACK_BASE, 16));
    asm_call(as, (uintptr_t)digits);
    asm_load(as, CELL_I64, 1, address_at(STACK_BASE, 16));
    asm_integer(as, INTEGER_MUL, 1, 1, kept);
    asm_integer(as, INTEGER_ADD, 0, 0, 1);
    asm_leave(as);
    int64_t result = ((__typeof__(digits) *)assembler_finish(as)->entry)(1, 2, 3, 4, 5);
    CHECK(result == 12345 + 3 * 4, "gave %lld", (long long)result);
}

static bool links_across_two_megabytes(bool has_far_branches) {
    as = assembler_new(&scalar_arm);
    as->has_far_branches = has_far_branches;
    Label end = asm_label(as);
    asm_branch(as, IF_LESS, 0, 1, end);
    while (as->code->length < 2 << 20)
        asm_move(as, 0, 1);
    asm_bind(as, end);
    return assembler_link(as);
}

static void test_reach(void) {
    CHECK(!links_across_two_megabytes(false), "a short branch was aimed out of its reach");
    CHECK(links_across_two_megabytes(true), "a far branch did not reach");
}

int main(void) {
    RUN(test_reach);
    if (scalar_target()) {
        RUN(test_instructions);
        RUN(test_calls);
    } else {
        puts("skipped: this machine has no assembler");
    }
    return check_summary();
}
