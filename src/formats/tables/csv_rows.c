/* csv_rows.c: the rows of a table of numbers. Since any comma or space separates, much of the work
 * is to refuse a line in which one may be part of a number. */
#include <math.h>

#include "base/error.h"
#include "base/text/digits.h"
#include "base/text/number_text.h"
#include "base/text/unicode.h"
#include "formats/tables/cell_number.h"
#include "formats/tables/csv_reader.h"

/* Reading cells. */

static bool parse_grouped_float(Chars cell, double *x) {
    Mark mark = temporaries_mark();
    Text *digits = text_new();
    for (size_t i = 0; i < cell.length; i++) {
        bool groups = cell.bytes[i] == '_' && i > 0 && i + 1 < cell.length &&
                      is_digit(cell.bytes[i - 1]) && is_digit(cell.bytes[i + 1]);
        if (!groups)
            text_append_byte(digits, cell.bytes[i]);
    }
    bool parsed = parse_float(text_chars(digits), x);
    temporaries_cut(mark);
    return parsed;
}

static NO_INLINE double read_odd_cell(const CsvReader *reader, const TableLine *line,
                                      size_t column) {
    Chars cell = unquote(line->fields[column]);
    double x = NAN;
    bool is_number = parse_grouped_float(cell, &x);
    if (cell.length == 0 || is_missing_word(cell) ||
        is_marked_missing(&reader->options.missing, cell, is_number ? x : NAN))
        return NAN;
    if (!is_number)
        csv_fail(reader, line, column,
                 scratch_text("expected a number, found %s, which %s", quoted(cell),
                              line->start == reader->first.start && !reader->columns && column == 0
                                  ? "header = true would take for a name"
                                  : "is not listed in missing"));
    return x;
}

double csv_cell(const CsvReader *reader, const TableLine *line, size_t column) {
    const MissingMarks *marks = &reader->options.missing;
    Chars cell = line->fields[column];
    double x;
    if (!parse_cell_float(cell, &x))
        return read_odd_cell(reader, line, column);
    return marks->count > 0 && is_marked_missing(marks, cell, x) ? NAN : x;
}

/* Numbers that a separator would cut in two. */

/* A word in the line is the plainer cause, if there is one. */
static _Noreturn void refuse_mark(const CsvReader *reader, const TableLine *line, size_t column,
                                  const char *mark, const char *doubt) {
    for (size_t i = 0; i < line->count; i++)
        csv_cell(reader, line, i);
    csv_fail(reader, line, column,
             scratch_text("the %s in %s may %s", mark, csv_quoted_line(line), doubt));
}

static Chars gap_before(const TableLine *line, size_t column) {
    return chars_between(chars_end(line->fields[column - 1]), line->fields[column].bytes);
}

/* Whether the field could be three more digits of the one before it. */
static bool is_group(const TableLine *line, size_t column) {
    Chars before = line->fields[column - 1];
    size_t sign = chars_start_with(before, chars_of("-"));
    size_t digits = chars_span(chars_between(before.bytes + sign, chars_end(before)), "0123456789");
    return gap_before(line, column).length == 1 && digits >= 1 && digits <= 3 &&
           sign + digits == before.length && chars_span(line->fields[column], "0123456789") == 3;
}

/* A comma or a space between digits is doubtful in a line that is also cut in another way. */
static void require_one_kind_of_gap(const CsvReader *reader, const TableLine *line) {
    bool has_wide_comma = false, has_other_gap = false;
    for (size_t i = 1; line->digit_comma && i < line->count - line->final_empties; i++) {
        Chars gap = gap_before(line, i);
        bool has_comma = memchr(gap.bytes, ',', gap.length);
        has_wide_comma |= has_comma && gap.length > 1;
        has_other_gap |= !has_comma;
    }
    for (size_t i = 1; i < line->count; i++) {
        const char *mark = line->fields[i].bytes - 1;
        if (mark != chars_end(line->fields[i - 1]) || !is_digit(mark[1]) || mark == line->start ||
            !is_digit(mark[-1]))
            continue;
        if (*mark == ',' && (has_other_gap || line->has_semicolon))
            refuse_mark(reader, line, i - 1, "comma", "be a decimal mark");
        if ((*mark == ' ' || (*mark == ',' && has_wide_comma)) && is_group(line, i))
            refuse_mark(reader, line, i - 1, *mark == ' ' ? "space" : "comma", "group digits");
    }
}

