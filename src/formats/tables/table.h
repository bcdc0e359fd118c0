/* table.h: a table as people and spreadsheets save it, with text among its columns.
 *
 * docs/files.md gives the rules. Reading takes time in proportion to the text. What
 * could be read in two ways fails, naming the line, the column and the remedy. */
#ifndef TWILL_FORMATS_TABLES_TABLE_H
#define TWILL_FORMATS_TABLES_TABLE_H

#include "formats/tables/options.h"
#include "value/value.h"

/* One character, and neither a double quote nor a line end. */
bool is_separator(Chars text);

/* A record of columns, each a vector or a list of Str. */
Value read_table(Chars path, TableOptions options);

#endif
