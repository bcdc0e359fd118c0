#include "ops/complex/arithmetic.h"

#include <math.h>

#include "ops/elementwise.h"
#include "ops/layout.h"
#include "ops/products/matmul.h"
#include "ops/rule.h"

enum { GREATEST_WHOLE_POWER = 128 };

static Array *constant_like(const Array *x, double value) {
    return array_filled(x->dtype, SCALAR_SHAPE, value);
}

static Array *negated(Array *x) {
    return x ? tensor_unary(MAP_NEG, x) : NULL;
}

/* A part is hollow if the other is, so that the checker computes neither. */
static Array *part_beside(Array *part, const Array *other, DType dtype, Shape shape) {
    if (array_is_hollow(other) && !array_is_hollow(part))
        return array_hollow(dtype, shape);
    return tensor_broadcast(tensor_cast(part, dtype), shape);
}

/* The form is that of their sum. */
ComplexParts complex_completed(ComplexParts z) {
    Array *im = z.im ? z.im : constant_like(z.re, 0);
    Array *sum =
        tensor_add(array_hollow(z.re->dtype, z.re->shape), array_hollow(im->dtype, im->shape));
    DType dtype = dtype_real(dtype_fractional(sum->dtype));
    Array *re = part_beside(z.re, im, dtype, sum->shape);
    return (ComplexParts){.re = re, .im = part_beside(im, z.re, dtype, sum->shape)};
}

ComplexParts complex_negated(ComplexParts z) {
    Array *re = negated(z.re);
    return (ComplexParts){.re = re, .im = negated(z.im)};
}

ComplexParts complex_conjugate(ComplexParts z) {
    return (ComplexParts){.re = z.re, .im = negated(z.im)};
}

ComplexParts complex_add(ComplexParts a, ComplexParts b) {
    Array *re = tensor_add(a.re, b.re);
    return (ComplexParts){.re = re, .im = add_if_any(a.im, b.im)};
}

/* A missing part is +0, so that 1 - z has the imaginary part that complex(1, 0) - z has. */
static Array *difference(Array *a, Array *b) {
    return b ? tensor_sub(a ? a : constant_like(b, 0), b) : a;
}

ComplexParts complex_sub(ComplexParts a, ComplexParts b) {
    Array *re = tensor_sub(a.re, b.re);
    return (ComplexParts){.re = re, .im = difference(a.im, b.im)};
}

static ComplexParts product(Array *(*times)(Array *, Array *), ComplexParts a, ComplexParts b) {
    Array *re = times(a.re, b.re);
    if (a.im && b.im)
        re = tensor_sub(re, times(a.im, b.im));
    Array *first = b.im ? times(a.re, b.im) : NULL;
    return (ComplexParts){.re = re, .im = add_if_any(first, a.im ? times(a.im, b.re) : NULL)};
}

ComplexParts complex_mul(ComplexParts a, ComplexParts b) {
    return product(tensor_mul, a, b);
}

ComplexParts complex_matmul(ComplexParts a, ComplexParts b) {
    return product(tensor_matmul, a, b);
}

static ComplexParts each_with(MapKind kind, ComplexParts z, Array *x) {
    Array *re = tensor_binary(kind, z.re, x);
    return (ComplexParts){.re = re, .im = z.im ? tensor_binary(kind, z.im, x) : NULL};
}

/* Sizes */

/* A constant power of four that keeps the squares of z's parts in range. It is 1 if they are. */
static Array *safe_scale(ComplexParts z) {
    double bound = z.re->dtype == F64 ? 0x1p500 : 0x1p60,
           scale = z.re->dtype == F64 ? 0x1p600 : 0x1p90;
    Array *re = tensor_unary(MAP_ABS, tensor_stop_gradient(z.re));
    Array *size = tensor_binary(MAP_MAXIMUM, re, tensor_unary(MAP_ABS, tensor_stop_gradient(z.im)));
    Array *is_tiny = tensor_binary(MAP_LESS, size, constant_like(size, 1 / bound));
    Array *is_huge = tensor_binary(MAP_GREATER, size, constant_like(size, bound));
    return tensor_where(is_huge, constant_like(size, 1 / scale),
                        tensor_where(is_tiny, constant_like(size, scale), constant_like(size, 1)));
}

static Array *squared_size(ComplexParts z) {
    Array *re = tensor_unary(MAP_SQUARE, z.re);
    return tensor_add(re, tensor_unary(MAP_SQUARE, z.im));
}

/* Its slope at 0 is 0, as that of abs is. */
static Array *flat_root(Array *x) {
    return tensor_where(x, tensor_unary(MAP_SQRT, x), constant_like(x, 0));
}

