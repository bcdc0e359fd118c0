/* map.c: the elementwise kernels. Each pairs a formula of math/ with a loop of stream.h. */
#include "kernel/loops/estimated.h"
#include "kernel/loops/exports.h"
#include "kernel/loops/short_rows.h"
#include "kernel/loops/stream.h"
#include "kernel/loops/via_f64.h"
#include "kernel/math/arithmetic.h"
#include "kernel/math/exponential.h"
#include "kernel/math/gamma.h"
#include "kernel/math/logarithm.h"
#include "kernel/math/narrow.h"
#include "kernel/math/power.h"
#include "kernel/math/trigonometry.h"

#define MAP_KERNEL(name, operands, loop, ...)                                                      \
    static void name(void *out, const Stream *in, size_t rows, size_t columns) {                   \
        if (has_short_rows(rows, columns))                                                         \
            join_rows(name, operands, out, in, rows, columns);                                     \
        else                                                                                       \
            loop(out, in, rows, columns, __VA_ARGS__);                                             \
    }

ALWAYS_INLINE Mask never(Vec x) {
    (void)x;
    return (Mask){0};
}

MAP_KERNEL(map_neg, 1, inline_unary, vec_neg)
MAP_KERNEL(map_abs, 1, inline_unary, vec_abs)
MAP_KERNEL(map_square, 1, inline_unary, vec_square)
MAP_KERNEL(map_relu, 1, inline_unary, vec_relu)
MAP_KERNEL(map_sqrt, 1, inline_unary, vec_sqrt)
MAP_KERNEL(map_sign, 1, call_unary, vec_sign)
MAP_KERNEL(map_isnan, 1, call_unary, vec_isnan)
MAP_KERNEL(map_floor, 1, inline_unary, vec_floor)
MAP_KERNEL(map_ceil, 1, call_unary, vec_ceil)
MAP_KERNEL(map_round, 1, call_unary, vec_round)
MAP_KERNEL(map_as_f16, 1, inline_unary, vec_as_f16)
MAP_KERNEL(map_as_bf16, 1, inline_unary, vec_as_bf16)

MAP_KERNEL(map_exp, 1, batch_unary, vec_exp, exp_is_unusual, exp_usual)
MAP_KERNEL(map_log, 1, batch_unary, vec_log, log_is_unusual, log_usual)
MAP_KERNEL(map_sin, 1, batch_unary, vec_sin, angle_is_huge, sin_usual)
MAP_KERNEL(map_cos, 1, batch_unary, vec_cos, angle_is_huge, cos_usual)
MAP_KERNEL(map_tanh, 1, batch_unary, vec_tanh, never, batch_tanh)
MAP_KERNEL(map_erf, 1, batch_unary, vec_erf, never, batch_erf)
MAP_KERNEL(map_sigmoid, 1, batch_unary, vec_sigmoid, exp_is_unusual, sigmoid_usual)
MAP_KERNEL(map_expm1, 1, call_unary, vec_expm1)
MAP_KERNEL(map_log1p, 1, call_unary, vec_log1p)
MAP_KERNEL(map_tan, 1, call_unary, vec_tan)
MAP_KERNEL(map_cube, 1, batch_unary, vec_cube, cube_is_unusual, cube_usual)

MAP_KERNEL(map_add, 2, inline_binary, vec_add)
MAP_KERNEL(map_sub, 2, inline_binary, vec_sub)
MAP_KERNEL(map_mul, 2, inline_binary, vec_mul)
MAP_KERNEL(map_div, 2, inline_binary, vec_div)
MAP_KERNEL(map_maximum, 2, inline_binary, vec_maximum)
MAP_KERNEL(map_minimum, 2, inline_binary, vec_minimum)
MAP_KERNEL(map_greater, 2, inline_binary, vec_greater)
MAP_KERNEL(map_greater_equal, 2, inline_binary, vec_greater_equal)
MAP_KERNEL(map_equal, 2, inline_binary, vec_equal)
MAP_KERNEL(map_gate, 2, inline_binary, vec_gate)
MAP_KERNEL(map_scale, 2, inline_binary, vec_scale)
MAP_KERNEL(map_scale_both, 2, inline_binary, vec_scale_both)
MAP_KERNEL(map_mod, 2, call_binary, vec_mod)
MAP_KERNEL(map_quotient, 2, call_binary, vec_quotient)
MAP_KERNEL(map_atan2, 2, call_binary, vec_atan2)
MAP_KERNEL(map_polygamma, 2, call_binary, vec_polygamma)

