/* Text into numbers. */
#include "base/text/number_text.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

#include "base/text/decimal.h"
#include "base/text/digits.h"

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
