/* decimal.h: exact arithmetic on short decimals, which reading and writing numbers share. */
#ifndef TWILL_BASE_TEXT_DECIMAL_H
#define TWILL_BASE_TEXT_DECIMAL_H

#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "base/common.h"

typedef unsigned __int128 Wide;

/* The greatest power of five that fits a word. */
enum { MOST_FIVES = 27 };

/* Within the range of normal floats. */
static inline double power_of_two(int exponent) {
    uint64_t pattern = (uint64_t)(exponent + DBL_MAX_EXP - 1) << (DBL_MANT_DIG - 1);
    double power;
    memcpy(&power, &pattern, sizeof power);
    return power;
}

// clang-format off
#define POWERS_OF_FIVE(X) \
    X(1) X(5) X(25) X(125) X(625) X(3125) X(15625) X(78125) X(390625) X(1953125) X(9765625) \
    X(48828125) X(244140625) X(1220703125) X(6103515625) X(30517578125) X(152587890625) \
    X(762939453125) X(3814697265625) X(19073486328125) X(95367431640625) X(476837158203125) \
    X(2384185791015625) X(11920928955078125) X(59604644775390625) X(298023223876953125) \
    X(1490116119384765625) X(7450580596923828125)
// clang-format on

static inline uint64_t power_of_five(int exponent) {
#define AS_POWER(power) power,
    static const uint64_t powers[MOST_FIVES + 1] = {POWERS_OF_FIVE(AS_POWER)};
    return powers[exponent];
}

/* The leading 64 bits of 5^-exponent, rounded down, for an exponent from 1. */
static inline uint64_t reciprocal_of_five(int exponent) {
#define AS_RECIPROCAL(power) (uint64_t)(((Wide)1 << (127 - __builtin_clzll(power))) / (power)),
    static const uint64_t reciprocals[MOST_FIVES + 1] = {POWERS_OF_FIVE(AS_RECIPROCAL)};
    return reciprocals[exponent];
}

/* digits / 10^places by one multiplication, as in Eisel and Lemire's method. The estimate has 62 or
 * 63 bits and falls short by under 1.5, so it rounds as the quotient does unless it is that near a
 * multiple of 256. Then this gives false. */
ALWAYS_INLINE bool divide_by_estimate(uint64_t digits, int places, double *x) {
    int zeros = __builtin_clzll(digits);
    int64_t estimate = (int64_t)((Wide)(digits << zeros) * reciprocal_of_five(places) >> 65);
    int twos = __builtin_clzll(power_of_five(places)) - zeros - 62 - places;
    *x = (double)estimate * power_of_two(twos);
    return (uint8_t)(estimate + 1) > 1;
}

/* digits * 10^exponent. */
typedef struct {
    uint64_t digits;
    int exponent;
} Decimal;

/* Converts a decimal whose power of five fits a word. Such a product or quotient is exact
 * in 128 bits but for a remainder, which the lowest bit stands for, so it rounds once. */
ALWAYS_INLINE bool decimal_to_float(Decimal decimal, double *x) {
    int fives = abs(decimal.exponent);
    if (fives > MOST_FIVES || decimal.digits == 0)
        return false;
    /* Full floats have about 2^53 as their digits, so a branch on that would be a coin's toss. */
    bool is_long = decimal.digits >> (DBL_MANT_DIG - 8) && decimal.exponent < 0;
    if (is_long && divide_by_estimate(decimal.digits, fives, x))
        return true;
    uint64_t power = power_of_five(fives);
    double twos = power_of_two(fives);

    if ((decimal.digits | power) >> DBL_MANT_DIG == 0) {
        double digits = (double)(int64_t)decimal.digits, tens = (double)(int64_t)power * twos;
        *x = decimal.exponent >= 0 ? digits * tens : digits / tens;
    } else if (decimal.exponent >= 0) {
        *x = (double)((Wide)decimal.digits * power) * twos;
    } else {
        int shift = __builtin_clzll(decimal.digits) + 62 - __builtin_clzll(power);
        Wide numerator = (Wide)decimal.digits << shift;
        int64_t quotient = (int64_t)(numerator / power);
        quotient |= (Wide)quotient * power != numerator;
        *x = (double)quotient * power_of_two(-shift - fives);
    }
    return true;
}

#endif
