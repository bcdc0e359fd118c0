/* map.c: the elementwise kernels. Each pairs a formula of math/ with a loop of stream.h. */
#include "kernel/loops/estimated.h"
#include "kernel/loops/exports.h"
#include "kernel/loops/short_rows.h"
#include "kernel/loops/stream.h"
#include "kernel/loops/via_f64.h"
#include "kernel/math/arithmetic.h"
#include "kernel/math/exponential.h"
#include "kernel/math/gamma.h"
#include "kernel/math/hyperbolic.h"
#include "kernel/math/incomplete_beta.h"
#include "kernel/math/incomplete_gamma.h"
#include "kernel/math/logarithm.h"
#include "kernel/math/narrow.h"
#include "kernel/math/normal.h"
#include "kernel/math/power.h"
#include "kernel/math/trigonometry.h"

/* On one brief run, a cheap formula costs less than the registers and the stack that the general
 * loops set up. So it gets a loop of its own, with those out of line. */
#define MAP_KERNEL(name, operands, cost, loop, ...)                                                \
    static NO_INLINE void name##_in_general(void *out, const Stream *in, size_t rows,              \
                                            size_t columns) {                                      \
        if (has_short_rows(rows, columns))                                                         \
            join_rows(name##_in_general, operands, out, in, rows, columns);                        \
        else                                                                                       \
            loop(out, in, rows, columns, __VA_ARGS__);                                             \
    }                                                                                              \
    static void name(void *out, const Stream *in, size_t rows, size_t columns) {                   \
        if ((cost) == 1 && rows == 1 && columns >= WIDTH && columns < BRIEF_RUN)                   \
            loop(out, in, 1, columns, __VA_ARGS__);                                                \
        else                                                                                       \
            name##_in_general(out, in, rows, columns);                                             \
    }

ALWAYS_INLINE Mask never(Vec x) {
    (void)x;
    return (Mask){0};
}

static Vec lgamma_of_first(Vec a, UNUSED Vec b) {
    return vec_lgamma(a);
}

ALWAYS_INLINE void call_costly_unary(void *out, const Stream *in, size_t rows, size_t columns,
                                     MapKind kind, Vec (*formula)(Vec, Vec)) {
    call_costly(out, (Stream[]){in[0], in[0]}, rows, columns, kind, formula);
}

/* If one exponent serves every element, picks the formula once and not for each vector. */
ALWAYS_INLINE void pick_power(void *out, const Stream *in, size_t rows, size_t columns,
                              Vec (*formula)(Vec, Vec)) {
    bool shared = in[1].repeats && (rows == 1 || in[1].row_step == 0) && rows * columns > 0;
    Real p = shared ? real_load(in[1].data) : NAN;
    if (p == 1)
        KERNEL(map)[MAP_MUL](out, in, rows, columns);
    else if (p == 2)
        KERNEL(map)[MAP_SQUARE](out, in, rows, columns);
    else if (p == 3)
        batch_unary(out, in, rows, columns, vec_cube, cube_is_unusual, cube_usual);
    else if (p == 0.5F)
        call_unary(out, in, rows, columns, vec_half_power);
    else if (mask_any(has_short_formula(vec_broadcast(p))))
        call_binary(out, in, rows, columns, formula);
    else
        call_costly(out, in, rows, columns, MAP_POW, formula);
}

ALWAYS_INLINE Vec plus_greater(Vec a, Vec b, Vec y) {
    return greater_operand(a, b) + y;
}

/* The whole formula is one long chain, so a long row goes through its parts a stretch at a time. */
static void staged_logaddexp(Real *out, const Stream *in, size_t rows, size_t columns,
                             BinaryFormula *whole) {
    enum { STRETCH = 512 };
    if (rows > 1 || columns < BATCH * WIDTH) {
        call_binary(out, in, rows, columns, whole);
        return;
    }
    Real room[STRETCH];
    for (size_t done = 0; done < columns; done += STRETCH) {
        size_t count = min_size(columns - done, STRETCH);
        Stream parts[] = {from_column(in[0], done), from_column(in[1], done), {.data = room}};
        inline_binary(room, parts, 1, count, rounded_gap);
        KERNEL(map)[MAP_EXP](room, &parts[2], 1, count);
        inline_ternary(room, parts, 1, count, corrected_ratio);
        KERNEL(map)[MAP_LOG1P](room, &parts[2], 1, count);
        inline_ternary(out + done, parts, 1, count, plus_greater);
    }
}

/* The kernel of another function, on b and a. */
ALWAYS_INLINE void swapped(void *out, const Stream *in, size_t rows, size_t columns, MapKind kind) {
    KERNEL(map)[kind](out, (Stream[]){in[1], in[0]}, rows, columns);
}

#define PRIMITIVE(NAME, name, arity, cost, kernel, ...)                                            \
    EXPANDED(MAP_KERNEL, map_##name, arity, cost, UNGROUP kernel)
#define FUNCTION PRIMITIVE
#include "kernel/elementwise.inc"

MapKernel *const KERNEL(map)[MAP_COUNT] = {
#define PRIMITIVE(NAME, name, ...) [MAP_##NAME] = map_##name,
#define FUNCTION PRIMITIVE
#include "kernel/elementwise.inc"
};

/* The functions that are common in scalar loops call their formula directly, and skip the loads and
 * stores of the kernel. */
double KERNEL(map_number)(MapKind kind, double a, double b) {
    Vec x = vec_broadcast((Real)a);
    switch (kind) {
    case MAP_SQRT:
        return vec_sqrt(x)[0];
    case MAP_FLOOR:
        return vec_floor(x)[0];
    case MAP_MOD:
        return vec_mod(x, vec_broadcast((Real)b))[0];
    case MAP_EXP:
        return vec_exp(x)[0];
    case MAP_LOG:
        return vec_log(x)[0];
    case MAP_SIN:
        return vec_sin(x)[0];
    case MAP_COS:
        return vec_cos(x)[0];
    case MAP_TANH:
        return vec_tanh(x)[0];
    case MAP_SIGMOID:
        return vec_sigmoid(x)[0];
    case MAP_POW:
        return vec_pow(x, vec_broadcast((Real)b))[0];
    default: {
        assert(map_arity(kind) < 3);
        Real operands[] = {(Real)a, (Real)b}, y;
        Stream in[] = {{.data = &operands[0], .repeats = true},
                       {.data = &operands[1], .repeats = true}};
        KERNEL(map)[kind](&y, in, 1, 1);
        return y;
    }
    }
}
