/* Text into numbers. */
#include "base/text/number_text.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

#include "base/text/decimal.h"
#include "base/text/digits.h"

typedef struct {
    const char *at, *end;
} NumberScanner;

/* Whether the next byte is that sign, or that letter in either case. */
ALWAYS_INLINE bool accept(NumberScanner *scanner, char lower) {
    if (scanner->at == scanner->end)
        return false;
    char byte = *scanner->at;
    bool found = (byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte) == lower;
    scanner->at += found;
    return found;
}

/* Returns whether the sign is a minus. */
ALWAYS_INLINE bool accept_sign(NumberScanner *scanner) {
    if (scanner->at == scanner->end)
        return false;
    bool minus = *scanner->at == '-';
    scanner->at += minus | (*scanner->at == '+');
    return minus;
}

/* Takes digits eight at a time while the total has room. It takes the last few of a long number
 * together too, since no branch can guess how many they are. */
ALWAYS_INLINE void accept_words_of_digits(NumberScanner *scanner, uint64_t *total) {
    enum { WORD = sizeof(uint64_t), EIGHT_PLACES = 100000000 };
    if (scanner->end - scanner->at < WORD)
        return;
    for (; scanner->end - scanner->at >= WORD; scanner->at += WORD) {
        uint64_t eight = digits_load(scanner->at);
        if (digits_strangers(eight) || *total >= UINT64_MAX / EIGHT_PLACES)
            return;
        *total = *total * EIGHT_PLACES + digits_value(eight);
    }
    int left = (int)(scanner->end - scanner->at);
    uint64_t last = digits_load(scanner->end - WORD) & ~(UINT64_MAX >> 8 * left);
    Wide larger = (Wide)*total * (power_of_five(left) << left) + digits_value(last);
    if (!digits_strangers(last) && larger < UINT64_MAX) {
        *total = (uint64_t)larger;
        scanner->at = scanner->end;
    }
}

/* Returns how many digits there are, and adds them to a total that sticks at UINT64_MAX. */
ALWAYS_INLINE size_t accept_digits(NumberScanner *scanner, uint64_t *total) {
    const char *start = scanner->at;
    accept_words_of_digits(scanner, total);
    for (; scanner->at < scanner->end && is_digit(*scanner->at); scanner->at++) {
        if (UNLIKELY(*total >= UINT64_MAX / 10))
            *total = UINT64_MAX;
        else
            *total = *total * 10 + (uint64_t)(*scanner->at - '0');
    }
    return (size_t)(scanner->at - start);
}

static size_t accept_hex_digits(NumberScanner *scanner) {
    const char *start = scanner->at;
    while (scanner->at < scanner->end && isxdigit((unsigned char)*scanner->at))
        scanner->at++;
    return (size_t)(scanner->at - start);
}

static bool is_hex_float(NumberScanner scanner) {
    if (!accept(&scanner, '0') || !accept(&scanner, 'x'))
        return false;
    size_t digits = accept_hex_digits(&scanner);
    if (accept(&scanner, '.'))
        digits += accept_hex_digits(&scanner);
    if (digits == 0 || !accept(&scanner, 'p'))
        return false;
    uint64_t exponent = 0;
    accept_sign(&scanner);
    return accept_digits(&scanner, &exponent) > 0 && scanner.at == scanner.end;
}

static bool is_word(NumberScanner scanner, const char *word) {
    size_t length = (size_t)(scanner.end - scanner.at);
    return length == strlen(word) && strncasecmp(scanner.at, word, length) == 0;
}

/* A decimal number, as far as one scan takes it. */
typedef struct {
    Chars mantissa;   /* its digits, with any marks among them */
    uint64_t digits;  /* as a whole number, or UINT64_MAX if there are too many */
    int64_t exponent; /* of ten, at the last digit */
} Scanned;

/* Takes whole digits, and any groups of three that follow a first of one to three. */
ALWAYS_INLINE bool accept_whole_part(NumberScanner *scanner, char grouping, size_t *count,
                                     uint64_t *total) {
    const char *start = scanner->at;
    *count = accept_digits(scanner, total);
    while (grouping && UNLIKELY(accept(scanner, grouping)))
        if (*count < 1 || *count > 3 || *start == '0' || accept_digits(scanner, total) != 3)
            return false;
    return true;
}

/* Returns whether all that is left is a decimal number. */
ALWAYS_INLINE bool scan_decimal(NumberScanner scanner, NumberMarks marks, Scanned *number) {
    const uint64_t huge_exponent = (uint64_t)1 << 60;
    const char *start = scanner.at;
    uint64_t digits = 0, power = 0;
    size_t whole;
    if (!accept_whole_part(&scanner, marks.grouping, &whole, &digits))
        return false;
    size_t places = accept(&scanner, marks.decimal) ? accept_digits(&scanner, &digits) : 0;
    *number = (Scanned){chars_between(start, scanner.at), digits, -(int64_t)places};
    if (accept(&scanner, 'e')) {
        bool negative = accept_sign(&scanner);
        if (accept_digits(&scanner, &power) == 0)
            return false;
        number->exponent += (negative ? -1 : 1) * (int64_t)min_size(power, huge_exponent);
    }
    return whole + places > 0 && scanner.at == scanner.end;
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

static bool is_infinity(NumberScanner scanner) {
    return is_word(scanner, "inf") || is_word(scanner, "infinity");
}

bool parse_decimal(Chars text, NumberMarks marks, double *x) {
    NumberScanner scanner = {text.bytes, chars_end(text)};
    bool negative = accept_sign(&scanner);
    Scanned number;
    double magnitude = 0;
    if (!scan_decimal(scanner, marks, &number)) {
        if (!is_infinity(scanner))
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
    NumberScanner whole = {text.bytes, chars_end(text)}, magnitude = whole;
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
    NumberScanner scanner = {text.bytes, chars_end(text)};
    bool negative = accept_sign(&scanner);
    uint64_t magnitude = 0;
    if (accept_digits(&scanner, &magnitude) == 0 || scanner.at != scanner.end ||
        magnitude > (uint64_t)INT64_MAX + negative)
        return false;
    *n = (int64_t)(negative ? -magnitude : magnitude);
    return true;
}
