/* csv_read.c: reads a table of numbers in two passes. The count of columns depends on all the
 * lines, so the first pass only measures them, and the second parses each cell straight into its
 * place. */
#include <math.h>

#include "base/error.h"
#include "base/text/digits.h"
#include "base/text/number_text.h"
#include "base/text/unicode.h"
#include "formats/tables/csv.h"
#include "formats/tables/fields.h"
#include "formats/tables/sheet.h"

typedef struct {
    size_t count;
    size_t fewest_fields, most_fields;
    size_t fewest_empties; /* at the end of a line */
    size_t fewest_tabs, most_tabs;
    bool has_separator;
} LineSurvey;

static const LineSurvey no_lines = {
    .fewest_fields = SIZE_MAX, .fewest_empties = SIZE_MAX, .fewest_tabs = SIZE_MAX};

typedef struct {
    Sheet sheet;
    Dialect dialect;

    TableLine first;  /* the header, or else the first row */
    LineSurvey later; /* the lines after it */
    LineSurvey all;
    Column *columns; /* once the header has given them names */
    size_t width;
} CsvReader;

/* Failing. */

static _Noreturn void refuse(const CsvReader *reader, const TableLine *line, size_t column,
                             const char *problem) {
    CellPlace place = {.at = line->start, .column = column};
    if (reader->columns && column < reader->width)
        place.name = reader->columns[column].name;
    const char *foreign = sheet_foreign_byte(&reader->sheet);
    const char *remedy = "a file like this needs read_table";
    if (foreign)
        remedy = scratch_text("%s, and then try read_table", sheet_encoding_remedy(foreign));
    sheet_fail(&reader->sheet, place, problem, remedy);
}

static const char *quoted_line(const TableLine *line) {
    return quoted(unicode_trim(chars_between(line->start, line->next)));
}

/* Measuring. */

static bool advance(const CsvReader *reader, TableLine *line, Dialect dialect) {
    bool found = next_line(line, chars_end(reader->sheet.text), dialect);
    if (found && line->open_quote)
        refuse(reader, line, line->count - 1,
               scratch_text("the quote that opens %s is never closed",
                            quoted(line->fields[line->count - 1])));
    return found;
}

static void add_to_survey(LineSurvey *survey, const TableLine *line) {
    survey->count++;
    survey->fewest_fields = min_size(survey->fewest_fields, line->count);
    survey->most_fields = max_size(survey->most_fields, line->count);
    survey->fewest_empties = min_size(survey->fewest_empties, line->final_empties);
    survey->fewest_tabs = min_size(survey->fewest_tabs, line->tabs);
    survey->most_tabs = max_size(survey->most_tabs, line->tabs);
    survey->has_separator |= line->has_comma || line->has_semicolon;
}

/* How many of a line's fields are cells. The empty fields that trailing separators leave are
 * not. */
static size_t cell_count(const CsvReader *reader, const TableLine *line) {
    size_t dropped = reader->all.fewest_empties;
    if (line->count == reader->all.fewest_fields + 1 && line->final_empties > dropped)
        dropped++;
    return line->count - dropped;
}

static void cut_first_line(CsvReader *reader, Dialect dialect) {
    reader->first.next = reader->sheet.text.bytes;
    if (!advance(reader, &reader->first, dialect))
        fail("%.*s holds no table: it has only blank lines and comments, if any",
             (int)reader->sheet.path.length, reader->sheet.path.bytes);
}

static void settle_width(CsvReader *reader) {
    reader->all = reader->later;
    add_to_survey(&reader->all, &reader->first);
    reader->width = cell_count(reader, &reader->first);
}

static void measure(CsvReader *reader) {
    cut_first_line(reader, reader->dialect);
    reader->later = no_lines;
    for (TableLine line = {.next = reader->first.next}; advance(reader, &line, reader->dialect);)
        add_to_survey(&reader->later, &line);
    settle_width(reader);
}

static bool is_tabbed(const LineSurvey *survey) {
    return !survey->has_separator && survey->fewest_tabs > 0 &&
           survey->fewest_tabs == survey->most_tabs;
}

/* Tabs that only align the columns leave the same places empty in every line. */
static void require_same_gaps(const CsvReader *reader) {
    Dialect by_place = {.tab_is_comma = true, .keeps_spaces = true};
    TableLine first = {.next = reader->sheet.text.bytes};
    advance(reader, &first, by_place);
    for (TableLine line = {.next = first.next}; advance(reader, &line, by_place);)
        for (size_t place = 0; place < min_size(first.count, line.count); place++)
            if ((first.fields[place].length == 0) != (line.fields[place].length == 0))
                refuse(reader, &line, place,
                       scratch_text("the tabs of %s may be alignment or a missing cell",
                                    quoted_line(&line)));
}

