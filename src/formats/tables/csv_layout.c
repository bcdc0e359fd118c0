/* csv_layout.c: measures the lines of a table of numbers, and finds its header. */
#include "base/error.h"
#include "base/text/unicode.h"
#include "formats/tables/csv_reader.h"
#include "formats/tables/names.h"
#include "value/table.h"

/* Failing. */

_Noreturn void csv_fail(const CsvReader *reader, const TableLine *line, size_t column,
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

const char *csv_quoted_line(const TableLine *line) {
    return quoted(unicode_trim(chars_between(line->start, line->next)));
}

/* Measuring. */

static const LineSurvey no_lines = {
    .fewest_fields = SIZE_MAX, .fewest_empties = SIZE_MAX, .fewest_tabs = SIZE_MAX};

bool csv_advance(const CsvReader *reader, TableLine *line, Dialect dialect) {
    bool found = next_line(line, chars_end(reader->sheet.text), dialect);
    if (found && line->open_quote)
        csv_fail(reader, line, line->count - 1,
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

size_t csv_cell_count(const CsvReader *reader, const TableLine *line) {
    size_t dropped = reader->all.fewest_empties;
    if (line->count == reader->all.fewest_fields + 1 && line->final_empties > dropped)
        dropped++;
    return line->count - dropped;
}

static void cut_first_line(CsvReader *reader, Dialect dialect) {
    reader->first.next = reader->sheet.text.bytes;
    if (!csv_advance(reader, &reader->first, dialect))
        fail("%.*s holds no table: it has only blank lines and comments, if any",
             (int)reader->sheet.path.length, reader->sheet.path.bytes);
}

static void settle_width(CsvReader *reader) {
    reader->all = reader->later;
    add_to_survey(&reader->all, &reader->first);
    reader->width = csv_cell_count(reader, &reader->first);
}

static void measure(CsvReader *reader) {
    cut_first_line(reader, reader->dialect);
    reader->later = no_lines;
    for (TableLine line = {.next = reader->first.next};
         csv_advance(reader, &line, reader->dialect);)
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
    csv_advance(reader, &first, by_place);
    for (TableLine line = {.next = first.next}; csv_advance(reader, &line, by_place);)
        for (size_t place = 0; place < min_size(first.count, line.count); place++)
            if ((first.fields[place].length == 0) != (line.fields[place].length == 0))
                csv_fail(reader, &line, place,
                         scratch_text("the tabs of %s may be alignment or a missing cell",
                                      csv_quoted_line(&line)));
}

CsvReader csv_open(Chars path, TableOptions options) {
    CsvReader reader = {.sheet = sheet_open(path, options.is_head_only), .options = options};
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

/* The header. */

static RowSample rows_from(const CsvReader *reader, const char *from) {
    RowSample sample = sample_new();
    for (TableLine line = {.next = from};
         sample_has_room(sample) && csv_advance(reader, &line, reader->dialect);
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
    if (csv_advance(reader, &row, reader->dialect) &&
        reader->width > csv_cell_count(reader, &row)) {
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

TableLine csv_take_header(CsvReader *reader) {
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

/* write_frame() puts a space before a name that a spreadsheet would run. */
static Chars name_in(Chars field) {
    Chars name = unquote(field);
    bool has_space = is_like_formula(name) && name.bytes[0] == ' ';
    return chars_between(name.bytes + has_space, chars_end(name));
}

void csv_name_columns(CsvReader *reader, const TableLine *header) {
    Column *columns = scratch(reader->width, sizeof *columns);
    Table *seen = table_new(reader->width);
    for (size_t column = 0; column < reader->width; column++) {
        if (header && header->fields[column].length == 0)
            csv_fail(reader, header, column,
                     scratch_text("expected a name, found none in %s", csv_quoted_line(header)));
        Chars name = header ? name_in(header->fields[column])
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
