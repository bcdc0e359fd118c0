/* fields.h: cuts the text of a table into lines and fields, by one of two sets of rules.
 *
 * Under both, text in double quotes is never cut, not even by a line end. The text is a
 * Sheet's, and `end` is its end.
 * A line's fields are valid until the next call. */
#ifndef TWILL_FORMATS_TABLES_FIELDS_H
#define TWILL_FORMATS_TABLES_FIELDS_H

#include "base/text/text.h"

typedef struct {
    bool tab_is_comma;
    bool keeps_spaces; /* a run of spaces does not cut */
} Dialect;

typedef struct {
    const char *start;
    const char *next; /* where to look for the line after it */

    Chars *fields; /* trimmed, and for unquote() to read */
    size_t count, capacity;
    const char *open_quote; /* the first quote that does not close as it must, or NULL */
    bool follows_blank;     /* a line with no filled field was passed over just before it */

    /* Only cut_row() uses these. */
    bool is_bounded; /* fields past the capacity are only counted, so nothing is allocated */
    size_t filled;   /* how many fields are not empty */

    /* Only next_line() uses these. */
    size_t final_empties; /* how many of the last fields are empty */
    size_t tabs;
    bool has_comma, has_semicolon;
    const char *digit_comma; /* the first comma between two digits, or NULL */
} TableLine;

/* Finds the first line of fields from line->next on, and returns false if there is none.
 * These are the loose rules. A line is cut at each comma and semicolon, and each piece again at
 * runs of spaces and tabs. An empty piece is one empty field. Comments and blank lines are passed
 * over. */
bool next_line(TableLine *line, const char *end, Dialect dialect);

/* Cuts the line at row->next, which is before the end, under the rules of RFC 4180: only the
 * separator cuts, if there is one, and a quote must close at the end of its field. A field is left
 * in its quotes only if it holds one. */
void cut_row(TableLine *row, const char *end, Chars separator);

/* Whether such a row fills no field and has no quotes: "" is a cell that someone wrote. */
static inline bool is_blank_row(const TableLine *row) {
    return row->filled == 0 && !memchr(row->start, '"', (size_t)(row->next - row->start));
}

/* Whether a field of the line was written in quotes. */
static inline bool is_quoted(const TableLine *line, size_t column) {
    const char *start = line->fields[column].bytes;
    return *start == '"' || (start > line->start && start[-1] == '"');
}

/* A fast path that skips the next line, if that is a filled row of `width` well-quoted fields. It
 * sets only row->start and row->next, and nothing if it returns false. */
bool skim_row(TableLine *row, const char *end, Chars separator, size_t width);

/* Whether the word at `at`, which starts with #, is #N/A as Excel spells it in some language, or is
 * in capitals as #DIV/0! and #NAME? are. */
bool starts_spreadsheet_error(const char *at);

/* The quote that closes the one at `at`, or NULL. A doubled quote closes nothing. */
const char *closing_quote(const char *at, const char *end);

/* A field's text: the field itself, or what lies between its quotes. */
Chars unquote(Chars field);

/* Whether a spreadsheet would run the text, if no white space stood before it. A sign alone, or
 * before a number, is harmless. */
bool is_like_formula(Chars text);

#endif
