/* grid.c: lays out a table. Once its separator and its header are found, one pass checks the width
 * of every row, tells comments and blank lines from rows, and cuts the rows into bands for the
 * threads. */
#include "formats/tables/grid.h"

#include "base/text/unicode.h"

Chars cell_text(Chars cell) {
    return cell.length > 0 && cell.bytes[0] == '"' ? unicode_trim(unquote(cell)) : cell;
}

void grid_fail(const Grid *grid, const char *at, size_t column, const char *problem,
               const char *remedy) {
    CellPlace place = {.at = at, .column = column};
    if (column < grid->header.count && at >= grid->header.next)
        place.name = cell_text(grid->header.fields[column]);
    sheet_fail(&grid->sheet, place, problem, remedy);
}

LineHash line_hash(const Grid *grid, const char *start, const char **rest) {
    Chars mark = grid->options.has_comment ? grid->options.comment : chars_of("#");
    while (*start == ' ')
        start++;
    if (mark.length == 0 || *start != *mark.bytes ||
        !chars_start_with(chars_between(start, chars_end(grid->sheet.text)), mark))
        return NO_HASH;
    if (starts_spreadsheet_error(start))
        return NO_HASH;
    start += mark.length;
    bool is_apart = *start == ' ' || *start == '\n' || *start == '\r' || *start == '#';
    while (*start == ' ' || *start == '#')
        start++;
    *rest = start;
    return is_apart || grid->options.has_comment ? HASH_APART : HASH_JOINED;
}

void grid_for_each_row(const Grid *grid, RowFn *visit, void *job) {
    Chars *cells = scratch(grid->header.count, sizeof *cells);
    for (const RowBand *band = grid->bands; band < grid->bands + grid->band_count; band++) {
        TableLine row = grid_rows_of(grid, *band, cells);
        for (size_t done = 0; done < band->row_count; done++) {
            grid_next_row(grid, &row);
            visit(job, &row, band->first_row + done);
        }
    }
}

/* Errors. */

static void require_utf8(const Grid *grid) {
    const char *foreign = sheet_foreign_byte(&grid->sheet);
    if (!foreign)
        return;
    TableLine row = {.next = grid->sheet.text.bytes};
    while (row.next <= foreign)
        grid_cut_row(grid, &row);
    size_t column = 0;
    while (column + 1 < row.count && row.fields[column + 1].bytes <= foreign)
        column++;
    grid_fail(grid, foreign, column,
              scratch_text("expected UTF-8 text, found the byte 0x%02X", (uint8_t)*foreign),
              sheet_encoding_remedy(foreign));
}

void require_sound_quotes(const Grid *grid, const TableLine *row) {
    if (!row->open_quote)
        return;
    size_t column = 0;
    while (row->fields[column].bytes != row->open_quote)
        column++;
    bool closes = closing_quote(row->open_quote, chars_end(grid->sheet.text));
    grid_fail(grid, row->open_quote, column,
              scratch_text(closes ? "text follows the closing quote in %s"
                                  : "the quote that opens %s is never closed",
                           quoted(row->fields[column])),
              "put the whole cell in quotes, and double each quote inside it");
}

static bool is_empty_from(const TableLine *row, size_t column) {
    while (column < row->count && row->fields[column].length == 0)
        column++;
    return column == row->count;
}

static const char *remedy_for_width(const TableLine *header, const TableLine *row) {
    if (row->count > header->count)
        return is_empty_from(row, header->count) ? "end the header in a separator, as this row does"
                                                 : "quote any cell that holds the separator";
    return is_empty_from(header, row->count) ? "remove the separator that ends the header"
                                             : "complete or remove the row";
}

static void require_full_row(const Grid *grid, const TableLine *row) {
    require_sound_quotes(grid, row);
    size_t width = grid->header.count;
    if (row->count == width)
        return;
    Chars text = unicode_trim(chars_between(row->start, row->next));
    grid_fail(grid, row->start, min_size(row->count, width),
              scratch_text("expected %zu cell%s as in %s on line %zu, found %zu in %s", width,
                           width == 1 ? "" : "s",
                           grid->options.header == ANSWER_NO ? "the first row" : "the header",
                           sheet_line_number(&grid->sheet, grid->header.start), row->count,
                           quoted(text)),
              scratch_text("%s, or say where the table is with sep (now %s), skip and footer",
                           remedy_for_width(&grid->header, row),
                           grid->is_aligned ? "runs of spaces" : quoted(grid->separator)));
}

/* Comments. */

/* Whether the line has words wherever the first row has numbers, which it does somewhere. */
static bool has_words_for_numbers(const Grid *grid, const TableLine *line) {
    if (grid->sample.count == 0 || grid->sample.rows[0].count != line->count)
        return false;
    size_t numbers = 0, words = 0;
    for (size_t i = 0; i < line->count; i++) {
        if (cell_look(grid->sample.rows[0].fields[i]) == LOOK_NUMBER) {
            numbers++;
            words += cell_look(line->fields[i]) == LOOK_WORD;
        }
    }
    return words == numbers && numbers > 0;
}

/* Whether the line at row->next is a comment. It may be cut into `row` to find out. */
static bool is_comment(const Grid *grid, TableLine *row) {
    const char *start = row->next, *rest;
    LineHash hash = line_hash(grid, start, &rest);
    if (hash == NO_HASH || grid->options.has_comment)
        return hash != NO_HASH;
    grid_cut_row(grid, row);
    row->next = start;
    bool is_above_rows = grid->sample.count > 0 && start < grid->sample.rows[0].start;
    bool fits = row->count == grid->header.count;
    if (hash == HASH_JOINED && !is_above_rows)
        return !fits && row->count == 1;
    if (!fits || row->open_quote || has_words_for_numbers(grid, row))
        return true;
    if (hash == HASH_APART && sheet_line(rest).length > 0)
        grid_fail(grid, start, 0,
                  scratch_text("%s may be a comment or a row", quoted(sheet_line(start))),
                  "give comment = \"#\" if it is a comment, or comment = \"\" if not");
    return hash == HASH_APART;
}

