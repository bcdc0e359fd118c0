#include <math.h>

#include "base/os/draft.h"
#include "base/text/number_text.h"
#include "base/text/unicode.h"
#include "formats/tables/csv.h"

static bool holds_any(Chars text, const char *bytes) {
    for (; *bytes; bytes++)
        if (memchr(text.bytes, *bytes, text.length))
            return true;
    return false;
}

static bool holds_space(Chars text) {
    for (size_t i = 0; i < text.length; i++) {
        uint32_t code_point;
        if (utf8_decode(chars_between(text.bytes + i, chars_end(text)), &code_point) > 0 &&
            unicode_is_space(code_point))
            return true;
    }
    return false;
}

static bool cell_needs_quotes(Chars cell) {
    return holds_any(cell, ",;\"\t\r\n");
}

/* Without quotes, such a name would be read as a comment, a byte-order mark, or several names or
 * none. */
static bool name_needs_quotes(Chars name) {
    return name.length == 0 || name.bytes[0] == '#' || utf8_skip_mark(name).bytes != name.bytes ||
           cell_needs_quotes(name) || holds_space(name);
}

static void write_text(Draft *draft, Chars text, bool in_quotes) {
    if (!in_quotes) {
        draft_write(draft, text.bytes, text.length);
        return;
    }
    draft_write_byte(draft, '"');
    for (size_t i = 0; i < text.length; i++) {
        if (text.bytes[i] == '"')
            draft_write_byte(draft, '"');
        draft_write_byte(draft, text.bytes[i]);
    }
    draft_write_byte(draft, '"');
}

/* Writes a number as print does if that reads back exactly, and otherwise in the shortest form that
 * does. */
static void write_number(Draft *draft, double x) {
    char text[NUMBER_TEXT_SIZE];
    size_t length = format_number(text, x);
    double read_back;
    if (isfinite(x) &&
        !(parse_float((Chars){.bytes = text, .length = length}, &read_back) && read_back == x))
        length = format_shortest(text, x);
    draft_write(draft, text, length);
}

static void write_cell(Draft *draft, const Column *column, size_t row) {
    if (column->numbers)
        write_number(draft, array_get(column->numbers, row));
    else
        write_text(draft, column->texts[row], cell_needs_quotes(column->texts[row]));
}

static void end_field(Draft *draft, DataFrame frame, size_t column) {
    draft_write_byte(draft, column + 1 < frame.column_count ? ',' : '\n');
}

void write_frame(DataFrame frame, Chars path) {
    Draft *draft = draft_open(path);
    for (size_t column = 0; column < frame.column_count; column++) {
        Chars name = frame.columns[column].name;
        write_text(draft, name, name_needs_quotes(name));
        end_field(draft, frame, column);
    }
    for (size_t row = 0; row < frame.row_count; row++)
        for (size_t column = 0; column < frame.column_count; column++) {
            write_cell(draft, &frame.columns[column], row);
            end_field(draft, frame, column);
        }
    draft_commit(draft);
}
