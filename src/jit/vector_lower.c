/* Lowers each step to the operations that its formula in kernel/math/arithmetic.h or narrow.h
 * performs, with value numbering. */
#include <math.h>
#include <string.h>

#include "jit/vector_code.h"

enum { NODES_PER_STEP = 16 };

static const uint64_t BF16_BITS = 0xffff0000;

static bool is_same_node(const VectorNode *a, const VectorNode *b) {
    return a->kind == b->kind && a->op == b->op && a->bits == b->bits &&
           memcmp(a->in, b->in, sizeof a->in) == 0;
}

static int append(VectorCode *code, VectorNode node) {
    if (node.kind == NODE_CONSTANT || node.kind == NODE_COMPUTE)
        for (int i = 0; i < code->count; i++)
            if (is_same_node(&code->node[i], &node))
                return i;
    for (int i = 0; i < node.count; i++)
        if (code->node[node.in[i]].frequency > node.frequency)
            node.frequency = code->node[node.in[i]].frequency;
    code->node[code->count] = node;
    return code->count++;
}

static int bits(VectorCode *code, uint64_t pattern) {
    return append(code, (VectorNode){.kind = NODE_CONSTANT, .bits = pattern});
}

static int number(VectorCode *code, double value) {
    uint64_t pattern = 0;
    element_set(&pattern, code->real, 0, value);
    return bits(code, pattern);
}

static int unary(VectorCode *code, VectorOp op, int a) {
    return append(code, (VectorNode){.kind = NODE_COMPUTE, .op = op, .count = 1, .in = {a}});
}

static int binary(VectorCode *code, VectorOp op, int a, int b) {
    return append(code, (VectorNode){.kind = NODE_COMPUTE, .op = op, .count = 2, .in = {a, b}});
}

static int ternary(VectorCode *code, VectorOp op, int a, int b, int c) {
    return append(code, (VectorNode){.kind = NODE_COMPUTE, .op = op, .count = 3, .in = {a, b, c}});
}

static int choice(VectorCode *code, VectorOp op, int a, int b, int yes, int no) {
    return append(code,
                  (VectorNode){.kind = NODE_COMPUTE, .op = op, .count = 4, .in = {a, b, yes, no}});
}

static int one_if(VectorCode *code, VectorOp op, int a, int b) {
    int one = number(code, 1);
    return choice(code, op, a, b, one, number(code, 0));
}

/* A condition that is itself a comparison is not compared again. */
static int where(VectorCode *code, int condition, int yes, int no) {
    int zero = number(code, 0), one = number(code, 1);
    const VectorNode *test = &code->node[condition];
    if (test->count == 4 && test->in[2] == one && test->in[3] == zero)
        return choice(code, test->op, test->in[0], test->in[1], yes, no);
    return choice(code, VECTOR_IF_EQUAL, condition, zero, no, yes);
}

static int if_nan(VectorCode *code, int a, int yes, int no) {
    return choice(code, VECTOR_IF_EQUAL, a, a, no, yes);
}

static int negated(VectorCode *code, int a) {
    return binary(code, VECTOR_XOR, a, number(code, -0.0));
}

static int maximum(VectorCode *code, int a, int b) {
    int first = negated(code, a);
    return negated(code, binary(code, VECTOR_MINIMUM, first, negated(code, b)));
}

static int scaled(VectorCode *code, int a, int b) {
    int product = binary(code, VECTOR_MUL, a, b);
    return where(code, a, product, number(code, 0));
}

static int sign(VectorCode *code, int a) {
    int zero = number(code, 0), above = one_if(code, VECTOR_IF_GREATER, a, zero);
    return if_nan(code, a, a,
                  binary(code, VECTOR_SUB, above, one_if(code, VECTOR_IF_GREATER, zero, a)));
}

static int canonical(VectorCode *code, int a) {
    return if_nan(code, a, number(code, NAN), a);
}

static bool is_bf16(const VectorCode *code, int a) {
    const VectorNode *node = &code->node[a];
    return node->kind == NODE_COMPUTE &&
           (node->op == VECTOR_FROM_BF16 ||
            (node->op == VECTOR_AND && code->node[node->in[1]].bits == BF16_BITS));
}

