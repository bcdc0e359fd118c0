/* csv_read.c: reads a table of numbers in two passes. The count of columns depends on all the
 * lines, so the first pass only measures them, and the second parses each cell straight into its
 * place. */
#include <math.h>

#include "base/error.h"
#include "base/text/digits.h"
#include "base/text/number_text.h"
#include "base/text/unicode.h"
#include "formats/tables/cell_number.h"
#include "formats/tables/csv.h"
#include "formats/tables/names.h"
#include "value/table.h"

typedef struct {
    size_t count, below_blank;
    const char *first_below_blank;
    size_t fewest_fields, most_fields;
    size_t fewest_empties; /* at the end of a line */
    size_t fewest_tabs, most_tabs;
    bool has_separator;
} LineSurvey;

static const LineSurvey no_lines = {
    .fewest_fields = SIZE_MAX, .fewest_empties = SIZE_MAX, .fewest_tabs = SIZE_MAX};

typedef struct {
    Sheet sheet;
    TableOptions options;
    Dialect dialect;

    TableLine first;  /* the header, or else the first row */
    LineSurvey later; /* the lines after it */
    LineSurvey all;
    Column *columns; /* once the header has given them names */
    size_t width;
    const char *rows; /* where they start */
    size_t row_count;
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
    if (line->follows_blank && survey->below_blank++ == 0)
        survey->first_below_blank = line->start;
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

static CsvReader open_table(Chars path, TableOptions options) {
    CsvReader reader = {.sheet = sheet_open(path), .options = options};
    measure(&reader);
    if (is_tabbed(&reader.all) && reader.all.fewest_fields == reader.all.most_fields) {
        require_same_gaps(&reader);
    } else if (is_tabbed(&reader.all)) {
        reader.dialect.tab_is_comma = true;
        measure(&reader);
    }
    reader.rows = reader.sheet.text.bytes;
    reader.row_count = reader.all.count;
    return reader;
}

/* In one column a blank line is how a spreadsheet saves an empty cell, unless every row has one. */
static void require_no_blank_cell(const CsvReader *reader) {
    const LineSurvey *later = &reader->later;
    bool is_double_spaced = later->count > 1 && later->below_blank == later->count;
    if (reader->width == 1 && later->below_blank > 0 && !is_double_spaced)
        sheet_fail(&reader->sheet, (CellPlace){.at = later->first_below_blank - 1},
                   "in a table of one column this blank line may be a missing cell",
                   "write NA in it or remove it, or give keep_blank to read_table");
}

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
        refuse(reader, line, column,
               scratch_text("expected a number, found %s, which %s", quoted(cell),
                            line->start == reader->first.start && !reader->columns && column == 0
                                ? "header = true would take for a name"
                                : "is not listed in missing"));
    return x;
}

static double read_cell(const CsvReader *reader, const TableLine *line, size_t column) {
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
        read_cell(reader, line, i);
    refuse(reader, line, column,
           scratch_text("the %s in %s may %s", mark, quoted_line(line), doubt));
}

static Chars gap_before(const TableLine *line, size_t column) {
    return chars_between(chars_end(line->fields[column - 1]), line->fields[column].bytes);
}

