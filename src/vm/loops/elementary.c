/* elementary.c: exp and log in line, step for step as the usual paths of kernel/math/ have them.
 *
 * A call of the kernel takes three times the instructions, and so fills the processor's window
 * that one turn of a loop cannot overlap the next. Unusual arguments still go to the kernel. */
#include <float.h>
#include <math.h>

#include "vm/loops/translator.h"

#define REAL_BITS 64
#include "kernel/math/coefficients.h"

/* Beyond so many steps, a loop's code is kept short instead. */
enum { MOST_STEPS_BEFORE = 1000 };

enum { FRACTION_BITS = DBL_MANT_DIG - 1, EXPONENT_BIAS = DBL_MAX_EXP - 1, EXP_NORMAL_LIMIT = 708 };

static Virtual plus_product(Translator *t, Virtual addend, Virtual a, double b) {
    return routine_fma(t->routine, a, real_constant(t, b), addend);
}

static Virtual polynomial(Translator *t, Virtual x, const double *terms, size_t count) {
    Virtual sum = real_constant(t, terms[count - 1]);
    for (size_t i = count - 1; i-- > 0;)
        sum = routine_fma(t->routine, sum, x, real_constant(t, terms[i]));
    return sum;
}

static int64_t bits_of(double x) {
    return number_value(x).i64;
}

/* Each of these sets y, and branches to `done` if x is usual. */

static void usual_exp(Translator *t, Virtual x, Virtual y, Label done) {
    Routine *routine = t->routine;
    Virtual shift = real_constant(t, 0x1.8p52), one = real_constant(t, 1);
    Virtual shifted = plus_product(t, shift, x, LOG2_E);
    Virtual k = routine_float(routine, FLOAT_SUB, shifted, shift);
    Virtual r = plus_product(t, plus_product(t, x, k, -LN2[0]), k, -LN2[1]);
    Virtual near_one = polynomial(t, r, EXP_TERMS, COUNT_OF(EXP_TERMS));
    near_one = routine_fma(routine, routine_fma(routine, near_one, r, one), r, one);

    Virtual exponent = routine_transfer(routine, BITS_TO_GENERAL, shifted);
    exponent = with_constant(t, INTEGER_ADD, exponent, EXPONENT_BIAS);
    exponent = with_constant(t, INTEGER_SHIFT_LEFT, exponent, FRACTION_BITS);
    Virtual scale = routine_transfer(routine, BITS_TO_FLOAT, exponent);
    Virtual size = routine_unary(routine, FLOAT_ABS, x);
    routine_move(routine, y, routine_float(routine, FLOAT_MUL, near_one, scale));
    routine_branch(routine, IF_LESS_EQUAL, true, size, real_constant(t, EXP_NORMAL_LIMIT), done);
}

static void usual_log(Translator *t, Virtual x, Virtual y, Label done) {
    Routine *routine = t->routine;
    Virtual bits = routine_transfer(routine, BITS_TO_GENERAL, x);
    Virtual exponent = with_constant(t, INTEGER_SUB, bits, bits_of(SQRT_HALF));
    exponent = with_constant(t, INTEGER_SHIFT_RIGHT_SIGNED, exponent, FRACTION_BITS);
    Virtual scale = with_constant(t, INTEGER_SHIFT_LEFT, exponent, FRACTION_BITS);
    Virtual m = routine_transfer(routine, BITS_TO_FLOAT,
                                 routine_integer(routine, INTEGER_SUB, bits, scale));
    Virtual k = routine_transfer(routine, INTEGER_TO_FLOAT, exponent);

    Virtual f = routine_float(routine, FLOAT_SUB, m, real_constant(t, 1));
    Virtual s = routine_float(routine, FLOAT_DIV, f,
                              routine_float(routine, FLOAT_ADD, real_constant(t, 2), f));
    Virtual z = routine_float(routine, FLOAT_MUL, s, s);
    Virtual sum = polynomial(t, z, LOG_TERMS, COUNT_OF(LOG_TERMS));
    sum = routine_fma(routine, z, sum, negated_real(t, f));
    sum = routine_fma(routine, s, sum,
                      routine_float(routine, FLOAT_MUL, k, real_constant(t, LN2[1])));
    routine_move(routine, y, plus_product(t, routine_float(routine, FLOAT_ADD, f, sum), k, LN2[0]));

    Virtual above_least = with_constant(t, INTEGER_SUB, bits, bits_of(DBL_MIN));
    routine_branch(routine, IF_BELOW, true, above_least,
                   constant(t, bits_of(INFINITY) - bits_of(DBL_MIN)), done);
}

static Virtual call_kernel(Translator *t, MapKind kind, Virtual a, Virtual b) {
    return routine_call_pure(t->routine, (uintptr_t)map_number, constant(t, kind), a, b);
}

Virtual elementary_function(Translator *t, MapKind kind, Virtual a, Virtual b) {
    Routine *routine = t->routine;
    if ((kind != MAP_EXP && kind != MAP_LOG) || routine_is_invariant(routine, a) ||
        routine->body.count > MOST_STEPS_BEFORE)
        return call_kernel(t, kind, a, b);
    Virtual y = routine_variable(routine, true);
    Label done = routine_label(routine);
    (kind == MAP_EXP ? usual_exp : usual_log)(t, a, y, done);
    routine_move(routine, y, call_kernel(t, kind, a, b));
    routine_bind(routine, done);
    return y;
}
