/* csv.h: tables of numbers as text.
 *
 * docs/files.md gives the rules. Reading takes time in proportion to the text,
 * and fails, naming the line and column, rather than guess at a doubtful cell. */
#ifndef TWILL_FORMATS_TABLES_CSV_H
#define TWILL_FORMATS_TABLES_CSV_H

#include "formats/tables/options.h"
#include "tensor/array.h"

/* A column holds numbers, or else texts. */
typedef struct {
    Chars name;
    Array *numbers; /* of rank 1 */
    const Chars *texts;
    Chars date_format; /* in which to write the numbers, if they are times; otherwise empty */
} Column;

/* The columns and all that they point to are temporaries. */
typedef struct {
    Column *columns;
    size_t column_count, row_count;
} DataFrame;

/* A table as a matrix. It has no header unless the options say so. */
Array *read_matrix(Chars path, TableOptions options);

/* A table under a line of names, which are all different. */
DataFrame read_frame(Chars path, TableOptions options);

/* Replaces the file in one step, with text that reads back as the same numbers. */
void write_frame(DataFrame frame, Chars path);

#endif
