#include <math.h>

#include "base/os/draft.h"
#include "base/text/number_text.h"
#include "base/text/unicode.h"
#include "formats/tables/csv.h"
#include "formats/tables/names.h"
#include "formats/time/time_text.h"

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

/* Without quotes, such text would be cut, or its line taken for a comment. */
static bool needs_quotes(Chars text) {
    return holds_any(text, ",;\"\t\r\n") || chars_start_with(unicode_trim(text), chars_of("#"));
}

/* Without quotes, such a name would be read as a byte-order mark, or several names or none. */
static bool name_needs_quotes(Chars name) {
    return name.length == 0 || utf8_skip_mark(name).bytes != name.bytes || needs_quotes(name) ||
           holds_space(name) || holds_any(name, "|");
}

/* Whether the reader could take the name for data. Quotes on all the names tell it otherwise. */
static bool is_like_data(const Column *column, size_t row_count) {
    CellLook look = cell_look(column->name);
    for (size_t row = 0; column->texts && row < row_count; row++)
        if (chars_equal(unicode_trim(column->texts[row]), column->name))
            return true;
    bool is_above_numbers = column->numbers && column->date_format.length == 0 && row_count > 0;
    return look == LOOK_NUMBER || look == LOOK_MISSING ||
           (look == LOOK_FIGURE && !is_above_numbers);
}

static bool is_blank(DataFrame frame, size_t row) {
    for (size_t column = 0; column < frame.column_count; column++)
        if (frame.columns[column].numbers ||
            unicode_trim(frame.columns[column].texts[row]).length > 0)
            return false;
    return true;
}

/* Quotes also keep a row from being blank, and one column from looking like several aligned. */
static bool cell_needs_quotes(DataFrame frame, size_t row, size_t column) {
    Chars cell = frame.columns[column].texts[row];
    return needs_quotes(cell) || (column == 0 && is_blank(frame, row)) ||
           (frame.column_count == 1 && holds_any(cell, " "));
}

/* A space in front keeps a formula text, and our readers drop it again. */
static void write_text(Draft *draft, Chars text, bool in_quotes) {
    bool needs_space = is_like_formula(text);
    if (!in_quotes && !needs_space) {
        draft_write(draft, text.bytes, text.length);
        return;
    }
    draft_write_byte(draft, '"');
    if (needs_space)
        draft_write_byte(draft, ' ');
    for (size_t i = 0; i < text.length; i++) {
        if (text.bytes[i] == '"')
            draft_write_byte(draft, '"');
        draft_write_byte(draft, text.bytes[i]);
    }
    draft_write_byte(draft, '"');
}

/* Writes a number as print does if that reads back exactly, and otherwise in the shortest form that
 * does. That form also keeps a float beyond 2^53 from being read as an i64. */
static void write_number(Draft *draft, double x) {
    char text[NUMBER_TEXT_SIZE];
    size_t length = format_number(text, x);
    double read_back;
    bool is_like_i64 = fabs(x) > 0x1p53 && fabs(x) <= 0x1p63;
    if (isfinite(x) &&
        (is_like_i64 ||
         !(parse_float((Chars){.bytes = text, .length = length}, &read_back) && read_back == x)))
        length = format_shortest(text, x);
    draft_write(draft, text, length);
}

static void write_integer(Draft *draft, int64_t n) {
    char text[NUMBER_TEXT_SIZE];
    draft_write(draft, text, format_integer(text, n));
}

/* A missing time is NaT, so that its row is never blank. */
static void write_time(Draft *draft, int64_t time, Chars format, bool is_alone) {
    Mark mark = temporaries_mark();
    Text *text = text_new();
    text_append_time(text, time, format);
    write_text(draft, text_chars(text), is_alone && holds_any(text_chars(text), " "));
    temporaries_cut(mark);
}

static void write_cell(Draft *draft, DataFrame frame, size_t row, size_t column) {
    const Column *cells = &frame.columns[column];
    if (cells->date_format.length > 0)
        write_time(draft, array_get_i64(cells->numbers, row), cells->date_format,
                   frame.column_count == 1);
    else if (cells->numbers && cells->numbers->dtype == I64)
        write_integer(draft, array_get_i64(cells->numbers, row));
    else if (cells->numbers)
        write_number(draft, array_get(cells->numbers, row));
    else
        write_text(draft, cells->texts[row], cell_needs_quotes(frame, row, column));
}

static void end_field(Draft *draft, DataFrame frame, size_t column) {
    draft_write_byte(draft, column + 1 < frame.column_count ? ',' : '\n');
}

static void write_header(Draft *draft, DataFrame frame) {
    bool quotes_all = false;
    for (size_t column = 0; column < frame.column_count; column++)
        quotes_all |= is_like_data(&frame.columns[column], frame.row_count);
    for (size_t column = 0; column < frame.column_count; column++) {
        Chars name = frame.columns[column].name;
        write_text(draft, name, quotes_all || name_needs_quotes(name));
        end_field(draft, frame, column);
    }
}

void write_frame(DataFrame frame, Chars path) {
    Draft *draft = draft_open(path);
    write_header(draft, frame);
    for (size_t row = 0; row < frame.row_count; row++)
        for (size_t column = 0; column < frame.column_count; column++) {
            write_cell(draft, frame, row, column);
            end_field(draft, frame, column);
        }
    draft_commit(draft);
}
