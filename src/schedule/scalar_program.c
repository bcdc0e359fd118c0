#include "schedule/scalar_program.h"

#include <math.h>
#include <string.h>

static uint64_t bits_of(double x) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

static double from_bits(uint64_t bits) {
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

/* What the instructions mean. Only those variants are here that scalar_map() uses. */

static double unary_result(FloatUnaryOp op, double a) {
    switch (op) {
    case FLOAT_SQRT:
        return sqrt(a);
    case FLOAT_NEG:
        return -a;
    case FLOAT_ABS:
        return fabs(a);
    default:
        assert(op == FLOAT_FLOOR);
        return floor(a);
    }
}

static double binary_result(FloatOp op, double a, double b) {
    switch (op) {
    case FLOAT_ADD:
        return a + b;
    case FLOAT_SUB:
        return a - b;
    case FLOAT_MUL:
        return a * b;
    case FLOAT_DIV:
        return a / b;
    case FLOAT_AND:
        return from_bits(bits_of(a) & bits_of(b));
    case FLOAT_AND_NOT:
        return from_bits(bits_of(a) & ~bits_of(b));
    default:
        assert(op == FLOAT_OR);
        return from_bits(bits_of(a) | bits_of(b));
    }
}

static bool holds(Comparison comparison, double a, double b) {
    switch (comparison) {
    case IF_EQUAL:
        return a == b;
    case IF_NOT_EQUAL:
        return a != b;
    case IF_LESS:
        return a < b;
    default:
        assert(comparison == IF_LESS_EQUAL);
        return a <= b;
    }
}

ALWAYS_INLINE double result_of(ScalarInstruction instruction, const double *in) {
    switch (instruction.op) {
    case SCALAR_UNARY:
        return unary_result(instruction.variant, in[0]);
    case SCALAR_BINARY:
        return binary_result(instruction.variant, in[0], in[1]);
    case SCALAR_MASK:
        return from_bits(-(uint64_t)holds(instruction.variant, in[0], in[1]));
    case SCALAR_MAP:
        return map_number(instruction.variant, in[0], in[1]);
    case SCALAR_FMA:
        return fma(in[0], in[1], in[2]);
    default:
        assert(instruction.op == SCALAR_SELECT);
        return bits_of(in[0]) ? in[1] : in[2];
    }
}

static double *cell_at(ScalarInstruction instruction, const RunSlot *slots) {
    return bytes_at(slots, (ByteAddress){.slot = instruction.in[1], .offset = instruction.in[2]});
}

void scalar_program_run(const ScalarProgram *program, const Action *actions, RunSlot *slots) {
    double *values = scratch(program->code.count, sizeof *values);
    for (size_t id = 0; id < program->code.count; id++) {
        ScalarInstruction instruction = program->code.items[id];
        if (instruction.op == SCALAR_ACTION) {
            actions[instruction.in[0]].run(&actions[instruction.in[0]], slots);
            continue;
        }
        double in[3] = {0};
        for (int i = 0; i < scalar_arity(instruction.op); i++)
            in[i] = values[instruction.in[i]];
        if (instruction.op == SCALAR_CONSTANT)
            values[id] = program->constants.items[instruction.in[0]];
        else if (instruction.op == SCALAR_LOAD)
            memcpy(&values[id], cell_at(instruction, slots), sizeof(double));
        else if (instruction.op == SCALAR_STORE)
            *cell_at(instruction, slots) = in[0];
        else if (instruction.op != SCALAR_GUARD)
            values[id] = result_of(instruction, in);
        else if (bits_of(in[0]) != bits_of(in[1]))
            fail_guard();
    }
}

/* Building */

static ScalarId append(ScalarProgram *program, ScalarInstruction instruction) {
    growing_push(program->code, instruction);
    return (ScalarId)program->code.count - 1;
}

ScalarId scalar_constant(ScalarProgram *program, double value) {
    uint32_t *known = word_map_place(&program->constants_by_bits, bits_of(value));
    if (*known != NOT_IN_MAP)
        return *known;
    uint32_t number = (uint32_t)program->constants.count;
    growing_push(program->constants, value);
    return *known = append(program, (ScalarInstruction){.op = SCALAR_CONSTANT, .in = {number}});
}

static bool is_constant(const ScalarProgram *program, ScalarId id, double *value) {
    ScalarInstruction instruction = program->code.items[id];
    if (instruction.op != SCALAR_CONSTANT)
        return false;
    *value = program->constants.items[instruction.in[0]];
    return true;
}

static bool has_bits(const ScalarProgram *program, ScalarId id, uint64_t bits) {
    double value;
    return is_constant(program, id, &value) && bits_of(value) == bits;
}

/* For an instruction whose value depends on nothing but in[]. */
static ScalarId append_unless_recent(ScalarProgram *program, ScalarInstruction wanted) {
    uint64_t hash = hash_with(wanted.op << 8 | wanted.variant, (uint64_t)wanted.in[0] << 32);
    hash = hash_with(hash, (uint64_t)wanted.in[1] << 32 | wanted.in[2]);
    ScalarId *recent = &program->recent[hash % COUNT_OF(program->recent)];
    const ScalarInstruction *old =
        *recent < program->code.count ? &program->code.items[*recent] : NULL;
    if (!old || old->op != wanted.op || old->variant != wanted.variant ||
        memcmp(old->in, wanted.in, sizeof wanted.in) != 0)
        *recent = append(program, wanted);
    return *recent;
}

static ScalarId operation(ScalarProgram *program, ScalarInstruction instruction) {
    double in[3] = {0};
    for (int i = 0; i < scalar_arity(instruction.op); i++)
        if (!is_constant(program, instruction.in[i], &in[i]))
            return append_unless_recent(program, instruction);
    return scalar_constant(program, result_of(instruction, in));
}

/* Only the workspace is ever written. */
ScalarId scalar_load(ScalarProgram *program, ByteAddress from) {
    ScalarInstruction load = {.op = SCALAR_LOAD, .in = {0, from.slot, from.offset}};
    return from.slot == WORKSPACE_SLOT ? append(program, load)
                                       : append_unless_recent(program, load);
}

void scalar_store(ScalarProgram *program, ByteAddress to, ScalarId value) {
    append(program, (ScalarInstruction){.op = SCALAR_STORE, .in = {value, to.slot, to.offset}});
}

void scalar_guard(ScalarProgram *program, ScalarId value, double expected) {
    ScalarId constant = scalar_constant(program, expected);
    if (value != constant)
        append(program, (ScalarInstruction){.op = SCALAR_GUARD, .in = {value, constant}});
}

void scalar_action(ScalarProgram *program, uint32_t action) {
    append(program, (ScalarInstruction){.op = SCALAR_ACTION, .in = {action}});
}

/* The formulas of kernel/math/arithmetic.h */

static ScalarId unary(ScalarProgram *p, FloatUnaryOp op, ScalarId a) {
    return operation(p, (ScalarInstruction){.op = SCALAR_UNARY, .variant = op, .in = {a}});
}

static ScalarId binary(ScalarProgram *p, FloatOp op, ScalarId a, ScalarId b) {
    return operation(p, (ScalarInstruction){.op = SCALAR_BINARY, .variant = op, .in = {a, b}});
}

static ScalarId mask(ScalarProgram *p, Comparison comparison, ScalarId a, ScalarId b) {
    return operation(p,
                     (ScalarInstruction){.op = SCALAR_MASK, .variant = comparison, .in = {a, b}});
}

static ScalarId choice(ScalarProgram *p, ScalarId where, ScalarId a, ScalarId b) {
    return operation(p, (ScalarInstruction){.op = SCALAR_SELECT, .in = {where, a, b}});
}

static ScalarId product(ScalarProgram *p, ScalarId a, ScalarId b) {
    if (has_bits(p, a, bits_of(1)))
        return b;
    return has_bits(p, b, bits_of(1)) ? a : binary(p, FLOAT_MUL, a, b);
}

/* x where the mask is set, and elsewhere +0. */
static ScalarId keep(ScalarProgram *p, ScalarId where, ScalarId x) {
    if (has_bits(p, where, 0))
        return where;
    return has_bits(p, where, UINT64_MAX) ? x : binary(p, FLOAT_AND, where, x);
}

static ScalarId one_where(ScalarProgram *p, Comparison comparison, ScalarId a, ScalarId b) {
    ScalarId where = mask(p, comparison, a, b);
    return keep(p, where, scalar_constant(p, 1));
}

static ScalarId nonzero(ScalarProgram *p, ScalarId a) {
    return mask(p, IF_NOT_EQUAL, a, scalar_constant(p, 0));
}

static ScalarId scale(ScalarProgram *p, ScalarId a, ScalarId b) {
    ScalarId where = nonzero(p, a);
    return keep(p, where, product(p, a, b));
}

/* The two choices differ only for a NaN or two zeros, and their bits together give NaN or -0. */
static ScalarId minimum(ScalarProgram *p, ScalarId a, ScalarId b) {
    ScalarId first = choice(p, mask(p, IF_LESS, a, b), a, b);
    return binary(p, FLOAT_OR, first, choice(p, mask(p, IF_LESS, b, a), b, a));
}

static ScalarId maximum(ScalarProgram *p, ScalarId a, ScalarId b) {
    ScalarId below = unary(p, FLOAT_NEG, a);
    return unary(p, FLOAT_NEG, minimum(p, below, unary(p, FLOAT_NEG, b)));
}

#define INLINE_MAPS(X)                                                                             \
    X(NEG, unary(p, FLOAT_NEG, a))                                                                 \
    X(ABS, unary(p, FLOAT_ABS, a))                                                                 \
    X(SQRT, unary(p, FLOAT_SQRT, a))                                                               \
    X(FLOOR, unary(p, FLOAT_FLOOR, a))                                                             \
    X(SQUARE, product(p, a, a))                                                                    \
    X(RELU, binary(p, FLOAT_AND_NOT, a, mask(p, IF_LESS_EQUAL, a, scalar_constant(p, 0))))         \
    X(ADD, binary(p, FLOAT_ADD, a, b))                                                             \
    X(SUB, binary(p, FLOAT_SUB, a, b))                                                             \
    X(MUL, product(p, a, b))                                                                       \
    X(DIV, binary(p, FLOAT_DIV, a, b))                                                             \
    X(MINIMUM, minimum(p, a, b))                                                                   \
    X(MAXIMUM, maximum(p, a, b))                                                                   \
    X(LESS, one_where(p, IF_LESS, a, b))                                                           \
    X(LESS_EQUAL, one_where(p, IF_LESS_EQUAL, a, b))                                               \
    X(GREATER, one_where(p, IF_LESS, b, a))                                                        \
    X(GREATER_EQUAL, one_where(p, IF_LESS_EQUAL, b, a))                                            \
    X(EQUAL, one_where(p, IF_EQUAL, a, b))                                                         \
    X(GATE, keep(p, mask(p, IF_LESS, scalar_constant(p, 0), b), a))                                \
    X(SCALE, scale(p, a, b))                                                                       \
    X(SCALE_BOTH, scale_both(p, a, b))                                                             \
    X(WHERE, choice(p, nonzero(p, a), b, in[2]))                                                   \
    X(CLIP, minimum(p, maximum(p, a, b), in[2]))                                                   \
    X(FMA, operation(p, (ScalarInstruction){.op = SCALAR_FMA, .in = {a, b, in[2]}}))

static ScalarId scale_both(ScalarProgram *p, ScalarId a, ScalarId b) {
    ScalarId where = nonzero(p, b);
    return keep(p, where, scale(p, a, b));
}

bool scalar_map_is_inline(MapKind kind) {
#define AS_FLAG(NAME, ...) [MAP_##NAME] = true,
    static const bool is_inline[MAP_COUNT] = {INLINE_MAPS(AS_FLAG)};
    return is_inline[kind];
}

ScalarId scalar_map(ScalarProgram *p, MapKind kind, const ScalarId *in) {
    ScalarId a = in[0], b = in[map_arity(kind) > 1];
    if (kind == MAP_POW && has_bits(p, b, bits_of(2)))
        return product(p, a, a);
    if (kind == MAP_POW && has_bits(p, b, bits_of(1)))
        return a;
    switch (kind) {
#define AS_FORMULA(NAME, ...)                                                                      \
    case MAP_##NAME:                                                                               \
        return __VA_ARGS__;
        INLINE_MAPS(AS_FORMULA)
    default:
        return operation(p, (ScalarInstruction){.op = SCALAR_MAP, .variant = kind, .in = {a, b}});
    }
}

/* Dead code */

/* A load has no effect, and nothing uses this one. */
void scalar_erase(ScalarProgram *program, ScalarId id) {
    program->code.items[id] = (ScalarInstruction){.op = SCALAR_LOAD, .in = {0, WORKSPACE_SLOT, 0}};
}

void scalar_program_finish(ScalarProgram *program) {
    word_map_free(&program->constants_by_bits);
    ScalarInstruction *code = program->code.items;
    size_t count = program->code.count;
    bool *is_used = memset(scratch(count, sizeof(bool)), 0, count);
    for (size_t id = count; id-- > 0;) {
        is_used[id] |= code[id].op >= SCALAR_STORE;
        for (int i = 0; is_used[id] && i < scalar_arity(code[id].op); i++)
            is_used[code[id].in[i]] = true;
    }
    ScalarId *moved_to = scratch(count, sizeof *moved_to);
    program->code.count = 0;
    for (size_t id = 0; id < count; id++) {
        if (!is_used[id])
            continue;
        for (int i = 0; i < scalar_arity(code[id].op); i++)
            code[id].in[i] = moved_to[code[id].in[i]];
        moved_to[id] = (ScalarId)program->code.count;
        code[program->code.count++] = code[id];
    }
}

void scalar_program_free(ScalarProgram *program) {
    growing_free(program->code);
    growing_free(program->constants);
    word_map_free(&program->constants_by_bits);
}