static bool is_arithmetic(VectorOp op) {
    return op == VECTOR_ADD || op == VECTOR_SUB || op == VECTOR_MUL || op == VECTOR_DIV;
}

/* The same value, with no NaN whose low 16 bits could carry. The NaN of an arithmetic instruction
 * is an operand's or the default one, so if its operands are bf16 or loop invariants, the test for
 * NaN moves out of the loop. */
static int with_short_nans(VectorCode *code, int a) {
    VectorNode node = code->node[a];
    if (node.kind != NODE_COMPUTE || !is_arithmetic(node.op))
        return canonical(code, a);
    for (int i = 0; i < node.count; i++) {
        if (is_bf16(code, node.in[i]))
            continue;
        if (code->node[node.in[i]].frequency == EACH_COLUMN)
            return canonical(code, a);
        node.in[i] = canonical(code, node.in[i]);
    }
    return append(code, node);
}

/* The last bit that is kept acts as a sticky bit, which sends only an odd tie up. */
static int nearest_bf16(VectorCode *code, int a) {
    int x = with_short_nans(code, a), high = unary(code, VECTOR_HIGH_HALF, x);
    int sticky = ternary(code, VECTOR_OR_MASKED, x, high, bits(code, 1));
    int carried = binary(code, VECTOR_ADD_BITS, sticky, bits(code, 0x7fff));
    return binary(code, VECTOR_AND, carried, bits(code, BF16_BITS));
}

bool loop_can_map(MapKind kind, DType real) {
    static const bool is_lowered[MAP_COUNT] = {
        [MAP_NEG] = true,           [MAP_ABS] = true,     [MAP_SQUARE] = true,
        [MAP_SQRT] = true,          [MAP_RELU] = true,    [MAP_SIGN] = true,
        [MAP_ISNAN] = true,         [MAP_FLOOR] = true,   [MAP_CEIL] = true,
        [MAP_ADD] = true,           [MAP_SUB] = true,     [MAP_MUL] = true,
        [MAP_DIV] = true,           [MAP_FMA] = true,     [MAP_QUOTIENT] = true,
        [MAP_MAXIMUM] = true,       [MAP_MINIMUM] = true, [MAP_GREATER] = true,
        [MAP_GREATER_EQUAL] = true, [MAP_LESS] = true,    [MAP_LESS_EQUAL] = true,
        [MAP_EQUAL] = true,         [MAP_WHERE] = true,   [MAP_CLIP] = true,
        [MAP_GATE] = true,          [MAP_SCALE] = true,   [MAP_SCALE_BOTH] = true,
    };
    return is_lowered[kind] || (real == F32 && (kind == MAP_AS_F16 || kind == MAP_AS_BF16));
}

static int lower_map(VectorCode *code, MapKind kind, int a, int b, int c) {
    int zero = number(code, 0), one = number(code, 1);
    switch (kind) {
    case MAP_NEG:
        return negated(code, a);
    case MAP_ABS:
        return binary(code, VECTOR_AND, a, bits(code, code->real == F32 ? INT32_MAX : INT64_MAX));
    case MAP_SQUARE:
        return binary(code, VECTOR_MUL, a, a);
    case MAP_SQRT:
        return unary(code, VECTOR_SQRT, a);
    case MAP_RELU:
        return choice(code, VECTOR_IF_AT_LEAST, zero, a, zero, a);
    case MAP_SIGN:
        return sign(code, a);
    case MAP_ISNAN:
        return if_nan(code, a, one, zero);
    case MAP_FLOOR:
        return unary(code, VECTOR_FLOOR, a);
    case MAP_CEIL:
        return negated(code, unary(code, VECTOR_FLOOR, negated(code, a)));
    case MAP_AS_F16:
        return unary(code, VECTOR_FROM_F16, unary(code, VECTOR_TO_F16, a));
    case MAP_AS_BF16:
        return nearest_bf16(code, a);
    case MAP_ADD:
        return binary(code, VECTOR_ADD, a, b);
    case MAP_SUB:
        return binary(code, VECTOR_SUB, a, b);
    case MAP_MUL:
        return binary(code, VECTOR_MUL, a, b);
    case MAP_DIV:
        return binary(code, VECTOR_DIV, a, b);
    case MAP_FMA:
        return ternary(code, VECTOR_FMA, a, b, c);
    case MAP_QUOTIENT:
        return unary(code, VECTOR_TRUNC, binary(code, VECTOR_DIV, a, b));
    case MAP_MAXIMUM:
        return maximum(code, a, b);
    case MAP_MINIMUM:
        return binary(code, VECTOR_MINIMUM, a, b);
    case MAP_GREATER:
        return one_if(code, VECTOR_IF_GREATER, a, b);
    case MAP_GREATER_EQUAL:
        return one_if(code, VECTOR_IF_AT_LEAST, a, b);
    case MAP_LESS:
        return one_if(code, VECTOR_IF_GREATER, b, a);
    case MAP_LESS_EQUAL:
        return one_if(code, VECTOR_IF_AT_LEAST, b, a);
    case MAP_EQUAL:
        return one_if(code, VECTOR_IF_EQUAL, a, b);
    case MAP_WHERE:
        return where(code, a, b, c);
    case MAP_CLIP:
        return binary(code, VECTOR_MINIMUM, maximum(code, a, b), c);
    case MAP_GATE:
        return choice(code, VECTOR_IF_GREATER, b, zero, a, zero);
    case MAP_SCALE:
        return scaled(code, a, b);
    default:
        assert(kind == MAP_SCALE_BOTH);
        return where(code, b, scaled(code, a, b), zero);
    }
}

