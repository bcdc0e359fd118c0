/* csv_reader.h: what the parts of read_frame and read_csv share.
 *
 * The count of columns depends on all the lines, so a first pass only measures them, and a second
 * parses each cell straight into its place. */
#ifndef TWILL_FORMATS_TABLES_CSV_READER_H
#define TWILL_FORMATS_TABLES_CSV_READER_H

#include "formats/tables/csv.h"
#include "formats/tables/fields.h"
#include "formats/tables/sheet.h"

typedef struct {
    size_t count, below_blank;
    const char *first_below_blank;
    size_t fewest_fields, most_fields;
    size_t fewest_empties; /* at the end of a line */
    size_t fewest_tabs, most_tabs;
    bool has_separator;
} LineSurvey;

typedef struct {
    Sheet sheet;
    TableOptions options;
    Dialect dialect;

    TableLine first;  /* the header, or else the first row */
    LineSurvey later; /* the lines after it */
    LineSurvey all;
    Column *columns; /* once the header has given them names */
    size_t width;
    const char *rows; /* where they start */
    size_t row_count;
} CsvReader;

/* csv_layout.c */

/* Measures the lines. All of them are rows until a header is taken. */
CsvReader csv_open(Chars path, TableOptions options);

/* Finds the next line of fields, and returns false if there is none. */
bool csv_advance(const CsvReader *reader, TableLine *line, Dialect dialect);

/* How many of a line's fields are cells. The empty fields that trailing separators leave are not.
 */
size_t csv_cell_count(const CsvReader *reader, const TableLine *line);

/* Returns the line of names, and moves the start of the rows below it. */
TableLine csv_take_header(CsvReader *reader);

/* With no header, the columns are numbered. */
void csv_name_columns(CsvReader *reader, const TableLine *header);

const char *csv_quoted_line(const TableLine *line);
_Noreturn void csv_fail(const CsvReader *reader, const TableLine *line, size_t column,
                        const char *problem);

/* csv_rows.c */

/* The checks that come before the result is allocated. The header may be NULL. */
void csv_check_rows(const CsvReader *reader, const TableLine *header);

/* Takes the next row, which must have a cell for each column. */
void csv_take_row(const CsvReader *reader, TableLine *line);

double csv_cell(const CsvReader *reader, const TableLine *line, size_t column);

#endif