/* Lines such as 1,250 and 2,075 may be one number each. */
static void require_no_grouped_lines(const CsvReader *reader) {
    TableLine padded = {0};
    for (TableLine line = {.next = reader->rows}; csv_advance(reader, &line, reader->dialect);) {
        if (line.count == 1 || line.tabs > 0 || line.has_semicolon)
            return;
        for (size_t i = 1; i < line.count; i++) {
            if (!is_group(&line, i))
                return;
            if (*line.fields[i].bytes == '0' && !padded.start)
                padded = line;
        }
    }
    if (padded.start)
        csv_fail(
            reader, &padded, 0,
            scratch_text("%s may be one number with grouped digits", csv_quoted_line(&padded)));
}

/* Between semicolons a point may group digits, unless some cell shows that it cannot. */
static void require_decimal_points(const CsvReader *reader) {
    const char *end = chars_end(reader->sheet.text);
    if (!reader->first.has_semicolon || !memchr(reader->rows, '.', (size_t)(end - reader->rows)))
        return;
    CellPlace place = {0};
    Chars doubtful = {0};
    for (TableLine line = {.next = reader->rows}; csv_advance(reader, &line, reader->dialect);) {
        for (size_t i = 0; i < line.count; i++) {
            Chars cell = unquote(line.fields[i]);
            double x;
            if (!memchr(cell.bytes, '.', cell.length))
                continue;
            if (!parse_decimal(cell, (NumberMarks){.decimal = ',', .grouping = '.'}, &x))
                return;
            if (!place.at) {
                place = (CellPlace){.at = line.start, .column = i};
                doubtful = cell;
            }
        }
    }
    if (place.at)
        sheet_fail(&reader->sheet, place,
                   scratch_text("the point in %s may group digits", quoted(doubtful)),
                   "give decimal to read_table");
}

/* A header with a separator in it vouches for the columns. One with spaces may be a single name. */
static void require_uncut_numbers(const CsvReader *reader, const TableLine *header) {
    require_decimal_points(reader);
    if (header && (header->has_comma || header->has_semicolon || header->tabs > 0))
        return;
    require_no_grouped_lines(reader);
    TableLine row = {.next = reader->rows};
    if (header && header->start == reader->first.start && reader->width > 1 &&
        csv_advance(reader, &row, reader->dialect) && row.digit_comma)
        csv_fail(reader, &row, 0,
                 scratch_text("the header has no comma, so that in %s may be part of a number",
                              csv_quoted_line(&row)));
}

/* Reading rows. */

/* In one column a blank line is how a spreadsheet saves an empty cell, unless every row has one. */
static void require_no_blank_cell(const CsvReader *reader) {
    const LineSurvey *later = &reader->later;
    bool is_double_spaced = later->count > 1 && later->below_blank == later->count;
    if (reader->width == 1 && later->below_blank > 0 && !is_double_spaced)
        sheet_fail(&reader->sheet, (CellPlace){.at = later->first_below_blank - 1},
                   "in a table of one column this blank line may be a missing cell",
                   "write NA in it or remove it, or give keep_blank to read_table");
}

static void check_row(const CsvReader *reader, const TableLine *line) {
    bool has_other_gap = line->has_semicolon || line->tabs > 0;
    if ((line->digit_comma && has_other_gap) ||
        ((line->has_comma || has_other_gap) &&
         memchr(line->start, ' ', (size_t)(line->next - line->start))))
        require_one_kind_of_gap(reader, line);
    size_t count = csv_cell_count(reader, line);
    if (count != reader->width)
        csv_fail(reader, line, min_size(count, reader->width),
                 scratch_text("expected %zu cell%s as in line %zu, found %zu in %s", reader->width,
                              reader->width == 1 ? "" : "s",
                              sheet_line_number(&reader->sheet, reader->first.start), count,
                              csv_quoted_line(line)));
}

void csv_take_row(const CsvReader *reader, TableLine *line) {
    if (!csv_advance(reader, line, reader->dialect))
        fail("%s changed while it was being read", quoted(reader->sheet.path));
    check_row(reader, line);
}

/* Checks ragged rows before the result is allocated. Otherwise one long line above many short ones
 * would allocate far more than the size of the file. */
static void require_full_rows(const CsvReader *reader) {
    if (reader->width > reader->all.fewest_fields - reader->all.fewest_empties)
        for (TableLine line = {.next = reader->rows}; csv_advance(reader, &line, reader->dialect);)
            check_row(reader, &line);
}

void csv_check_rows(const CsvReader *reader, const TableLine *header) {
    require_uncut_numbers(reader, header);
    require_no_blank_cell(reader);
    require_full_rows(reader);
}
