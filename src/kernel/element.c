/* element.c: scalar conversions between double and each dtype. f16 and bf16 are converted in
 * software, by one routine that takes the format as data. */
#include "kernel/element.h"

#include <math.h>
#include <string.h>

/* A 16-bit float: a sign, an exponent and a fraction, as in IEEE 754. */
typedef struct {
    int fraction_bits;
    int bias;
} HalfFormat;

static const HalfFormat F16_FORMAT = {.fraction_bits = 10, .bias = 15};
static const HalfFormat BF16_FORMAT = {.fraction_bits = 7, .bias = 127};

enum { HALF_SIGN = 0x8000, DOUBLE_FRACTION_BITS = 52, DOUBLE_BIAS = 1023 };

typedef union {
    int8_t i8;
    int32_t i32;
    int64_t i64;
    uint16_t half;
    float f32;
    double f64;
} Element;

static uint64_t bits_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static double power_of_two(int exponent) {
    uint64_t bits = (uint64_t)(exponent + DOUBLE_BIAS) << DOUBLE_FRACTION_BITS;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static int half_infinity(HalfFormat format) {
    return (2 * format.bias + 1) << format.fraction_bits;
}

static double half_value(uint16_t half, HalfFormat format) {
    int magnitude = half & ~HALF_SIGN;
    double sign = half & HALF_SIGN ? -1 : 1;
    if (magnitude >= half_infinity(format))
        return magnitude == half_infinity(format) ? sign * INFINITY : NAN;

    /* A subnormal has the exponent of the least normal number, without its leading one. */
    int field = magnitude >> format.fraction_bits;
    int binade = field > 0 ? field - 1 : 0;
    int steps = magnitude - (binade << format.fraction_bits);
    return sign * steps * power_of_two(binade + 1 - format.bias - format.fraction_bits);
}

static uint16_t half_nearest(double value, HalfFormat format) {
    if (isnan(value))
        return half_infinity(format) | 1 << (format.fraction_bits - 1);
    int sign = signbit(value) ? HALF_SIGN : 0;
    int exponent = (int)(bits_of(fabs(value)) >> DOUBLE_FRACTION_BITS) - DOUBLE_BIAS;
    if (exponent > format.bias)
        return sign | half_infinity(format);
    if (exponent < 1 - format.bias)
        exponent = 1 - format.bias;

    /* Round by adding a magic number whose ulp is the format's: the low bits of the sum are then
     * the rounded significand. A carry out of the fraction raises the exponent, to infinity if need
     * be. */
    double anchor = power_of_two(exponent - format.fraction_bits + DOUBLE_FRACTION_BITS);
    int steps = (int)(bits_of(fabs(value) + anchor) - bits_of(anchor));
    return sign | (((exponent + format.bias - 1) << format.fraction_bits) + steps);
}

static int64_t saturate(double value, int64_t low, int64_t high) {
    if (isnan(value))
        return 0;
    return value <= (double)low ? low : value >= (double)high ? high : (int64_t)value;
}

/* Constant sizes let the compiler use plain moves, which need no alignment. */
static void copy_element(void *out, const void *x, size_t size) {
    if (size == 8)
        memcpy(out, x, 8);
    else if (size == 4)
        memcpy(out, x, 4);
    else if (size == 2)
        memcpy(out, x, 2);
    else
        memcpy(out, x, 1);
}

ALWAYS_INLINE double decode(const Element *element, DType dtype) {
    switch (dtype) {
    case BOOL:
    case I8:
        return element->i8;
    case I32:
        return element->i32;
    case I64:
        return (double)element->i64;
    case F16:
        return half_value(element->half, F16_FORMAT);
    case BF16:
        return half_value(element->half, BF16_FORMAT);
    case F32:
        return element->f32;
    case F64:
        return element->f64;
    }
    __builtin_unreachable();
}

ALWAYS_INLINE Element encode(double value, DType dtype) {
    switch (dtype) {
    case BOOL:
        return (Element){.i8 = value != 0};
    case I8:
        return (Element){.i8 = (int8_t)saturate(value, INT8_MIN, INT8_MAX)};
    case I32:
        return (Element){.i32 = (int32_t)saturate(value, INT32_MIN, INT32_MAX)};
    case I64:
        return (Element){.i64 = saturate(value, INT64_MIN, INT64_MAX)};
    case F16:
        return (Element){.half = half_nearest(value, F16_FORMAT)};
    case BF16:
        return (Element){.half = half_nearest(value, BF16_FORMAT)};
    case F32:
        return (Element){.f32 = (float)value};
    case F64:
        return (Element){.f64 = value};
    }
    __builtin_unreachable();
}

double element_get(const void *data, DType dtype, size_t index) {
    Element element = {.f64 = 0};
    copy_element(&element, (const char *)data + index * dtype_size(dtype), dtype_size(dtype));
    return decode(&element, dtype);
}

void element_set(void *data, DType dtype, size_t index, double value) {
    Element element = encode(value, dtype);
    copy_element((char *)data + index * dtype_size(dtype), &element, dtype_size(dtype));
}

double element_round(DType dtype, double value) {
    Element element = encode(value, dtype);
    return decode(&element, dtype);
}
