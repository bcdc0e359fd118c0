/* grid.h: where the cells of read_table's file lie: its separator, its header and its rows. */
#ifndef TWILL_FORMATS_TABLES_GRID_H
#define TWILL_FORMATS_TABLES_GRID_H

#include "formats/tables/fields.h"
#include "formats/tables/sheet.h"
#include "formats/tables/table.h"

/* A run of whole rows, which one thread can read. */
typedef struct {
    const char *start;
    size_t first_row, row_count;
} RowBand;

/* All that it points to is temporary. */
typedef struct {
    Sheet sheet;
    Chars separator; /* empty if there is none, and so one column */
    TableLine header;
    size_t row_count;     /* below the header */
    const RowBand *bands; /* those rows, in order */
    size_t band_count;
} Grid;

/* Reads the file through. Every row below the header then has as many cells as the header. */
Grid grid_open(Chars path, TableOptions options);

/* A cursor at `start` for grid_next_row(). `room` holds one row's cells, so reading allocates
 * nothing. */
static inline TableLine grid_rows_from(const Grid *grid, const char *start, Chars *room) {
    memcpy(room, grid->header.fields, grid->header.count * sizeof *room);
    return (TableLine){
        .next = start, .fields = room, .capacity = grid->header.count, .is_bounded = true};
}

static inline bool grid_next_row(const Grid *grid, TableLine *row) {
    return next_row(row, chars_end(grid->sheet.text), grid->separator);
}

/* A cell's text, without its quotes. It may be a temporary. */
Chars cell_text(Chars cell);

/* `at` is a place in the file, in or below the header. */
_Noreturn void grid_fail(const Grid *grid, const char *at, size_t column, const char *problem,
                         const char *remedy);

#endif