/* The rows. */

typedef struct {
    Grid *grid;
    size_t band_capacity;
    bool is_broken;          /* the next row starts a band */
    const char *blank;       /* the first of the blank lines since the last row or comment */
    const char *inner_blank; /* the first blank line that has a row right below it */
    size_t rows_below_blank;
} RowSurvey;

static void add_band(RowSurvey *survey, const char *start) {
    Grid *grid = survey->grid;
    if (grid->band_count == survey->band_capacity) {
        survey->band_capacity = max_size(2 * survey->band_capacity, 64);
        RowBand *larger = scratch(survey->band_capacity, sizeof *larger);
        if (grid->band_count > 0)
            memcpy(larger, grid->bands, grid->band_count * sizeof *larger);
        grid->bands = larger;
    }
    grid->bands[grid->band_count++] = (RowBand){.start = start, .first_row = grid->row_count};
    survey->is_broken = false;
}

ALWAYS_INLINE void add_row(RowSurvey *survey, const char *start) {
    enum { BAND_BYTES = 256 << 10 };
    Grid *grid = survey->grid;
    if (survey->is_broken || start - grid->bands[grid->band_count - 1].start >= BAND_BYTES)
        add_band(survey, start);
    grid->bands[grid->band_count - 1].row_count++;
    grid->row_count++;
}

/* The blank lines above the row at `start` turn out to be inside the table. */
static void settle_blanks(RowSurvey *survey, const char *start) {
    const Grid *grid = survey->grid;
    TableLine row = {.next = survey->blank, .is_bounded = true};
    while (grid->options.keep_blank == ANSWER_YES && row.next < start) {
        grid_cut_row(grid, &row);
        if (row.count == grid->header.count)
            add_row(survey, row.start);
        else
            survey->is_broken = true;
    }
    survey->inner_blank = survey->inner_blank ? survey->inner_blank : survey->blank;
    survey->rows_below_blank++;
    survey->blank = NULL;
}

/* Takes the line at row->next, and returns whether it is a row. */
static bool take_line(RowSurvey *survey, TableLine *row) {
    const Grid *grid = survey->grid;
    if (is_comment(grid, row)) {
        row->next = sheet_next_line(row->next);
        survey->is_broken = true;
        survey->blank = NULL;
        return false;
    }
    grid_cut_row(grid, row);
    if (is_blank_row(row) || (row->filled == 0 && row->count != grid->header.count)) {
        survey->blank = survey->blank ? survey->blank : row->start;
        survey->is_broken |= !is_blank_row(row);
        return false;
    }
    require_full_row(grid, row);
    return true;
}

/* In one column a blank line is how a spreadsheet saves an empty cell, unless every row has one. */
static void require_no_blank_cell(const RowSurvey *survey) {
    const Grid *grid = survey->grid;
    bool is_double_spaced = grid->row_count > 1 && survey->rows_below_blank == grid->row_count;
    if (survey->inner_blank && grid->header.count == 1 && !is_double_spaced &&
        grid->options.keep_blank == ANSWER_NONE)
        grid_fail(grid, survey->inner_blank, 0,
                  "in a table of one column this blank line may be a missing cell",
                  "give keep_blank = true if it is, or keep_blank = false if not");
}

static void survey_rows(Grid *grid) {
    RowSurvey survey = {.grid = grid, .is_broken = true};
    const char *end = chars_end(grid->sheet.text);
    char hash = grid->options.comment.length > 0 ? *grid->options.comment.bytes : '#';
    for (TableLine row = {.next = grid->header.next}; row.next < end;) {
        bool is_plain =
            *row.next != hash && skim_row(&row, end, grid->separator, grid->header.count);
        if (!is_plain && !take_line(&survey, &row))
            continue;
        if (survey.blank)
            settle_blanks(&survey, row.start);
        add_row(&survey, row.start);
    }
    require_no_blank_cell(&survey);
}

/* Blank lines at the very end are not counted. */
static void drop_footer(Sheet *sheet, const char *from, size_t footer) {
    size_t lines = 0, filled_lines = 0;
    for (const char *at = from; at < chars_end(sheet->text); at = sheet_next_line(at)) {
        lines++;
        filled_lines = sheet_line(at).length > 0 ? lines : filled_lines;
    }
    for (size_t kept = footer; kept < filled_lines; kept++)
        from = sheet_next_line(from);
    sheet->text = chars_between(sheet->text.bytes, from);
}

Grid grid_open(Chars path, TableOptions options) {
    Grid grid = {.sheet = sheet_open(path, options.is_head_only), .options = options};
    const char *from = grid.sheet.text.bytes;
    size_t skip = max_size(options.skip, declared_separator(&grid.sheet).length > 0);
    for (; skip > 0 && from < chars_end(grid.sheet.text); skip--)
        from = sheet_next_line(from);
    if (options.footer > 0)
        drop_footer(&grid.sheet, from, options.footer);

    size_t offset = (size_t)(from - grid.sheet.text.bytes);
    grid_find_separator(&grid, from);
    require_utf8(&grid);
    grid_find_header(&grid, grid.sheet.text.bytes + offset);
    survey_rows(&grid);
    return grid;
}
