/* grid.c: sniffs the layout of a table. It finds the separator, skips any title lines, takes the
 * header, checks the width of every row, and cuts the rows into bands for the threads. */
#include "formats/tables/grid.h"

#include <strings.h>

#include "base/text/unicode.h"
#include "formats/tables/cell_number.h"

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

/* The separator. */

bool is_separator(Chars text) {
    uint32_t character;
    return text.length > 0 && utf8_decode(text, &character) == text.length &&
           !strchr("\"\r\n", text.bytes[0]);
}

/* What a first line such as sep=; names, or nothing. Excel also takes it in quotes. */
static Chars declared_separator(const Sheet *sheet) {
    const char *start = sheet->text.bytes;
    Chars line = unquote((Chars){.bytes = start, .length = strcspn(start, "\r\n")});
    size_t prefix = strlen("sep=");
    if (line.length <= prefix || strncasecmp(line.bytes, "sep=", prefix) != 0)
        return chars_of("");
    Chars named = chars_between(line.bytes + prefix, chars_end(line));
    if (!is_separator(named))
        named = unicode_trim(named);
    return is_separator(named) ? named : chars_of("");
}

static const char candidates[] = "\t;,";

/* Returns a bit for each candidate that stands outside quotes in the line at *place, and moves
 * *place to the next line. A quote opens only where a cell could start, so that the one in `3"
 * nails` hides nothing. */
static unsigned candidates_in_line(const char **place, const char *end) {
    enum { ANY_CANDIDATE = 7, STOP = 8 };
    static const uint8_t kinds[256] = {
        ['\t'] = 1, [';'] = 2, [','] = 4, ['"'] = STOP, ['\n'] = STOP, ['\r'] = STOP};
    unsigned seen = 0;
    for (const char *start = *place, *at = start;; at++) {
        for (; kinds[(uint8_t)*at] != STOP; at++)
            seen |= kinds[(uint8_t)*at];
        if (*at != '"') {
            *place = at + 1;
            return seen;
        }
        const char *before = at;
        while (before > start && before[-1] == ' ')
            before--;
        bool opens = before == start || kinds[(uint8_t)before[-1]] & ANY_CANDIDATE;
        const char *close = opens ? closing_quote(at, end) : NULL;
        at = close ? close : at;
    }
}

static Chars commonest_separator(const char *at, const char *end) {
    size_t lines[sizeof candidates - 1] = {0}, best = 0;
    size_t present = 0;
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        present += memchr(at, candidates[i], (size_t)(end - at)) != NULL;
    /* If only one candidate occurs in the text, the first line that has it settles the matter. */
    for (unsigned seen = 0; at < end && (present > 1 || !seen);) {
        seen = candidates_in_line(&at, end);
        for (size_t i = 0; i < COUNT_OF(lines); i++)
            lines[i] += seen >> i & 1;
    }
    for (size_t i = 1; i < COUNT_OF(lines); i++)
        if (lines[i] > lines[best])
            best = i;
    return (Chars){.bytes = &candidates[best], .length = lines[best] > 0};
}

/* Errors. */

static void require_utf8(const Grid *grid) {
    const char *foreign = sheet_foreign_byte(&grid->sheet);
    if (!foreign)
        return;
    TableLine row = {.next = grid->sheet.text.bytes};
    while (row.next <= foreign && grid_next_row(grid, &row))
        continue;
    size_t column = 0;
    while (column + 1 < row.count && row.fields[column + 1].bytes <= foreign)
        column++;
    grid_fail(grid, foreign, column,
              scratch_text("expected UTF-8 text, found the byte 0x%02X", (uint8_t)*foreign),
              sheet_encoding_remedy(foreign));
}

static void require_sound_quotes(const Grid *grid, const TableLine *row) {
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
              scratch_text("expected %zu cell%s as in the header on line %zu, found %zu in %s",
                           width, width == 1 ? "" : "s",
                           sheet_line_number(&grid->sheet, grid->header.start), row->count,
                           quoted(text)),
              scratch_text("%s, or say where the table is with sep (now %s) and skip",
                           remedy_for_width(&grid->header, row), quoted(grid->separator)));
}

/* The header. */

