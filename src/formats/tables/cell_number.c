/* cell_number.c: parses a cell as a number. The paths:
 *
 *   short  up to 8 digits and a mark, after any minus: SWAR arithmetic in one 64-bit word
 *   any    all else: the general parser, without and then with grouped digits */
#include "formats/tables/cell_number.h"

#include <math.h>
#include <strings.h>

#include "base/text/digits.h"
#include "base/text/number_text.h"

static bool is_missing(Chars cell) {
    static const char *const words[] = {"NA", "N/A", "#N/A", "NaN", "null"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (cell.length == strlen(words[i]) && strncasecmp(cell.bytes, words[i], cell.length) == 0)
            return true;
    return false;
}

/* Whether the cell is an identifier made of digits, which a float would alter: it has a leading
 * zero, or is beyond 2^53. */
static bool is_code(Chars cell, double x) {
    bool has_leading_zero = (cell.length > 1) & (cell.bytes[0] == '0') & is_digit(cell.bytes[1]);
    if (x < 0x1p53 && !has_leading_zero)
        return false;
    for (size_t i = 0; i < cell.length; i++)
        if (!is_digit(cell.bytes[i]))
            return false;
    int64_t n;
    return has_leading_zero || !parse_integer(cell, &n) || n > (int64_t)1 << 53;
}

static NO_INLINE CellKind read_any(Chars cell, char decimal, double *x) {
    *x = NAN;
    if (cell.length == 0)
        return CELL_MISSING;
    if (parse_decimal(cell, (NumberMarks){.decimal = decimal}, x))
        return is_code(cell, *x) ? CELL_TEXT : CELL_NUMBER;
    if (parse_decimal(cell,
                      (NumberMarks){.decimal = decimal, .grouping = decimal == '.' ? ',' : '.'}, x))
        return CELL_GROUPED_NUMBER;
    return is_missing(cell) ? CELL_MISSING : CELL_TEXT;
}

/* The fast path, with no branch on the length. The digits and the power of ten are both exact
 * floats, so their quotient is correctly rounded. */
static bool read_short(Chars cell, char decimal, double *x) {
    static const double tens[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7};
    bool negative = cell.bytes[0] == '-';
    size_t length = cell.length - negative, places = 0;
    if (length < 1 || length > sizeof(uint64_t))
        return false;
    uint64_t word = digits_load(cell.bytes + negative) << 8 * (sizeof word - length);
    uint64_t non_digits = digits_strangers(word);
    if (non_digits) {
        places = (size_t)__builtin_clzll(non_digits) / 8;
        if (non_digits & (non_digits - 1) || length == 1 ||
            *(chars_end(cell) - 1 - places) != decimal)
            return false;
        uint64_t before = (non_digits >> 7) - 1, after = -(non_digits << 1);
        word = (word & before) << 8 | (word & after);
    } else if (cell.bytes[0] == '0' && length > 1) {
        return false;
    }
    *x = copysign(digits_value(word) / tens[places], 0.5 - negative);
    return true;
}

CellKind cell_number(Chars cell, char decimal, double *x) {
    return read_short(cell, decimal, x) ? CELL_NUMBER : read_any(cell, decimal, x);
}
