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

/* Whether a number is digits alone that a float would not give back as they were typed. */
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
    if (parse_decimal(cell, (NumberMarks){decimal, '\0'}, x))
        return is_code(cell, *x) ? CELL_TEXT : CELL_NUMBER;
    if (parse_decimal(cell, (NumberMarks){decimal, decimal == '.' ? ',' : '.'}, x))
        return CELL_GROUPED_NUMBER;
    return is_missing(cell) ? CELL_MISSING : CELL_TEXT;
}

/* Most numbers are a minus or none, and then digits and a mark that fit a word. They are read
 * without a branch on their length. The quotient of two exact floats is rounded correctly. */
static bool read_short(Chars cell, char decimal, double *x) {
    static const double tens[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7};
    bool negative = cell.bytes[0] == '-';
    size_t length = cell.length - negative, places = 0;
    if (length < 1 || length > sizeof(uint64_t))
        return false;
    uint64_t word = digits_load(cell.bytes + negative) << 8 * (sizeof word - length);
    uint64_t stranger = digits_strangers(word);
    if (stranger) {
        places = (size_t)__builtin_clzll(stranger) / 8;
        if (stranger & (stranger - 1) || length == 1 || *(chars_end(cell) - 1 - places) != decimal)
            return false;
        uint64_t before = (stranger >> 7) - 1, after = -(stranger << 1);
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
