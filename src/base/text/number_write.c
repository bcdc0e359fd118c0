/* Numbers into text. */
#include "base/text/number_text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/text/decimal.h"

enum { PRINTED_DECIMALS = 6, PRINTED_SCALE = 1000000 };

static size_t format_word(char *out, const char *word) {
    return (size_t)(stpcpy(out, word) - out);
}

static size_t format_not_finite(char *out, double x) {
    return format_word(out, isnan(x) ? "NaN" : x > 0 ? "+Inf" : "-Inf");
}

/* Pads with zeros to least_digits, and returns the place of the final NUL. */
static char *put_digits(char *out, uint64_t n, int least_digits) {
    char reversed[20];
    int count = 0;
    for (; n > 0 || count < least_digits; n /= 10)
        reversed[count++] = (char)('0' + n % 10);
    while (count > 0)
        *out++ = reversed[--count];
    *out = '\0';
    return out;
}

static char *put_sign(char *out, bool negative) {
    if (negative)
        *out++ = '-';
    return out;
}

/* The significand as a whole number of 53 bits, such that |x| = result * 2^exponent. */
static uint64_t split_float(double x, int *exponent) {
    double fraction = frexp(fabs(x), exponent);
    *exponent -= DBL_MANT_DIG;
    return (uint64_t)(fraction * 0x1p53);
}

size_t format_integer(char *out, int64_t n) {
    uint64_t magnitude = n < 0 ? -(uint64_t)n : (uint64_t)n;
    return (size_t)(put_digits(put_sign(out, n < 0), magnitude, 1) - out);
}

/* |x| * 10^places to the nearest whole number, ties to even. |x| is below 2^52. */
static Wide scaled_by_ten(double x, int places) {
    int exponent;
    Wide product = (Wide)split_float(x, &exponent) * power_of_five(places);
    int shift = -exponent - places;
    if (shift <= 0)
        return product << -shift;
    if (shift >= 128)
        return 0;
    Wide below_half = ((Wide)1 << (shift - 1)) - 1;
    return (product + below_half + ((product >> shift) & 1)) >> shift;
}

size_t format_number(char *out, double x) {
    if (!isfinite(x))
        return format_not_finite(out, x);
    if (x != 0 && (fabs(x) < 1e-4 || fabs(x) >= 1e21))
        return (size_t)snprintf(out, NUMBER_TEXT_SIZE, "%.*g", PRINTED_DECIMALS, x);
    if (fabs(x) >= 0x1p63)
        return (size_t)snprintf(out, NUMBER_TEXT_SIZE, "%.0f", x);
    if (x == (double)(int64_t)x)
        return format_integer(out, (int64_t)x);

    Wide rounded = scaled_by_ten(x, PRINTED_DECIMALS);
    char *end = put_digits(put_sign(out, x < 0), (uint64_t)(rounded / PRINTED_SCALE), 1);
    uint64_t decimals = (uint64_t)(rounded % PRINTED_SCALE);
    if (decimals == 0)
        return (size_t)(end - out);
    int places = PRINTED_DECIMALS;
    for (; decimals % 10 == 0; decimals /= 10)
        places--;
    *end = '.';
    return (size_t)(put_digits(end + 1, decimals, places) - out);
}

static bool reads_back(Decimal decimal, double x) {
    double value;
    if (decimal_to_float(decimal, &value))
        return value == x;
    char text[32];
    snprintf(text, sizeof text, "%" PRIu64 "e%d", decimal.digits, decimal.exponent);
    return strtod(text, NULL) == x;
}

/* x is positive. At an everyday size, where all the digits that may be needed lie within
 * MOST_FIVES places, the result has `precision` digits or always one fewer. */
static Decimal nearest_decimal(double x, int precision) {
    static const double log10_of_2 = 0.3010299956639812;
    if (x >= 1e-10 && x < 1e14) {
        int places = precision - 1 - (int)floor((ilogb(x) + 1) * log10_of_2);
        return (Decimal){(uint64_t)scaled_by_ten(x, places), -places};
    }
    char text[32];
    snprintf(text, sizeof text, "%.*e", precision - 1, x);
    Decimal decimal = {0};
    const char *at = text;
    for (; *at != 'e'; at++)
        if (*at != '.')
            decimal.digits = decimal.digits * 10 + (uint64_t)(*at - '0');
    decimal.exponent = (int)strtol(at + 1, NULL, 10) - (precision - 1);
    return decimal;
}

