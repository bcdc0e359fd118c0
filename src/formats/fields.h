/* fields.h: cuts the text of a loose table into lines and fields.
 *
 * A line is cut at each comma and semicolon, and each piece again at runs of
 * spaces and tabs. An empty piece is one empty field. Text in double quotes is
 * never cut, not even by a line end. Comments and lines with no filled field
 * are passed over. */
#ifndef TWILL_FIELDS_H
#define TWILL_FIELDS_H

#include "base/text.h"

typedef struct {
    bool tab_is_comma;
    bool keeps_spaces; /* a run of spaces does not cut */
} Dialect;

typedef struct {
    const char *start;
    const char *next; /* where to look for the line after it */

    Chars *fields; /* trimmed, and still in their quotes */
    size_t count, capacity;
    size_t final_empties; /* how many of the last fields are empty */

    size_t tabs;
    bool has_comma, has_semicolon;
    const char *digit_comma; /* the first comma between two digits, or NULL */
    const char *open_quote;  /* a quote that is never closed, or NULL */
} Line;

/* Finds the first line of fields from line->next on, and returns false if there is none.
 * The text must end in LF, at end[-1]. The fields are valid until the next call. */
bool next_line(Line *line, const char *end, Dialect dialect);

/* What a field says: the field itself, or what lies between its quotes. */
Chars unquote(Chars field);

#endif
