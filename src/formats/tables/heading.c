/* heading.c: finds the header among the first rows of a table.
 *
 * Titles and details of the export may lie above it, and are passed over only if they cannot be a
 * table themselves. If the first row is data, the header may be one of the comments above it. */
#include "base/text/unicode.h"
#include "formats/tables/grid.h"

/* Comments are left out. So is a line such as #id,x above the first row, if `skips_joined`. */
static RowSample first_rows(const Grid *grid, const char *from, bool skips_joined) {
    RowSample sample = sample_new();
    TableLine row = {.next = from};
    while (row.next < chars_end(grid->sheet.text) && sample_has_room(sample)) {
        const char *rest;
        LineHash hash = line_hash(grid, row.next, &rest);
        if (hash == HASH_APART || (hash == HASH_JOINED && skips_joined && sample.count == 0)) {
            row.next = sheet_next_line(row.next);
            continue;
        }
        grid_cut_row(grid, &row);
        row.follows_blank |= row.filled == 0;
        if (row.filled > 0) {
            sample.rows[sample.count++] = row;
            row = (TableLine){.next = row.next};
        }
    }
    return sample;
}

static const char *quoted_row(const TableLine *row) {
    return quoted(sheet_line(row->start));
}

/* Titles. */

/* The rows above a blank, if the next is fuller than any of them; and then each that fills its
 * first cell alone, if a fuller one comes later. */
static size_t count_titles(RowSample sample) {
    size_t titles = 0, most_filled = 0;
    for (size_t i = 0; i < sample.count; i++) {
        if (sample.rows[i].follows_blank && sample.rows[i].filled > most_filled)
            titles = i;
        most_filled = max_size(most_filled, sample.rows[i].filled);
    }
    while (most_filled > 1 && sample.rows[titles].filled == 1 &&
           sample.rows[titles].fields[0].length > 0)
        titles++;
    return titles;
}

typedef struct {
    size_t lone_words, lone_data; /* rows of one cell: a single word; a number or a date */
    size_t details;               /* fuller rows */
    size_t pairs, colons;         /* those of a label and a value; with a colon after the label */
    size_t values[LOOK_WORD + 1]; /* how the values look, but for the first, which may be a name */
    bool starts_with_number;      /* some row does */
} TitleTally;

static void add_title(TitleTally *tally, const TableLine *row) {
    Chars label = row->fields[0];
    CellLook look = cell_look(label);
    tally->starts_with_number |= look == LOOK_NUMBER && !(row->filled == 1 && is_year(label));
    if (row->filled == 1) {
        tally->lone_words += look == LOOK_WORD && !memchr(label.bytes, ' ', label.length);
        tally->lone_data += look == LOOK_NUMBER || look == LOOK_FIGURE;
        return;
    }
    if (row->filled == 2 && look == LOOK_WORD) {
        tally->pairs++;
        tally->colons += chars_end(label)[-1] == ':';
        tally->values[cell_look(row->fields[1])] += tally->details > 0;
    }
    tally->details++;
}

/* Details are labels with values that no one column would hold, and no more than the table's rows.
 */
static bool are_details(const TitleTally *tally, size_t rows_below) {
    if (tally->details <= 1 || tally->colons == tally->details)
        return true;
    size_t values = tally->details - 1;
    bool are_alike =
        values > 1 && (tally->values[LOOK_WORD] == values || tally->values[LOOK_FIGURE] == values);
    return tally->pairs == tally->details && tally->details <= rows_below && !are_alike &&
           2 * tally->values[LOOK_NUMBER] <= values;
}

static bool are_titles(RowSample sample, size_t titles, RowVerdict verdict) {
    TitleTally tally = {0};
    for (size_t i = 0; i < titles; i++)
        add_title(&tally, &sample.rows[i]);
    const TableLine *last = &sample.rows[titles - 1], *header = last + 1;
    size_t rows_below = sample.count - titles - 1;
    bool may_lack_a_name =
        last->filled + 1 == header->filled && (last->filled > 1 || !header->follows_blank);
    if (verdict.kind != ROW_OF_NAMES && (may_lack_a_name || rows_below == 0))
        return false;
    return !tally.starts_with_number && tally.lone_data < 2 && tally.lone_words < 3 &&
           are_details(&tally, rows_below);
}

