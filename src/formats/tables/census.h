/* census.h: counts the rows of a large table without reading its cells. */
#ifndef TWILL_FORMATS_TABLES_CENSUS_H
#define TWILL_FORMATS_TABLES_CENSUS_H

#include "formats/tables/sheet.h"

/* Of the lines below the head, which is what sheet_head() gives. */
typedef struct {
    bool has_count; /* none of them may be blank or a comment, so each is a row or an error */
    size_t later_rows;
    bool has_quotes; /* so that a row may take several lines after all */
    /* The head has no tab and no empty cell at a line's end, so no later line can change how
     * read_csv and read_frame cut it. */
    bool has_plain_head;
} TableCensus;

/* It looks past the head only if `counts` is set. */
TableCensus table_census(Chars path, bool counts);

#endif