/* What one pass learns of the rows, if the first of them is the header. */
typedef struct {
    size_t row_count; /* below the header */
    RowBand *bands;
    size_t band_count;
    bool is_even;          /* all rows are well quoted and have the same number of cells */
    size_t most_filled;    /* the most filled cells in one row */
    const char *below_gap; /* the last row after a blank that fills more than any above */
} RowSurvey;

enum { BAND_BYTES = 256 << 10 };

static void add_row(RowSurvey *survey, const char *start) {
    RowBand *bands = survey->bands;
    if (survey->band_count == 0 || start - bands[survey->band_count - 1].start >= BAND_BYTES)
        bands[survey->band_count++] = (RowBand){.start = start, .first_row = survey->row_count};
    bands[survey->band_count - 1].row_count++;
    survey->row_count++;
}

static RowSurvey survey_rows(const Grid *grid, const char *from) {
    TableLine row = {.next = from};
    grid_next_row(grid, &row);
    RowSurvey survey = {.bands =
                            scratch(ceil_div(grid->sheet.text.length, BAND_BYTES), sizeof(RowBand)),
                        .is_even = true,
                        .most_filled = row.filled,
                        .below_gap = from};
    for (size_t width = row.count;; add_row(&survey, row.start)) {
        /* A row with exactly most_filled cells cannot raise most_filled, so it is only skimmed. */
        if (survey.most_filled >= width &&
            skim_row(&row, chars_end(grid->sheet.text), grid->separator, survey.most_filled))
            continue;
        if (!grid_next_row(grid, &row))
            return survey;
        if (row.follows_blank && row.filled > survey.most_filled)
            survey.below_gap = row.start;
        survey.most_filled = max_size(survey.most_filled, row.filled);
        survey.is_even &= row.count == width && !row.open_quote;
    }
}

/* Where the titles end, which is where the survey began if there are none. */
static const char *end_of_titles(const Grid *grid, const RowSurvey *survey) {
    TableLine row = {.next = survey->below_gap};
    const char *end = row.next;
    while (survey->most_filled > 1 && grid_next_row(grid, &row) && row.filled == 1 &&
           row.fields[0].length > 0)
        end = row.next;
    return end;
}

static bool holds_only_numbers(const TableLine *row) {
    bool has_number = false;
    for (size_t i = 0; i < row->count; i++) {
        double x;
        CellKind kind = cell_number(row->fields[i], '.', &x);
        if (kind == CELL_TEXT && (kind = cell_number(row->fields[i], ',', &x)) == CELL_TEXT)
            return false;
        has_number |= kind != CELL_MISSING;
    }
    return has_number;
}

static void take_header(Grid *grid, const char *from, bool is_below_title) {
    grid->header.next = from;
    if (!grid_next_row(grid, &grid->header))
        grid_fail(grid, from - (from > grid->sheet.text.bytes), 0,
                  "expected a header, found no filled cell from here on",
                  "a table starts with a row of names");
    require_sound_quotes(grid, &grid->header);
    if (is_below_title && holds_only_numbers(&grid->header))
        grid_fail(
            grid, grid->header.start, 0,
            "the header would be this row of numbers, since what is above it reads as a title",
            "give skip, the number of lines above the header; for one column with decimal "
            "commas, give sep = \";\"");
}

Grid grid_open(Chars path, TableOptions options) {
    Grid grid = {.sheet = sheet_open(path)};
    const char *from = grid.sheet.text.bytes, *end = chars_end(grid.sheet.text);
    Chars declared = declared_separator(&grid.sheet);
    for (size_t left = max_size(options.skip, declared.length > 0); left > 0 && from < end; left--)
        from = sheet_next_line(from);
    grid.separator = options.separator.length ? options.separator
                     : declared.length        ? declared
                                              : commonest_separator(from, end);
    require_utf8(&grid);

    RowSurvey survey = survey_rows(&grid, from);
    const char *header = options.has_skip ? from : end_of_titles(&grid, &survey);
    take_header(&grid, header, header > from);
    if (header > from)
        survey = survey_rows(&grid, header);
    for (TableLine row = {.next = grid.header.next}; !survey.is_even && grid_next_row(&grid, &row);)
        require_full_row(&grid, &row);
    grid.row_count = survey.row_count;
    grid.bands = survey.bands;
    grid.band_count = survey.band_count;
    return grid;
}