/* Whether the field could be three more digits of the one before it. */
static bool is_group(const TableLine *line, size_t column) {
    Chars before = line->fields[column - 1];
    size_t sign = *before.bytes == '-', digits = strspn(before.bytes + sign, "0123456789");
    return gap_before(line, column).length == 1 && digits >= 1 && digits <= 3 &&
           sign + digits == before.length && strspn(line->fields[column].bytes, "0123456789") == 3;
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
    for (TableLine line = {.next = reader->rows}; advance(reader, &line, reader->dialect);) {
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
        refuse(reader, &padded, 0,
               scratch_text("%s may be one number with grouped digits", quoted_line(&padded)));
}

/* Between semicolons a point may group digits, unless some cell shows that it cannot. */
static void require_decimal_points(const CsvReader *reader) {
    const char *end = chars_end(reader->sheet.text);
    if (!reader->first.has_semicolon || !memchr(reader->rows, '.', (size_t)(end - reader->rows)))
        return;
    CellPlace place = {0};
    Chars doubtful = {0};
    for (TableLine line = {.next = reader->rows}; advance(reader, &line, reader->dialect);) {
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
        advance(reader, &row, reader->dialect) && row.digit_comma)
        refuse(reader, &row, 0,
               scratch_text("the header has no comma, so that in %s may be part of a number",
                            quoted_line(&row)));
}

/* Reading rows. */

static void check_row(const CsvReader *reader, const TableLine *line) {
    bool has_other_gap = line->has_semicolon || line->tabs > 0;
    if ((line->digit_comma && has_other_gap) ||
        ((line->has_comma || has_other_gap) &&
         memchr(line->start, ' ', (size_t)(line->next - line->start))))
        require_one_kind_of_gap(reader, line);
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
static void require_full_rows(const CsvReader *reader) {
    require_no_blank_cell(reader);
    if (reader->width > reader->all.fewest_fields - reader->all.fewest_empties)
        for (TableLine line = {.next = reader->rows}; advance(reader, &line, reader->dialect);)
            check_row(reader, &line);
}

/* The header. */

static RowSample rows_from(const CsvReader *reader, const char *from) {
    RowSample sample = sample_new();
    for (TableLine line = {.next = from};
         sample_has_room(sample) && advance(reader, &line, reader->dialect);
         line = (TableLine){.next = line.next})
        sample.rows[sample.count++] = line;
    return sample;
}

static Dialect keeping_spaces(const CsvReader *reader) {
    return (Dialect){.tab_is_comma = reader->dialect.tab_is_comma, .keeps_spaces = true};
}

/* Cuts the first line again if it is names with spaces in them. */
static void fit_names(CsvReader *reader) {
    TableLine row = {.next = reader->first.next};
    if (advance(reader, &row, reader->dialect) && reader->width > cell_count(reader, &row)) {
        cut_first_line(reader, keeping_spaces(reader));
        settle_width(reader);
    }
}

static void start_below_first_line(CsvReader *reader) {
    reader->rows = reader->first.next;
    reader->row_count = reader->later.count;
}

static TableLine cut_comment(const CsvReader *reader, const char *start) {
    const char *text = start + strspn(start, "# \t"), *end = sheet_next_line(start);
    TableLine line = {.next = text};
    if (next_line(&line, end, reader->dialect) && line.count > reader->width) {
        line.next = text;
        next_line(&line, end, keeping_spaces(reader));
    }
    return line;
}

/* The last comment above the first row that has a name for each column, as NumPy writes a header;
 * or NULL. */
static const char *comment_with_names(const CsvReader *reader) {
    RowSample first = {.rows = (TableLine[]){reader->first}, .count = 1};
    const char *found = NULL;
    for (const char *at = reader->sheet.text.bytes; at < reader->first.start;
         at = sheet_next_line(at)) {
        Mark mark = temporaries_mark();
        TableLine line = cut_comment(reader, at);
        if (line.count == reader->width && line.final_empties == 0 && !line.open_quote &&
            judge_row(&line, first, &reader->options.missing).kind != ROW_OF_DATA)
            found = at;
        temporaries_cut(mark);
    }
    return found;
}

/* Returns the line of names, and moves the start of the rows below it. */
static TableLine take_header(CsvReader *reader) {
    fit_names(reader);
    TableLine first = reader->first;
    first.count = reader->width;
    RowVerdict verdict = judge_row(&first, rows_from(reader, first.next), &reader->options.missing);
    if (verdict.kind == ROW_OF_DATA) {
        const char *comment = comment_with_names(reader);
        if (comment)
            return cut_comment(reader, comment);
        if (reader->options.header == ANSWER_NONE)
            fail_for_data(&reader->sheet, &first, verdict);
    }
    start_below_first_line(reader);
    return first;
}

static void name_columns(CsvReader *reader, const TableLine *header) {
    Column *columns = scratch(reader->width, sizeof *columns);
    Table *seen = table_new(reader->width);
    for (size_t column = 0; column < reader->width; column++) {
        if (header && header->fields[column].length == 0)
            refuse(reader, header, column,
                   scratch_text("expected a name, found none in %s", quoted_line(header)));
        Chars name = header ? unquote(header->fields[column])
                            : chars_of(scratch_text("column_%zu", column + 1));
        if (table_find_chars(seen, name))
            sheet_fail(&reader->sheet,
                       (CellPlace){.at = header ? header->start : reader->rows, .column = column},
                       scratch_text("the name %s comes twice", quoted(name)),
                       "rename one of the columns");
        table_set(seen, str_new(name), UNIT);
        columns[column] = (Column){.name = name};
    }
    reader->columns = columns;
}

/* The two readers. */

/* Where the cells of a column go: that of row r is at [r * stride]. */
typedef struct {
    double *floats;
    int64_t *integers; /* NULL unless the column is being read again */
    WholeTally tally;
    const char *rounded; /* the first line with a whole number that its float alters */
} ColumnCells;

static void read_floats(const CsvReader *reader, const ColumnCells *columns, size_t stride) {
    TableLine line = {.next = reader->rows};
    for (size_t row = 0; row < reader->row_count; row++) {
        take_row(reader, &line);
        for (size_t i = 0; i < reader->width; i++)
            columns[i].floats[row * stride] = read_cell(reader, &line, i);
    }
}

/* Whether some element is large enough to have lost a digit, and could be a whole number's. */
static bool may_hold_long(const Array *floats) {
    const double *x = array_read(floats);
    for (size_t i = 0; i < floats->count; i++)
        if (fabs(x[i]) >= 0x1p53 && isfinite(x[i]))
            return true;
    return false;
}

static void read_integers(const CsvReader *reader, ColumnCells *columns, size_t stride) {
    TableLine line = {.next = reader->rows};
    for (size_t at = 0; at < reader->row_count * stride; at += stride) {
        take_row(reader, &line);
        for (size_t i = 0; i < reader->width; i++) {
            ColumnCells *cells = &columns[i];
            if (!cells->integers)
                continue;
            cells->integers[at] =
                tally_whole(&cells->tally, unquote(line.fields[i]), cells->floats[at]);
            if (cells->tally.is_rounded && !cells->rounded)
                cells->rounded = line.start;
        }
    }
}

/* For a column that stays floats. One with fractions in it is measurements, and is rounded. */
static void require_exact(const CsvReader *reader, const ColumnCells *cells, size_t column) {
    TableLine line = {.next = cells->rounded};
    if (cells->rounded && !cells->tally.has_fraction && advance(reader, &line, reader->dialect) &&
        column < line.count)
        refuse(reader, &line, column,
               scratch_text("f64 would round %s, and i64 cannot hold every cell of the %s",
                            quoted(line.fields[column]), reader->columns ? "column" : "table"));
}

/* One row is a vector, and so is taken as one column would be. */
static Array *exact_matrix(const CsvReader *reader, ColumnCells *columns, Array *floats) {
    Array *integers = array_new(I64, floats->shape);
    for (size_t i = 0; i < reader->width; i++)
        columns[i].integers = (int64_t *)array_write(integers) + i;
    read_integers(reader, columns, reader->width);
    WholeTally all = {0};
    for (size_t i = 0; i < reader->width; i++) {
        all.has_long |= columns[i].tally.has_long;
        all.has_misfit |= columns[i].tally.has_misfit;
        all.has_fraction |= columns[i].tally.has_fraction;
    }
    if (needs_i64(all))
        return integers;
    for (size_t i = 0; i < reader->width && (reader->row_count > 1 || !all.has_fraction); i++)
        require_exact(reader, &columns[i], i);
    return floats;
}

static void make_columns_exact(const CsvReader *reader, ColumnCells *cells) {
    Array **integers = scratch(reader->width, sizeof(Array *));
    bool is_needed = false;
    for (size_t i = 0; i < reader->width; i++) {
        const Array *floats = reader->columns[i].numbers;
        integers[i] = may_hold_long(floats) ? array_new(I64, floats->shape) : NULL;
        cells[i].integers = integers[i] ? array_write(integers[i]) : NULL;
        is_needed |= integers[i] != NULL;
    }
    if (is_needed)
        read_integers(reader, cells, 1);
    for (size_t i = 0; i < reader->width; i++) {
        if (needs_i64(cells[i].tally))
            reader->columns[i].numbers = integers[i];
        else
            require_exact(reader, &cells[i], i);
    }
}

Array *read_matrix(Chars path, TableOptions options) {
    CsvReader reader = open_table(path, options);
    bool has_header = options.header == ANSWER_YES;
    TableLine header = has_header ? take_header(&reader) : (TableLine){0};
    require_uncut_numbers(&reader, has_header ? &header : NULL);
    require_full_rows(&reader);
    Array *matrix = array_new(F64, SHAPE((Dim)reader.row_count, (Dim)reader.width));
    ColumnCells *columns = scratch(reader.width, sizeof *columns);
    for (size_t i = 0; i < reader.width && reader.row_count > 0; i++)
        columns[i] = (ColumnCells){.floats = (double *)array_write(matrix) + i};
    read_floats(&reader, columns, reader.width);
    return may_hold_long(matrix) ? exact_matrix(&reader, columns, matrix) : matrix;
}

DataFrame read_frame(Chars path, TableOptions options) {
    CsvReader reader = open_table(path, options);
    bool has_header = options.header != ANSWER_NO;
    TableLine header = has_header ? take_header(&reader) : (TableLine){0};
    name_columns(&reader, has_header ? &header : NULL);
    require_uncut_numbers(&reader, has_header ? &header : NULL);
    require_full_rows(&reader);
    ColumnCells *cells = scratch(reader.width, sizeof *cells);
    for (size_t i = 0; i < reader.width; i++) {
        reader.columns[i].numbers = array_new(F64, SHAPE((Dim)reader.row_count));
        cells[i] = (ColumnCells){.floats = array_write(reader.columns[i].numbers)};
    }
    read_floats(&reader, cells, 1);
    make_columns_exact(&reader, cells);
    return (DataFrame){
        .columns = reader.columns, .column_count = reader.width, .row_count = reader.row_count};
}