Array *complex_abs(ComplexParts z) {
    z = complex_completed(z);
    Array *scale = safe_scale(z);
    return tensor_div(flat_root(squared_size(each_with(MAP_MUL, z, scale))), scale);
}

Array *complex_angle(ComplexParts z) {
    z = complex_completed(z);
    return tensor_binary(MAP_ATAN2, z.im, z.re);
}

/* Dividing b by its squared size first keeps the product with a in range. */
ComplexParts complex_div(ComplexParts a, ComplexParts b) {
    if (!b.im)
        return each_with(MAP_DIV, a, b.re);
    Array *scale = safe_scale(b);
    ComplexParts scaled = each_with(MAP_MUL, b, scale);
    Array *size = squared_size(scaled);
    ComplexParts inverse = each_with(MAP_DIV, complex_conjugate(scaled), size);
    return complex_mul(each_with(MAP_MUL, a, scale), inverse);
}

/* Functions */

/* A sine of 0 stays 0 beside an infinite size. */
ComplexParts complex_exp(ComplexParts z) {
    z = complex_completed(z);
    Array *size = tensor_unary(MAP_EXP, z.re);
    Array *re = tensor_mul(size, tensor_unary(MAP_COS, z.im));
    return (ComplexParts){.re = re,
                          .im = tensor_binary(MAP_SCALE, tensor_unary(MAP_SIN, z.im), size)};
}

ComplexParts complex_log(ComplexParts z) {
    Array *re = tensor_unary(MAP_LOG, complex_abs(z));
    return (ComplexParts){.re = re, .im = complex_angle(z)};
}

/* The larger part is found with no cancellation, and the other by dividing by it. */
ComplexParts complex_sqrt(ComplexParts z) {
    z = complex_completed(z);
    Array *scale = safe_scale(z), *one = constant_like(z.re, 1),
          *minus_one = constant_like(z.re, -1);
    z = each_with(MAP_MUL, z, scale);
    Array *is_left = tensor_binary(MAP_LESS, z.re, constant_like(one, 0));
    Array *across = tensor_mul(z.re, tensor_where(is_left, minus_one, one));
    Array *sum = tensor_add(flat_root(squared_size(z)), across);
    Array *large = flat_root(tensor_mul(sum, constant_like(one, 0.5)));
    Array *small = tensor_div(z.im, tensor_where(large, tensor_add(large, large), one));

    /* The angle of (-1, im) has the sign of im, even where that is 0. */
    Array *side =
        tensor_unary(MAP_SIGN, tensor_binary(MAP_ATAN2, tensor_stop_gradient(z.im), minus_one));
    Array *re = tensor_where(is_left, tensor_mul(small, side), large);
    ComplexParts root = {.re = re, .im = tensor_where(is_left, tensor_mul(large, side), small)};
    return each_with(MAP_DIV, root, tensor_unary(MAP_SQRT, scale));
}

/* By repeated squaring. n is 1 or more. */
static ComplexParts whole_power(ComplexParts z, int n) {
    if (n == 1)
        return z;
    ComplexParts power = whole_power(complex_mul(z, z), n / 2);
    return n % 2 ? complex_mul(power, z) : power;
}

static bool is_small_whole_number(ComplexParts p, int *n) {
    if (p.im || !array_is_number(p.re) || array_is_traced(p.re) || array_is_hollow(p.re))
        return false;
    double value = array_get(p.re, 0);
    *n = fabs(value) <= GREATEST_WHOLE_POWER ? (int)value : 0;
    return *n != 0 && *n == value;
}

/* A power of 0 is that of the real 0, for the real part of p. */
ComplexParts complex_pow(ComplexParts z, ComplexParts p) {
    z = complex_completed(z);
    int n;
    if (is_small_whole_number(p, &n)) {
        ComplexParts power = whole_power(z, n < 0 ? -n : n);
        return n < 0 ? complex_div((ComplexParts){.re = constant_like(z.re, 1)}, power) : power;
    }
    Array *is_zero = tensor_binary(MAP_EQUAL, complex_abs(z), constant_like(z.re, 0));
    z.re = tensor_where(is_zero, constant_like(z.re, 1), z.re);
    ComplexParts power = complex_exp(complex_mul(p, complex_log(z)));
    Array *zero = array_filled(power.re->dtype, SCALAR_SHAPE, 0);
    Array *of_zero = tensor_binary(MAP_POW, zero, tensor_stop_gradient(p.re));
    power.re = tensor_where(is_zero, tensor_cast(of_zero, power.re->dtype), power.re);
    return power;
}
