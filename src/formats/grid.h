/* grid.h: where the cells of read_table's file lie: its separator, its header and its rows. */
#ifndef TWILL_GRID_H
#define TWILL_GRID_H

#include "formats/fields.h"
#include "formats/sheet.h"
#include "formats/table.h"

/* Its parts are temporaries. */
typedef struct {
    Sheet sheet;
    Chars separator; /* empty if there is none, and so one column */
    Line header;
    size_t row_count; /* below the header */
} Grid;

/* Reads the file through. Every row below the header then has as many cells as the header. */
Grid grid_open(Chars path, TableOptions options);

/* For grid_next_row() to start from. Going through the rows with it makes no temporaries. */
Line grid_start(const Grid *grid);

static inline bool grid_next_row(const Grid *grid, Line *row) {
    return next_row(row, chars_end(grid->sheet.text), grid->separator);
}

/* What a cell of a row says. It may be a temporary. */
Chars cell_text(Chars cell);

/* `at` is a place in the file, in or below the header. */
_Noreturn void grid_fail(const Grid *grid, const char *at, size_t column, const char *problem,
                         const char *remedy);

#endif
