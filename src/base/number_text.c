#include "base/number_text.h"

#include <ctype.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/digits.h"

typedef unsigned __int128 Wide;

enum { PRINTED_DECIMALS = 6, PRINTED_SCALE = 1000000 };

/* The greatest power of five that fits a word. */
enum { MOST_FIVES = 27 };

/* Writing. */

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

/* Within the range of normal floats. */
static double power_of_two(int exponent) {
    uint64_t pattern = (uint64_t)(exponent + DBL_MAX_EXP - 1) << (DBL_MANT_DIG - 1);
    double power;
    memcpy(&power, &pattern, sizeof power);
    return power;
}

static uint64_t power_of_five(int exponent) {
    static const uint64_t powers[MOST_FIVES + 1] = {1,
                                                    5,
                                                    25,
                                                    125,
                                                    625,
                                                    3125,
                                                    15625,
                                                    78125,
                                                    390625,
                                                    1953125,
                                                    9765625,
                                                    48828125,
                                                    244140625,
                                                    1220703125,
                                                    6103515625,
                                                    30517578125,
                                                    152587890625,
                                                    762939453125,
                                                    3814697265625,
                                                    19073486328125,
                                                    95367431640625,
                                                    476837158203125,
                                                    2384185791015625,
                                                    11920928955078125,
                                                    59604644775390625,
                                                    298023223876953125,
                                                    1490116119384765625,
                                                    7450580596923828125};
    return powers[exponent];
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

/* Reading. */

typedef struct {
    const char *at, *end;
} Cursor;

/* Whether the next byte is that sign, or that letter in either case. */
ALWAYS_INLINE bool accept(Cursor *cursor, char lower) {
    if (cursor->at == cursor->end)
        return false;
    char byte = *cursor->at;
    bool found = (byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte) == lower;
    cursor->at += found;
    return found;
}

/* Returns whether the sign is a minus. */
ALWAYS_INLINE bool accept_sign(Cursor *cursor) {
    if (cursor->at == cursor->end)
        return false;
    bool minus = *cursor->at == '-';
    cursor->at += minus | (*cursor->at == '+');
    return minus;
}

/* Takes digits eight at a time while the total has room. It takes the last few of a long number
 * together too, since no branch can guess how many they are. */
ALWAYS_INLINE void accept_words_of_digits(Cursor *cursor, uint64_t *total) {
    enum { WORD = sizeof(uint64_t), EIGHT_PLACES = 100000000 };
    if (cursor->end - cursor->at < WORD)
        return;
    for (; cursor->end - cursor->at >= WORD; cursor->at += WORD) {
        uint64_t eight = digits_load(cursor->at);
        if (digits_strangers(eight) || *total >= UINT64_MAX / EIGHT_PLACES)
            return;
        *total = *total * EIGHT_PLACES + digits_value(eight);
    }
    int left = (int)(cursor->end - cursor->at);
    uint64_t last = digits_load(cursor->end - WORD) & ~(UINT64_MAX >> 8 * left);
    Wide larger = (Wide)*total * (power_of_five(left) << left) + digits_value(last);
    if (!digits_strangers(last) && larger < UINT64_MAX) {
        *total = (uint64_t)larger;
        cursor->at = cursor->end;
    }
}

/* Returns how many digits there are, and adds them to a total that sticks at UINT64_MAX. */
ALWAYS_INLINE size_t accept_digits(Cursor *cursor, uint64_t *total) {
    const char *start = cursor->at;
    accept_words_of_digits(cursor, total);
    for (; cursor->at < cursor->end && is_digit(*cursor->at); cursor->at++) {
        if (UNLIKELY(*total >= UINT64_MAX / 10))
            *total = UINT64_MAX;
        else
            *total = *total * 10 + (uint64_t)(*cursor->at - '0');
    }
    return (size_t)(cursor->at - start);
}

static size_t accept_hex_digits(Cursor *cursor) {
    const char *start = cursor->at;
    while (cursor->at < cursor->end && isxdigit((unsigned char)*cursor->at))
        cursor->at++;
    return (size_t)(cursor->at - start);
}

static bool is_hex_float(Cursor cursor) {
    if (!accept(&cursor, '0') || !accept(&cursor, 'x'))
        return false;
    size_t digits = accept_hex_digits(&cursor);
    if (accept(&cursor, '.'))
        digits += accept_hex_digits(&cursor);
    if (digits == 0 || !accept(&cursor, 'p'))
        return false;
    uint64_t exponent = 0;
    accept_sign(&cursor);
    return accept_digits(&cursor, &exponent) > 0 && cursor.at == cursor.end;
}

static bool is_word(Cursor cursor, const char *word) {
    size_t length = (size_t)(cursor.end - cursor.at);
    return length == strlen(word) && strncasecmp(cursor.at, word, length) == 0;
}

/* A decimal number, as far as one scan takes it. */
typedef struct {
    Chars mantissa;   /* its digits, with any marks among them */
    uint64_t digits;  /* as a whole number, or UINT64_MAX if there are too many */
    int64_t exponent; /* of ten, at the last digit */
} Scanned;

/* Takes whole digits, and any groups of three that follow a first of one to three. */
ALWAYS_INLINE bool accept_whole_part(Cursor *cursor, char grouping, size_t *count,
                                     uint64_t *total) {
    const char *start = cursor->at;
    *count = accept_digits(cursor, total);
    while (grouping && UNLIKELY(accept(cursor, grouping)))
        if (*count < 1 || *count > 3 || *start == '0' || accept_digits(cursor, total) != 3)
            return false;
    return true;
}

/* Returns whether all that is left is a decimal number. */
ALWAYS_INLINE bool scan_decimal(Cursor cursor, NumberMarks marks, Scanned *number) {
    const uint64_t huge_exponent = (uint64_t)1 << 60;
    const char *start = cursor.at;
    uint64_t digits = 0, power = 0;
    size_t whole;
    if (!accept_whole_part(&cursor, marks.grouping, &whole, &digits))
        return false;
    size_t places = accept(&cursor, marks.decimal) ? accept_digits(&cursor, &digits) : 0;
    *number = (Scanned){chars_between(start, cursor.at), digits, -(int64_t)places};
    if (accept(&cursor, 'e')) {
        bool negative = accept_sign(&cursor);
        if (accept_digits(&cursor, &power) == 0)
            return false;
        number->exponent += (negative ? -1 : 1) * (int64_t)min_size(power, huge_exponent);
    }
    return whole + places > 0 && cursor.at == cursor.end;
}

/* No number halfway between two floats has more than 768 significant digits. So of the digits
 * past those, it matters only whether any is not zero, and a single 1 can stand for them. */
static double convert_by_libc(Chars mantissa, int64_t exponent) {
    enum { KEPT = 768 };
    char text[KEPT + sizeof "1e-9223372036854775808"];
    size_t length = 0;
    for (const char *at = mantissa.bytes; at < chars_end(mantissa); at++) {
        if (!is_digit(*at) || (length == 0 && *at == '0'))
            continue;
        if (length < KEPT || (length == KEPT && *at != '0'))
            text[length++] = *at;
        else
            exponent++;
    }
    text[length++] = 'e';
    format_integer(text + length, exponent);
    return strtod(text, NULL);
}

static bool is_infinity(Cursor cursor) {
    return is_word(cursor, "inf") || is_word(cursor, "infinity");
}

bool parse_decimal(Chars text, NumberMarks marks, double *x) {
    Cursor cursor = {text.bytes, chars_end(text)};
    bool negative = accept_sign(&cursor);
    Scanned number;
    double magnitude = 0;
    if (!scan_decimal(cursor, marks, &number)) {
        if (!is_infinity(cursor))
            return false;
        magnitude = INFINITY;
    } else if (number.digits != 0) {
        bool is_short = number.digits < UINT64_MAX && llabs(number.exponent) <= MOST_FIVES;
        if (!is_short ||
            !decimal_to_float((Decimal){number.digits, (int)number.exponent}, &magnitude))
            magnitude = convert_by_libc(number.mantissa, number.exponent);
    }
    *x = copysign(magnitude, 0.5 - negative);
    return true;
}

static double convert_hex(Chars text) {
    Mark mark = temporaries_mark();
    Text *terminated = text_new();
    text_append_chars(terminated, text);
    double x = strtod(terminated->bytes, NULL);
    temporaries_cut(mark);
    return x;
}

bool parse_float(Chars text, double *x) {
    Cursor whole = {text.bytes, chars_end(text)}, magnitude = whole;
    accept_sign(&magnitude);
    if (parse_decimal(text, (NumberMarks){.decimal = '.'}, x))
        return isfinite(*x) || is_infinity(magnitude);
    if (is_hex_float(magnitude)) {
        *x = convert_hex(text);
        return isfinite(*x);
    }
    *x = NAN;
    return is_word(whole, "nan");
}

bool parse_integer(Chars text, int64_t *n) {
    Cursor cursor = {text.bytes, chars_end(text)};
    bool negative = accept_sign(&cursor);
    uint64_t magnitude = 0;
    if (accept_digits(&cursor, &magnitude) == 0 || cursor.at != cursor.end ||
        magnitude > (uint64_t)INT64_MAX + negative)
        return false;
    *n = (int64_t)(negative ? -magnitude : magnitude);
    return true;
}