bool loop_can_convert(DType dtype, DType real) {
    return dtype == real || dtype == BOOL ||
           (real == F64 ? dtype == F32 : dtype == F16 || dtype == BF16);
}

static int widened(VectorCode *code, int elements, DType dtype) {
    static const VectorOp conversions[] = {[BOOL] = VECTOR_FROM_BOOL,
                                           [BF16] = VECTOR_FROM_BF16,
                                           [F16] = VECTOR_FROM_F16,
                                           [F32] = VECTOR_FROM_F32};
    if (dtype == BF16 && code->node[elements].op == VECTOR_TO_BF16)
        return code->node[elements].in[0];
    return dtype == code->real ? elements : unary(code, conversions[dtype], elements);
}

static int narrowed(VectorCode *code, int a, DType dtype) {
    if (dtype == code->real)
        return a;
    if (dtype == BF16)
        return unary(code, VECTOR_TO_BF16, nearest_bf16(code, a));
    if (dtype != BOOL)
        return unary(code, dtype == F16 ? VECTOR_TO_F16 : VECTOR_TO_F32, a);
    int one = number(code, 1);
    return unary(code, VECTOR_TO_BOOL, where(code, a, one, number(code, 0)));
}

/* What the body has stored need not be loaded. */
static int loaded(VectorCode *code, VectorNode access) {
    for (int i = code->count; i-- > 0;)
        if (code->node[i].kind == NODE_STORE && code->node[i].operand == access.operand)
            return code->node[i].in[0];
    return append(code, access);
}

static int lower_step(VectorCode *code, const LoopStep *step, const int *value) {
    int a = value[step->in[0]];
    VectorNode access = {
        .frequency = EACH_COLUMN, .operand = step->operand, .size = dtype_size(step->dtype)};
    switch (step->action) {
    case LOOP_MAP:
        return lower_map(code, step->kind, a, value[step->in[1]], value[step->in[2]]);
    case LOOP_LOAD:
        access.kind = NODE_LOAD;
        return widened(code, loaded(code, access), step->dtype);
    case LOOP_LOAD_ROW:
    case LOOP_LOAD_SCALAR:
        access.kind = NODE_BROADCAST;
        access.frequency = step->action == LOOP_LOAD_ROW ? EACH_ROW : ONCE;
        break;
    case LOOP_STORE:
    case LOOP_SUM:
        access.kind = step->action == LOOP_SUM ? NODE_SUM : NODE_STORE;
        access.count = 1;
        access.in[0] = narrowed(code, a, step->dtype);
    }
    return append(code, access);
}

VectorCode *vector_code_lower(const LoopBody *body) {
    VectorCode *code = scratch(1, sizeof *code + body->count * NODES_PER_STEP * sizeof(VectorNode));
    *code = (VectorCode){.real = body->real};
    int value[MOST_LOOP_STEPS] = {0};
    for (size_t i = 0; i < body->count; i++)
        value[i] = lower_step(code, &body->step[i], value);
    return code;
}
