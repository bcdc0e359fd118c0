/* sheet.h: the text of a table's file, and failures that name a place in it. */
#ifndef TWILL_FORMATS_TABLES_SHEET_H
#define TWILL_FORMATS_TABLES_SHEET_H

#include "base/text/text.h"

enum { SHEET_PADDING = 64, TABLE_HEAD_BYTES = 256 << 10 };

/* Its text is a temporary. */
typedef struct {
    Chars path;
    Chars text; /* without a byte-order mark; it ends in LF, and padding of NULs follows */
} Sheet;

/* Fails on a file whose first bytes show that it is no 8-bit text, and says what it is. */
Sheet sheet_open(Chars path, bool is_head_only);

/* The whole lines among a file's first TABLE_HEAD_BYTES, as a temporary. Fails if there is none. */
Text *sheet_head(Chars path);

/* The first byte that has no place in UTF-8 text, or NULL. */
const char *sheet_foreign_byte(const Sheet *sheet);

/* What to do about that byte. */
const char *sheet_encoding_remedy(const char *foreign_byte);

/* From 1. Lines end in LF, CRLF or CR. */
size_t sheet_line_number(const Sheet *sheet, const char *place);

/* Where the line after the one at `place` starts. */
const char *sheet_next_line(const char *place);

/* The line at `start`, without the white space at its ends. */
Chars sheet_line(const char *start);

typedef struct {
    const char *at;
    size_t column; /* from 0 */
    Chars name;    /* the column's, empty if it has none */
} CellPlace;

_Noreturn void sheet_fail(const Sheet *sheet, CellPlace place, const char *problem,
                          const char *remedy);

#endif