MAP_KERNEL(map_where, 3, inline_ternary, vec_where)
MAP_KERNEL(map_clip, 3, inline_ternary, vec_clip)

static Vec lgamma_of_first(Vec a, UNUSED Vec b) {
    return vec_lgamma(a);
}

MAP_KERNEL(map_any_pow, 2, call_costly, MAP_POW, vec_pow)
MAP_KERNEL(map_lgamma_of_first, 2, call_costly, MAP_LGAMMA, lgamma_of_first)

static void map_lgamma(void *out, const Stream *in, size_t rows, size_t columns) {
    map_lgamma_of_first(out, (Stream[]){in[0], in[0]}, rows, columns);
}

static void map_less(void *out, const Stream *in, size_t rows, size_t columns) {
    map_greater(out, (Stream[]){in[1], in[0]}, rows, columns);
}

static void map_less_equal(void *out, const Stream *in, size_t rows, size_t columns) {
    map_greater_equal(out, (Stream[]){in[1], in[0]}, rows, columns);
}

/* If one exponent serves every element, picks the formula once and not for each vector. */
static void map_pow(void *out, const Stream *in, size_t rows, size_t columns) {
    bool shared = in[1].repeats && (rows == 1 || in[1].row_step == 0) && rows * columns > 0;
    Real p = shared ? real_load(in[1].data) : NAN;
    if (p == 1)
        map_mul(out, in, rows, columns);
    else if (p == 2)
        map_square(out, in, rows, columns);
    else if (p == 3)
        map_cube(out, in, rows, columns);
    else if (p == 0.5F)
        call_unary(out, in, rows, columns, vec_half_power);
    else if (mask_any(has_short_formula(vec_broadcast(p))))
        call_binary(out, in, rows, columns, vec_pow);
    else
        map_any_pow(out, in, rows, columns);
}

MapKernel *const KERNEL(map)[MAP_COUNT] = {
    [MAP_NEG] = map_neg,           [MAP_ABS] = map_abs,
    [MAP_SQUARE] = map_square,     [MAP_SQRT] = map_sqrt,
    [MAP_RELU] = map_relu,         [MAP_SIGN] = map_sign,
    [MAP_ISNAN] = map_isnan,       [MAP_FLOOR] = map_floor,
    [MAP_CEIL] = map_ceil,         [MAP_ROUND] = map_round,
    [MAP_AS_F16] = map_as_f16,     [MAP_AS_BF16] = map_as_bf16,
    [MAP_EXP] = map_exp,           [MAP_EXPM1] = map_expm1,
    [MAP_LOG] = map_log,           [MAP_LOG1P] = map_log1p,
    [MAP_SIN] = map_sin,           [MAP_COS] = map_cos,
    [MAP_TAN] = map_tan,           [MAP_TANH] = map_tanh,
    [MAP_SIGMOID] = map_sigmoid,   [MAP_ERF] = map_erf,
    [MAP_LGAMMA] = map_lgamma,     [MAP_ADD] = map_add,
    [MAP_SUB] = map_sub,           [MAP_MUL] = map_mul,
    [MAP_DIV] = map_div,           [MAP_MOD] = map_mod,
    [MAP_QUOTIENT] = map_quotient, [MAP_POW] = map_pow,
    [MAP_ATAN2] = map_atan2,       [MAP_POLYGAMMA] = map_polygamma,
    [MAP_MAXIMUM] = map_maximum,   [MAP_MINIMUM] = map_minimum,
    [MAP_GREATER] = map_greater,   [MAP_GREATER_EQUAL] = map_greater_equal,
    [MAP_LESS] = map_less,         [MAP_LESS_EQUAL] = map_less_equal,
    [MAP_EQUAL] = map_equal,       [MAP_GATE] = map_gate,
    [MAP_SCALE] = map_scale,       [MAP_SCALE_BOTH] = map_scale_both,
    [MAP_WHERE] = map_where,       [MAP_CLIP] = map_clip,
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
        assert(kind < MAP_WHERE);
        Real operands[] = {(Real)a, (Real)b}, y;
        Stream in[] = {{.data = &operands[0], .repeats = true},
                       {.data = &operands[1], .repeats = true}};
        KERNEL(map)[kind](&y, in, 1, 1);
        return y;
    }
    }
}
