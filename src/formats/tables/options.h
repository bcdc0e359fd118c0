/* options.h: what a caller can say about a table's file. All zeros leaves everything to be found
 * from the file. */
#ifndef TWILL_FORMATS_TABLES_OPTIONS_H
#define TWILL_FORMATS_TABLES_OPTIONS_H

#include "base/text/text.h"

typedef enum { ANSWER_NONE, ANSWER_YES, ANSWER_NO } Answer;

/* The cells that are missing, besides the usual ones: by their text, or by their value. */
typedef struct {
    const Chars *texts;
    const double *numbers; /* what each text reads as, or NaN */
    size_t count;
} MissingMarks;

typedef struct {
    Answer header;
    MissingMarks missing;
    bool is_head_only; /* for the checker: see sheet_head() */

    /* Only read_table() heeds the rest. */
    Chars separator; /* one for which is_separator() holds */
    char decimal;    /* '.' or ',' */
    bool has_skip, has_footer;
    size_t skip, footer; /* lines above and below the table */
    bool has_comment;
    Chars comment; /* what starts one; empty if nothing does */
    Answer keep_blank;
    const Chars *text_columns;
    size_t text_column_count;
    const Chars *date_columns;
    const Chars *date_formats; /* one for each, which is empty if the cells are to tell */
    size_t date_column_count;
} TableOptions;

#endif
