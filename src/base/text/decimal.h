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

static inline uint64_t power_of_five(int exponent) {
    // clang-format off
    static const uint64_t powers[MOST_FIVES + 1] = {
        1, 5, 25, 125, 625, 3125, 15625, 78125, 390625, 1953125, 9765625, 48828125,
        244140625, 1220703125, 6103515625, 30517578125, 152587890625, 762939453125,
        3814697265625, 19073486328125, 95367431640625, 476837158203125,
        2384185791015625, 11920928955078125, 59604644775390625,
        298023223876953125, 1490116119384765625, 7450580596923828125,
    };
    // clang-format on
    return powers[exponent];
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