/* x is positive. Any decimal of DBL_DIG digits survives a trip through a normal float, so
 * a shorter one shows there as trailing zeros. A power of two has a wider gap above it than
 * below, so the decimal above it may read back when the nearest does not. */
static Decimal shortest_decimal(double x) {
    for (int precision = x < DBL_MIN ? 1 : DBL_DIG;; precision++) {
        Decimal nearest = nearest_decimal(x, precision);
        if (reads_back(nearest, x))
            return nearest;
        Decimal above = {nearest.digits + 1, nearest.exponent};
        if (reads_back(above, x))
            return above;
    }
}

/* digits, with a point after the first `whole` of them and zeros to reach that point. */
static char *put_pointed(char *out, const char *digits, int count, int whole) {
    if (whole <= 0)
        return stpcpy(mempcpy(out, "0.000", (size_t)(2 - whole)), digits);
    for (int i = 0; i < count || i < whole; i++) {
        if (i == whole)
            *out++ = '.';
        *out++ = (char)(i < count ? digits[i] : '0');
    }
    *out = '\0';
    return out;
}

static char *put_exponent(char *out, char letter, int exponent) {
    *out++ = letter;
    *out++ = exponent < 0 ? '-' : '+';
    return put_digits(out, (uint64_t)abs(exponent), 2);
}

size_t format_shortest(char *out, double x) {
    if (!isfinite(x))
        return format_not_finite(out, x);
    if (x == 0)
        return format_word(out, signbit(x) ? "-0" : "0");

    Decimal decimal = shortest_decimal(fabs(x));
    for (; decimal.digits % 10 == 0; decimal.digits /= 10)
        decimal.exponent++;
    char digits[24];
    int count = (int)(put_digits(digits, decimal.digits, 1) - digits);
    int exponent = decimal.exponent + count - 1;
    char *start = put_sign(out, x < 0);
    if (exponent >= -4 && exponent < 6)
        return (size_t)(put_pointed(start, digits, count, exponent + 1) - out);
    return (size_t)(put_exponent(put_pointed(start, digits, count, 1), 'e', exponent) - out);
}

size_t format_hex(char *out, double x) {
    enum { FRACTION_BITS = DBL_MANT_DIG - 1 };
    if (!isfinite(x))
        return format_not_finite(out, x);
    int exponent;
    uint64_t fraction = split_float(x, &exponent) << (64 - FRACTION_BITS);
    char *end = stpcpy(put_sign(out, signbit(x)), x == 0 ? "0x0" : "0x1");
    if (fraction)
        *end++ = '.';
    for (; fraction; fraction <<= 4)
        *end++ = "0123456789abcdef"[fraction >> 60];
    return (size_t)(put_exponent(end, 'p', x == 0 ? 0 : exponent + FRACTION_BITS) - out);
}

static bool is_short_whole(double x) {
    return fabs(x) < 1e15 && x == trunc(x);
}

size_t format_narrow(char *out, double x, RoundFn *round_to, int type) {
    if (!isfinite(x) || is_short_whole(x))
        return format_number(out, x);
    for (int precision = 1;; precision++) {
        int length = snprintf(out, NUMBER_TEXT_SIZE, "%.*g", precision, x);
        if (precision == DBL_DECIMAL_DIG || round_to(type, strtod(out, NULL)) == x)
            return (size_t)length;
    }
}

void text_append_integer(Text *text, int64_t n) {
    char digits[NUMBER_TEXT_SIZE];
    text_append(text, digits, format_integer(digits, n));
}

void text_append_number(Text *text, double x) {
    char digits[NUMBER_TEXT_SIZE];
    text_append(text, digits, format_number(digits, x));
}

const char *number_string(double x) {
    char *text = scratch(NUMBER_TEXT_SIZE, 1);
    if (is_short_whole(x))
        format_number(text, x);
    else
        format_shortest(text, x);
    return text;
}