static CsvReader open_table(Chars path) {
    CsvReader reader = {.sheet = sheet_open(path)};
    measure(&reader);
    if (!is_tabbed(&reader.all))
        return reader;
    if (reader.all.fewest_fields == reader.all.most_fields) {
        require_same_gaps(&reader);
    } else {
        reader.dialect.tab_is_comma = true;
        measure(&reader);
    }
    return reader;
}

/* Reading cells. */

static void check_row(const CsvReader *reader, const TableLine *line) {
    if (line->has_semicolon && line->digit_comma) {
        size_t column = 0;
        while (chars_end(line->fields[column]) < line->digit_comma)
            column++;
        refuse(reader, line, column,
               scratch_text("the comma in %s may be a decimal mark", quoted_line(line)));
    }
    size_t count = cell_count(reader, line);
    if (count != reader->width)
        refuse(reader, line, min_size(count, reader->width),
               scratch_text("expected %zu cell%s as in line %zu, found %zu in %s", reader->width,
                            reader->width == 1 ? "" : "s",
                            sheet_line_number(&reader->sheet, reader->first.start), count,
                            quoted_line(line)));
}

static void take_row(const CsvReader *reader, TableLine *line) {
    if (!advance(reader, line, reader->dialect))
        fail("%s changed while it was being read", quoted(reader->sheet.path));
    check_row(reader, line);
}

/* Checks ragged rows before the result is allocated. Otherwise one long line above many short ones
 * would allocate far more than the size of the file. */
static void require_full_rows(const CsvReader *reader, const char *from) {
    if (reader->width > reader->all.fewest_fields - reader->all.fewest_empties)
        for (TableLine line = {.next = from}; advance(reader, &line, reader->dialect);)
            check_row(reader, &line);
}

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

static double read_cell(const CsvReader *reader, const TableLine *line, size_t column) {
    double x;
    if (parse_float(line->fields[column], &x))
        return x;
    Chars cell = unquote(line->fields[column]);
    if (cell.length == 0 || chars_are(cell, "NA") || chars_are(cell, "#N/A"))
        return NAN;
    if (!parse_grouped_float(cell, &x))
        refuse(reader, line, column, scratch_text("expected a number, found %s", quoted(cell)));
    return x;
}

Array *read_matrix(Chars path) {
    CsvReader reader = open_table(path);
    require_full_rows(&reader, reader.sheet.text.bytes);
    Array *matrix = array_new(F64, SHAPE((Dim)reader.all.count, (Dim)reader.width));
    double *cell = array_write(matrix);
    TableLine line = {.next = reader.sheet.text.bytes};
    for (size_t row = 0; row < reader.all.count; row++) {
        take_row(&reader, &line);
        for (size_t column = 0; column < reader.width; column++)
            *cell++ = read_cell(&reader, &line, column);
    }
    return matrix;
}

static void read_header(CsvReader *reader) {
    TableLine row = {.next = reader->first.next};
    if (advance(reader, &row, reader->dialect) && reader->width > cell_count(reader, &row)) {
        cut_first_line(
            reader, (Dialect){.tab_is_comma = reader->dialect.tab_is_comma, .keeps_spaces = true});
        settle_width(reader);
    }
    Column *columns = scratch(reader->width, sizeof *columns);
    for (size_t column = 0; column < reader->width; column++) {
        if (reader->first.fields[column].length == 0)
            refuse(reader, &reader->first, column,
                   scratch_text("expected a name, found none in %s", quoted_line(&reader->first)));
        columns[column] = (Column){.name = unquote(reader->first.fields[column])};
    }
    reader->columns = columns;
}

DataFrame read_frame(Chars path) {
    CsvReader reader = open_table(path);
    read_header(&reader);
    require_full_rows(&reader, reader.first.next);
    DataFrame frame = {
        .columns = reader.columns, .column_count = reader.width, .row_count = reader.later.count};
    for (size_t column = 0; column < frame.column_count; column++)
        frame.columns[column].numbers = array_new(F64, SHAPE((Dim)frame.row_count));

    TableLine line = {.next = reader.first.next};
    for (size_t row = 0; row < frame.row_count; row++) {
        take_row(&reader, &line);
        for (size_t column = 0; column < frame.column_count; column++) {
            double *cells = array_write(frame.columns[column].numbers);
            cells[row] = read_cell(&reader, &line, column);
        }
    }
    return frame;
}
