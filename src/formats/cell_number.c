#include "formats/cell_number.h"

#include <math.h>
#include <strings.h>

#include "base/number_text.h"

enum { GROUP = 3, LONGEST_SAFE_DIGITS = 15 };

static bool is_missing(Chars cell) {
    static const char *const words[] = {"", "NA", "N/A", "#N/A", "NaN", "null"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (cell.length == strlen(words[i]) && strncasecmp(cell.bytes, words[i], cell.length) == 0)
            return true;
    return false;
}

static size_t leading_digits(const char *at, const char *end) {
    size_t count = 0;
    while (at + count < end && at[count] >= '0' && at[count] <= '9')
        count++;
    return count;
}

/* Digits that a float would not give back as they were typed. */
static bool is_code(Chars cell) {
    if (cell.length < 2 || (cell.bytes[0] != '0' && cell.length <= LONGEST_SAFE_DIGITS) ||
        leading_digits(cell.bytes, chars_end(cell)) < cell.length)
        return false;
    int64_t n;
    return cell.bytes[0] == '0' || !parse_integer(cell, &n) || n > (int64_t)1 << 53;
}

/* Copies the sign and the whole digits without the marks that group them, and returns the rest. */
static const char *copy_whole_part(Chars cell, char grouping, char **out) {
    const char *at = cell.bytes, *end = chars_end(cell);
    size_t sign = at < end && (*at == '-' || *at == '+');
    size_t digits = leading_digits(at + sign, end);
    bool may_group = digits >= 1 && digits <= GROUP && at[sign] != '0';
    *out = mempcpy(*out, at, sign + digits);
    at += sign + digits;
    for (; may_group && at < end && *at == grouping && leading_digits(at + 1, end) == GROUP;
         at += 1 + GROUP)
        *out = mempcpy(*out, at + 1, GROUP);
    return at;
}

/* Spells the cell with a point and no groups, and reads that. */
static bool parse_with_marks(Chars cell, char decimal, double *x) {
    Mark mark = temporaries_mark();
    char room[64], grouping = decimal == '.' ? ',' : '.';
    char *plain = cell.length <= sizeof room ? room : scratch(cell.length, 1), *out = plain;
    const char *at = copy_whole_part(cell, grouping, &out);
    for (; at < chars_end(cell) && *at != grouping; at++)
        *out++ = (char)(*at == decimal ? '.' : *at);
    bool parsed = at == chars_end(cell) && parse_decimal(chars_between(plain, out), x);
    temporaries_cut(mark);
    return parsed;
}

CellKind cell_number(Chars cell, char decimal, double *x) {
    if (is_code(cell))
        return CELL_TEXT;
    if (decimal == '.' && parse_decimal(cell, x))
        return CELL_NUMBER;
    if (parse_with_marks(cell, decimal, x))
        return memchr(cell.bytes, ',', cell.length) ? CELL_NUMBER_WITH_COMMA : CELL_NUMBER;
    *x = NAN;
    return is_missing(cell) ? CELL_MISSING : CELL_TEXT;
}