static _Noreturn void fail_for_two_starts(const Grid *grid, const TableLine *first,
                                          const TableLine *header) {
    size_t line = sheet_line_number(&grid->sheet, header->start);
    size_t first_line = sheet_line_number(&grid->sheet, first->start);
    grid_fail(grid, header->start, 0,
              scratch_text("the table may start here, at %s, or on line %zu, at %s",
                           quoted_row(header), first_line, quoted_row(first)),
              scratch_text("give skip = %zu to start here, or skip = %zu to start there, with "
                           "footer for any lines below that table%s",
                           line - 1, first_line - 1,
                           first->count == 1 && chars_are(grid->separator, ",")
                               ? ", or with sep = \";\" if it is one column with commas in it"
                               : ""));
}

/* Whether the first row, which has gaps, may name groups of the columns that the second names. */
static bool may_name_groups(const Grid *grid, RowSample rows) {
    return rows.count > 2 && rows.rows[0].filled < rows.rows[1].filled &&
           is_all_words(&rows.rows[1]) &&
           judge_row(&rows.rows[1], sample_from(rows, 2), &grid->options.missing).kind ==
               ROW_OF_NAMES;
}

/* A header among the comments. */

typedef struct {
    TableLine names; /* none if the count is 0 */
    LineHash hash;
} CommentHeader;

/* Cuts the line at `start` as names, if it has a mark and as many cells as the table. A mark that
 * is joined to the first name is a part of it, as in #id, unless the columns are aligned. */
static CommentHeader names_in_comment(const Grid *grid, const char *start, size_t width) {
    CommentHeader found = {0};
    found.hash = line_hash(grid, start, &found.names.next);
    if (found.hash == NO_HASH)
        return found;
    if (found.hash == HASH_JOINED && !grid->is_aligned)
        found.names.next = start;
    grid_cut_row(grid, &found.names);
    bool fits = found.names.count == width && found.names.filled > 0 && !found.names.open_quote;
    return fits ? found : (CommentHeader){0};
}

/* The first such line with a joined mark, since rows may start so too. Otherwise the last that is
 * not a row put in a comment. */
static CommentHeader find_comment_header(const Grid *grid, const char *from, RowSample rows) {
    RowSample first = {.rows = rows.rows, .count = 1};
    const char *best = NULL;
    bool is_joined = false;
    for (const char *at = from; at < rows.rows[0].start && !is_joined; at = sheet_next_line(at)) {
        Mark mark = temporaries_mark();
        CommentHeader line = names_in_comment(grid, at, rows.rows[0].count);
        is_joined = line.hash == HASH_JOINED;
        if (is_joined ||
            (line.hash == HASH_APART &&
             judge_row(&line.names, first, &grid->options.missing).kind != ROW_OF_DATA))
            best = at;
        temporaries_cut(mark);
    }
    return best ? names_in_comment(grid, best, rows.rows[0].count) : (CommentHeader){0};
}

static bool is_prose(const TableLine *line) {
    Chars text = sheet_line(line->start);
    return line->count == 1 || line->fields[1].bytes[-1] == ' ' ||
           memchr(text.bytes, ':', text.length);
}

/* Whether a comment is the header, given what the first row below it looks like. */
static bool comment_is_header(const Grid *grid, const CommentHeader *comment, RowVerdict below) {
    if (comment->hash == NO_HASH || below.kind == ROW_OF_NAMES)
        return false;
    if (below.kind == ROW_OF_DATA || comment->hash == HASH_JOINED)
        return true;
    if (!grid->options.has_comment && !is_prose(&comment->names))
        grid_fail(grid, comment->names.start, 0,
                  scratch_text("the comment %s may be the header", quoted_row(&comment->names)),
                  scratch_text("give skip = %zu if it is, or comment = \"#\" if not",
                               sheet_line_number(&grid->sheet, comment->names.start) - 1));
    return false;
}

