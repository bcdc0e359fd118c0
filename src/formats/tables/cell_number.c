/* cell_number.c: parses a cell as a number. The paths:
 *
 *   short  up to 8 digits and a mark, after any minus: SWAR arithmetic in one 64-bit word
 *   any    all else: the general parser, without and then with grouped digits */
#include "formats/tables/cell_number.h"

#include <math.h>
#include <stdio.h>
#include <strings.h>

#include "base/text/digits.h"
#include "base/text/number_text.h"

bool is_missing_word(Chars cell) {
    static const char *const words[] = {"NA", "N/A", "#N/A", "NaN", "-NaN", "<NA>", "null"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (cell.length == strlen(words[i]) && strncasecmp(cell.bytes, words[i], cell.length) == 0)
            return true;
    return false;
}

static Chars without_sign(Chars cell) {
    return chars_between(cell.bytes + (*cell.bytes == '-' || *cell.bytes == '+'), chars_end(cell));
}

static bool is_digits(Chars text) {
    for (size_t i = 0; i < text.length; i++)
        if (!is_digit(text.bytes[i]))
            return false;
    return true;
}

/* Whether the cell, which reads as x, is a whole number beyond 2^53 in digits alone. */
static bool is_long_whole(Chars cell, double x) {
    if (!(fabs(x) >= 0x1p53) || !is_digits(without_sign(cell)))
        return false;
    int64_t n;
    return !parse_integer(without_sign(cell), &n) || n > (int64_t)1 << 53;
}

static bool has_digits_of(Chars cell, double x) {
    char exact[NUMBER_TEXT_SIZE];
    snprintf(exact, sizeof exact, "%.0f", fabs(x));
    return chars_are(without_sign(cell), exact);
}

int64_t tally_whole(WholeTally *tally, Chars cell, double x) {
    int64_t n = 0;
    if (isnan(x)) {
        tally->has_misfit = true;
    } else if (parse_integer(cell, &n)) {
        tally->has_long |= n > (int64_t)1 << 53 || n < -((int64_t)1 << 53);
        tally->is_rounded |= x >= 0x1p63 || (int64_t)x != n;
    } else if (is_long_whole(cell, x)) {
        tally->has_long = tally->has_misfit = true;
        tally->is_rounded = tally->is_rounded || !has_digits_of(cell, x);
    } else {
        tally->has_fraction = tally->has_misfit = true;
    }
    return n;
}

bool is_marked_missing(const MissingMarks *marks, Chars cell, double x) {
    for (size_t i = 0; i < marks->count; i++)
        if (chars_equal(marks->texts[i], cell) ||
            (marks->numbers[i] == x && !is_long_whole(cell, x)))
            return true;
    return false;
}

static bool has_mark(Chars cell, char mark) {
    bool is_early = cell.length > 2 && (cell.bytes[1] == mark) | (cell.bytes[2] == mark);
    return is_early || memchr(cell.bytes, mark, cell.length);
}

/* Digits after a leading zero are a code, which a number would alter. */
static CellKind unmarked_kind(Chars cell, double x) {
    if (cell.length > 1 && cell.bytes[0] == '0' && is_digits(cell))
        return CELL_TEXT;
    return is_long_whole(cell, x) ? CELL_LONG : CELL_UNMARKED;
}

static NO_INLINE CellKind read_any(Chars cell, char decimal, double *x) {
    *x = NAN;
    if (cell.length == 0)
        return CELL_EMPTY;
    if (parse_decimal(cell, (NumberMarks){.decimal = decimal}, x))
        return has_mark(cell, decimal) ? CELL_DECIMAL : unmarked_kind(cell, *x);
    NumberMarks grouped = {.decimal = decimal, .grouping = decimal == '.' ? ',' : '.'};
    if (!parse_decimal(cell, grouped, x))
        return is_missing_word(cell) ? CELL_MISSING : CELL_TEXT;
    if (has_mark(cell, decimal))
        return CELL_GROUPED_DECIMAL;
    return fabs(*x) < 0x1p53 ? CELL_GROUPED : CELL_TEXT;
}

/* The fast path, with no branch on the length; all else is CELL_TEXT to it. The digits and the
 * power of ten are both exact floats, so their quotient is correctly rounded. */
ALWAYS_INLINE CellKind read_short(Chars cell, char decimal, double *x) {
    static const double tens[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7};
    bool negative = cell.bytes[0] == '-';
    size_t length = cell.length - negative, places = 0;
    if (length < 1 || length > sizeof(uint64_t))
        return CELL_TEXT;
    uint64_t word = digits_load(cell.bytes + negative) << 8 * (sizeof word - length);
    uint64_t non_digits = digits_strangers(word);
    if (non_digits) {
        places = (size_t)__builtin_clzll(non_digits) / 8;
        if (non_digits & (non_digits - 1) || length == 1 ||
            *(chars_end(cell) - 1 - places) != decimal)
            return CELL_TEXT;
        uint64_t before = (non_digits >> 7) - 1, after = -(non_digits << 1);
        word = (word & before) << 8 | (word & after);
    } else if (cell.bytes[0] == '0' && length > 1) {
        return CELL_TEXT;
    }
    *x = copysign(digits_value(word) / tens[places], 0.5 - negative);
    return non_digits ? CELL_DECIMAL : CELL_UNMARKED;
}

CellKind cell_number(Chars cell, char decimal, double *x) {
    CellKind kind = read_short(cell, decimal, x);
    return kind != CELL_TEXT ? kind : read_any(cell, decimal, x);
}

bool parse_cell_float(Chars cell, double *x) {
    return read_short(cell, '.', x) != CELL_TEXT || parse_float(cell, x);
}
