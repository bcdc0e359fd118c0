/* csv.h: tables of numbers as text.
 *
 * docs/files.md gives the rules. Reading takes time in proportion to the text,
 * and fails, naming the line and column, rather than guess at a doubtful cell. */
#ifndef TWILL_FORMATS_TABLES_CSV_H
#define TWILL_FORMATS_TABLES_CSV_H

#include "base/text/text.h"
#include "tensor/array.h"

/* A column holds numbers, or else texts. */
typedef struct {
    Chars name;
    Array *numbers; /* of rank 1 */
    const Chars *texts;
} Column;

/* The columns and all that they point to are temporaries. */
typedef struct {
    Column *columns;
    size_t column_count, row_count;
} DataFrame;

/* A table with no header, as an f64 matrix. */
Array *read_matrix(Chars path);

/* A table under a line of names, as f64 columns. */
DataFrame read_frame(Chars path);

/* Replaces the file in one step, with text that reads back as the same numbers. */
void write_frame(DataFrame frame, Chars path);

#endif