/* The header. */

static TableLine without_names(const TableLine *row, const char *next) {
    TableLine header = {.start = row->start,
                        .next = next,
                        .fields = scratch(row->count, sizeof(Chars)),
                        .count = row->count};
    for (size_t i = 0; i < row->count; i++)
        header.fields[i] = (Chars){.bytes = row->start};
    return header;
}

/* R's write.table quotes the names and the row names, and gives the row names no name. */
static bool lacks_corner(RowSample sample) {
    if (sample.count < 2 || !is_all_quoted(&sample.rows[0]))
        return false;
    for (size_t i = 1; i < sample.count; i++)
        if (sample.rows[i].count != sample.rows[0].count + 1 || !is_quoted(&sample.rows[i], 0))
            return false;
    return !is_all_quoted(&sample.rows[1]) || chars_are(sample.rows[1].fields[0], "1");
}

static void take_header(Grid *grid, TableLine header, RowSample below) {
    require_sound_quotes(grid, &header);
    RowVerdict verdict = judge_row(&header, below, &grid->options.missing);
    if (verdict.kind == ROW_OF_DATA && grid->options.header == ANSWER_NONE)
        fail_for_data(&grid->sheet, &header, verdict);
    grid->header = header;
    grid->sample = below;
}

static void take_header_with_corner(Grid *grid, RowSample sample) {
    const TableLine *names = &sample.rows[0];
    grid->sample = sample_from(sample, 1);
    grid->header = without_names(&sample.rows[1], names->next);
    grid->header.start = names->start;
    memcpy(grid->header.fields + 1, names->fields, names->count * sizeof(Chars));
}

static void take_header_below_titles(Grid *grid, const char *from, RowSample sample) {
    size_t titles = grid->options.has_skip ? 0 : count_titles(sample);
    RowSample rows = sample_from(sample, titles), below = sample_from(rows, 1);
    RowVerdict verdict = judge_row(&rows.rows[0], below, &grid->options.missing);
    CommentHeader comment =
        find_comment_header(grid, titles > 0 ? sample.rows[titles - 1].next : from, rows);
    bool is_in_comment = comment_is_header(grid, &comment, verdict);
    if (is_in_comment)
        verdict.kind = ROW_OF_NAMES;
    if (titles > 0 && (verdict.kind == ROW_OF_DATA || !are_titles(sample, titles, verdict)))
        fail_for_two_starts(grid, &sample.rows[0], &rows.rows[0]);
    if (verdict.kind == ROW_OF_WORDS && !grid->options.has_skip && may_name_groups(grid, rows))
        fail_for_two_starts(grid, &rows.rows[0], &rows.rows[1]);
    if (is_in_comment)
        take_header(grid, comment.names, rows);
    else
        take_header(grid, rows.rows[0], below);
}

void grid_find_header(Grid *grid, const char *from) {
    RowSample sample = first_rows(grid, from, true);
    if (sample.count == 0)
        sample = first_rows(grid, from, false);
    if (sample.count == 0)
        grid_fail(grid, from - (from > grid->sheet.text.bytes), 0,
                  "expected a header or a row, found no filled cell from here on",
                  "the file holds no table");
    CommentHeader at_skip = {0};
    if (grid->options.has_skip && from < sample.rows[0].start)
        at_skip = names_in_comment(grid, from, sample.rows[0].count);

    if (grid->options.header == ANSWER_NO) {
        grid->header = without_names(&sample.rows[0], from);
        grid->sample = sample;
    } else if (at_skip.hash != NO_HASH) {
        take_header(grid, at_skip.names, sample);
    } else if (lacks_corner(sample)) {
        take_header_with_corner(grid, sample);
    } else {
        take_header_below_titles(grid, from, sample);
    }
}
